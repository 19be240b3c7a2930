// Builds the text of messages, and tests and compares characters. Nothing here reads the locale or takes a format.
#pragma once

#include <charconv>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <string>
#include <string_view>
#include <type_traits>

#include "support/config.h"

namespace scriptengine::detail {

// What an argument of Join is. Integers go by their size, so that `long` and `long long` are one kind.
enum class PieceKind : std::uint64_t {
  End,
  Characters,
  CText,
  View,
  String,
  Character,
  Float,
  Double,
  I8,
  I16,
  I32,
  I64,
  U8,
  U16,
  U32,
  U64
};
inline constexpr int kPieceKindBits = 4;

template <class T>
constexpr PieceKind FindKindOfPiece() {
  using Kind = PieceKind;
  if constexpr (std::is_same_v<T, char>) {
    return Kind::Character;
  } else if constexpr (std::is_integral_v<T> && !std::is_same_v<T, bool>) {
    constexpr int kRank = sizeof(T) == 8 ? 3 : sizeof(T) / 2;
    return static_cast<Kind>(static_cast<int>(std::is_signed_v<T> ? Kind::I8 : Kind::U8) + kRank);
  } else {
    constexpr Kind kKind = std::is_same_v<T, const char*> || std::is_same_v<T, char*> ? Kind::CText
                           : std::is_same_v<T, std::string_view>                      ? Kind::View
                           : std::is_same_v<T, std::string>                           ? Kind::String
                           : std::is_same_v<T, float>                                 ? Kind::Float
                           : std::is_same_v<T, double>                                ? Kind::Double
                                                                                      : Kind::End;
    static_assert(kKind != Kind::End, "Join takes text and numbers.");
    return kKind;
  }
}

// Each length of a literal is a type of its own, so those take a short way.
template <class T>
inline constexpr PieceKind kKindOfPiece = FindKindOfPiece<T>();
template <std::size_t kLength>
inline constexpr PieceKind kKindOfPiece<char[kLength]> = PieceKind::Characters;

// The first kind is in the lowest bits.
constexpr std::uint64_t PackKinds(std::initializer_list<PieceKind> kinds) {
  std::uint64_t packed = 0;
  int shift = 0;
  for (const PieceKind kind : kinds) {
    packed |= static_cast<std::uint64_t>(kind) << shift;
    shift += kPieceKindBits;
  }
  return packed;
}

template <class T>
T LoadUnaligned(const void* piece) {
  T value;
  std::memcpy(&value, piece, sizeof value);
  return value;
}

SCRIPTENGINE_COLD inline std::string JoinPieces(std::uint64_t kinds, std::initializer_list<const void*> pieces) {
  std::string text;
  for (const void* piece : pieces) {
    char digits[32];
    const auto write = [&](auto number) {
      const char* end = std::to_chars(digits, digits + sizeof digits, number).ptr;
      return std::string_view(digits, static_cast<std::size_t>(end - digits));
    };
    std::string_view part;
    switch (static_cast<PieceKind>(kinds & ((1U << kPieceKindBits) - 1))) {
      case PieceKind::End: break;
      case PieceKind::Characters: part = static_cast<const char*>(piece); break;
      case PieceKind::CText: part = LoadUnaligned<const char*>(piece); break;
      case PieceKind::View: part = *static_cast<const std::string_view*>(piece); break;
      case PieceKind::String: part = *static_cast<const std::string*>(piece); break;
      case PieceKind::Character: part = {static_cast<const char*>(piece), 1}; break;
      case PieceKind::Float: part = write(LoadUnaligned<float>(piece)); break;
      case PieceKind::Double: part = write(LoadUnaligned<double>(piece)); break;
      case PieceKind::I8: part = write(std::int64_t{LoadUnaligned<std::int8_t>(piece)}); break;
      case PieceKind::I16: part = write(std::int64_t{LoadUnaligned<std::int16_t>(piece)}); break;
      case PieceKind::I32: part = write(std::int64_t{LoadUnaligned<std::int32_t>(piece)}); break;
      case PieceKind::I64: part = write(LoadUnaligned<std::int64_t>(piece)); break;
      case PieceKind::U8: part = write(std::uint64_t{LoadUnaligned<std::uint8_t>(piece)}); break;
      case PieceKind::U16: part = write(std::uint64_t{LoadUnaligned<std::uint16_t>(piece)}); break;
      case PieceKind::U32: part = write(std::uint64_t{LoadUnaligned<std::uint32_t>(piece)}); break;
      case PieceKind::U64: part = write(LoadUnaligned<std::uint64_t>(piece)); break;
    }
    text += part;
    kinds >>= kPieceKindBits;
  }
  return text;
}

// Joins text and numbers, each number in its shortest exact form. The types are passed as data, since a function for
// each list of types would give every host hundreds of them to compile.
template <class... Pieces>
SCRIPTENGINE_ALWAYS_INLINE std::string Join(const Pieces&... pieces) {
  static_assert(sizeof...(Pieces) * kPieceKindBits <= 64, "Join takes at most 16 pieces.");
  constexpr std::uint64_t kKinds = PackKinds({kKindOfPiece<Pieces>...});
  return JoinPieces(kKinds, {&pieces...});
}

// The text with each control character but the `spared` ones written as \x1B, so that a terminal shows it and does not
// obey it. UTF-8 has a second set of them after the byte C2.
SCRIPTENGINE_COLD inline std::string Escaped(std::string_view text, std::string_view spared = "\t") {
  const auto byteAt = [&](std::size_t at) { return at < text.size() ? static_cast<unsigned char>(text[at]) : 0; };
  const auto startsWideControl = [&](std::size_t at) { return byteAt(at) == 0xC2 && (byteAt(at + 1) & 0xE0) == 0x80; };
  std::string escaped;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const int byte = byteAt(at);
    const bool controls = byte < ' ' || byte == 0x7F || startsWideControl(at) || (at > 0 && startsWideControl(at - 1));
    if (controls && spared.find(text[at]) == spared.npos) {
      escaped += {'\\', 'x', "0123456789ABCDEF"[byte >> 4], "0123456789ABCDEF"[byte & 15]};
    } else {
      escaped += text[at];
    }
  }
  return escaped;
}

