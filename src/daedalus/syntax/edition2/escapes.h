// The escapes in the strings of edition 2.
#pragma once

#include <charconv>
#include <cstdint>
#include <string>
#include <string_view>

#include "support/text.h"

namespace scriptengine::detail::daedalus::edition2 {

// Takes a hexadecimal number of that many digits from the front of the text.
inline bool TakeHexadecimal(std::string_view& text, std::size_t digits, std::uint32_t& number) {
  if (digits == 0 || digits > text.size()) return false;
  const auto [end, error] = std::from_chars(text.data(), text.data() + digits, number, 16);
  if (error != std::errc() || end != text.data() + digits) return false;
  text.remove_prefix(digits);
  return true;
}

inline void AppendUtf8(std::string& bytes, std::uint32_t character) {
  constexpr std::uint32_t kLeads[] = {0x00, 0xC0, 0xE0, 0xF0};
  const int following = character < 0x80 ? 0 : character < 0x800 ? 1 : character < 0x10000 ? 2 : 3;
  bytes += static_cast<char>(kLeads[following] | character >> 6 * following);
  for (int part = following - 1; part >= 0; --part) bytes += static_cast<char>(0x80 | (character >> 6 * part & 0x3F));
}

// The text follows a backslash. This takes the escape from its front, and appends the bytes that it stands for. It
// gives what is wrong with it, or null.
inline const char* TakeEscape(std::string_view& text, std::string& bytes) {
  constexpr std::string_view kLetters = "nrt0\"\\";
  constexpr char kMeanings[] = {'\n', '\r', '\t', '\0', '"', '\\'};
  std::uint32_t number = 0;
  if (const std::size_t at = text.empty() ? text.npos : kLetters.find(text[0]); at != text.npos) {
    bytes += kMeanings[at];
    text.remove_prefix(1);
  } else if (StartsWith(text, "x")) {
    text.remove_prefix(1);
    if (!TakeHexadecimal(text, 2, number)) return "'\\x' takes two hexadecimal digits, as in \\x1B";
    bytes += static_cast<char>(number);
  } else if (StartsWith(text, "u")) {
    constexpr std::size_t kMostDigits = 8;
    const bool opens = StartsWith(text, "u{");
    text.remove_prefix(opens ? 2 : 1);
    if (!opens || !TakeHexadecimal(text, text.substr(0, kMostDigits + 1).find('}'), number))
      return "'\\u' takes hexadecimal digits in braces, as in \\u{20AC}";
    text.remove_prefix(1);
    if (number > 0x10FFFF || (number >= 0xD800 && number <= 0xDFFF))
      return "this string has a '\\u' that is no Unicode character";
    AppendUtf8(bytes, number);
  } else {
    return R"(this string has an unknown escape; there are \n \r \t \0 \" \xHH \u{H}, and \\ for a backslash)";
  }
  return nullptr;
}

// The bytes that well-formed text stands for. In a piece of `$"..."`, each brace is written twice.
inline std::string Unescaped(std::string_view text, bool hasDoubleBraces) {
  std::string bytes;
  while (!text.empty()) {
    const char next = text[0];
    text.remove_prefix(hasDoubleBraces && (next == '{' || next == '}') ? 2 : 1);
    if (next == '\\') {
      TakeEscape(text, bytes);
    } else {
      bytes += next;
    }
  }
  return bytes;
}

}  // namespace scriptengine::detail::daedalus::edition2
