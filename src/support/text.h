// Builds the text of messages. Nothing here reads the locale or treats its arguments as a format.
#pragma once

#include <charconv>
#include <cstddef>
#include <initializer_list>
#include <string>
#include <string_view>
#include <type_traits>

#include "support/config.h"

namespace scriptengine::detail {

// One argument of Join: text, or a number in its shortest exact form.
class Piece {
 public:
  Piece(std::string_view text) : text_(text) {}
  Piece(const std::string& text) : text_(text) {}
  Piece(const char* text) : text_(text) {}
  Piece(char character) : text_(digits_, 1) { digits_[0] = character; }
  template <class T, class = std::enable_if_t<std::is_arithmetic_v<T>>>
  Piece(T number) {
    const char* end = std::to_chars(digits_, digits_ + sizeof digits_, number).ptr;
    text_ = {digits_, static_cast<std::size_t>(end - digits_)};
  }
  Piece(const Piece&) = delete;

  std::string_view Text() const { return text_; }

 private:
  char digits_[32];
  std::string_view text_;
};

SCRIPTENGINE_NOINLINE inline std::string JoinPieces(std::initializer_list<Piece> pieces) {
  std::string text;
  for (const Piece& piece : pieces) text += piece.Text();
  return text;
}

template <class... Pieces>
SCRIPTENGINE_COLD std::string Join(const Pieces&... pieces) {
  return JoinPieces({pieces...});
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

inline std::string Plural(std::size_t count, std::string_view noun) {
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