// A name in quotes for a message, cut short between characters if it would swamp it. Text pasted from a web page brings
// blanks that count as letters, and nobody can see that.
SCRIPTENGINE_COLD inline std::string Quote(std::string_view name) {
  constexpr std::size_t kLongest = 80;
  std::size_t shown = name.size() > kLongest ? kLongest : name.size();
  while (shown < name.size() && shown > kLongest - 3 && (name[shown] & 0xC0) == 0x80) --shown;
  return Join("'", Escaped(name.substr(0, shown)), shown < name.size() ? "...'" : "'",
              name.find("\xC2\xA0") != name.npos ? " (with a no-break space in place of a plain one)" : "");
}

SCRIPTENGINE_COLD inline std::string Plural(std::size_t count, std::string_view noun) {
  return Join(count, " ", noun, count == 1 ? "" : "s");
}

constexpr bool IsDigit(char character) { return character >= '0' && character <= '9'; }

constexpr char AsciiUpper(char character) {
  return character >= 'a' && character <= 'z' ? static_cast<char>(character - 'a' + 'A') : character;
}

inline bool EqualIgnoringCase(std::string_view left, std::string_view right) {
  if (left.size() != right.size()) return false;
  for (std::size_t at = 0; at < left.size(); ++at) {
    if (AsciiUpper(left[at]) != AsciiUpper(right[at])) return false;
  }
  return true;
}

// The text without the blanks at its ends.
inline std::string_view Trimmed(std::string_view text) {
  while (!text.empty() && static_cast<unsigned char>(text.front()) <= ' ') text.remove_prefix(1);
  while (!text.empty() && static_cast<unsigned char>(text.back()) <= ' ') text.remove_suffix(1);
  return text;
}

// Up to 8 bytes as one word. Texts of one length have the same word only if they are equal.
SCRIPTENGINE_ALWAYS_INLINE std::uint64_t PackBytes(const char* bytes, std::size_t count) {
  if (count >= 4) {
    std::uint32_t first = 0;
    std::uint32_t last = 0;
    std::memcpy(&first, bytes, 4);
    std::memcpy(&last, bytes + (count - 4), 4);
    return std::uint64_t{last} << 32 | first;
  }
  if (count == 0) return 0;
  const auto at = [bytes](std::size_t index) { return std::uint64_t{static_cast<unsigned char>(bytes[index])}; };
  return at(0) | at(count / 2) << 8 | at(count - 1) << 16;
}

// As `==`. For a short text, a call of memcmp would take longer than the comparison.
SCRIPTENGINE_ALWAYS_INLINE bool SameText(std::string_view left, std::string_view right) {
  if (left.size() != right.size()) return false;
  if (right.size() > 8) return std::memcmp(left.data(), right.data(), right.size()) == 0;
  return PackBytes(left.data(), right.size()) == PackBytes(right.data(), right.size());
}

inline bool StartsWith(std::string_view text, std::string_view prefix) {
  return text.substr(0, prefix.size()) == prefix;
}

// The bytes of the UTF-8 character that starts `text`, or 1 for a byte of some other encoding.
inline std::size_t CharacterLength(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  const std::size_t length = lead >= 0xF0 ? 4 : lead >= 0xE0 ? 3 : lead >= 0xC2 ? 2 : 1;
  for (std::size_t at = 1; at < length; ++at) {
    if (at >= text.size() || (static_cast<unsigned char>(text[at]) & 0xC0) != 0x80) return 1;
  }
  return length;
}

}  // namespace scriptengine::detail
