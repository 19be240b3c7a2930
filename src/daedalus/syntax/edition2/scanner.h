// Reads the tokens that edition 2 spells in its own way: words, numbers, strings and a few signs. The lexer reads the
// rest as it does in a classic file.
#pragma once

#include <charconv>
#include <cmath>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "binding/scalar.h"
#include "daedalus/syntax/edition2/escapes.h"
#include "daedalus/syntax/token.h"
#include "support/real_reader.h"

namespace scriptengine::detail::daedalus::edition2 {

inline Token KeywordFor(std::string_view word) {
  static constexpr std::pair<std::string_view, Token> kKeywords[] = {
      {"if", Token::If},           {"else", Token::Else},         {"while", Token::While},   {"return", Token::Return},
      {"break", Token::Break},     {"continue", Token::Continue}, {"var", Token::Var},       {"const", Token::Const},
      {"this", Token::This},       {"for", Token::For},           {"switch", Token::Switch}, {"case", Token::Case},
      {"default", Token::Default}, {"new", Token::New},           {"super", Token::Super},   {"true", Token::TrueWord},
      {"false", Token::FalseWord}};
  for (const auto& [spelling, token] : kKeywords) {
    if (spelling[0] == word[0] && spelling == word) return token;
  }
  return Token::Name;
}

// Whether an integer is written in hexadecimal or binary.
inline bool IsBitPattern(std::string_view number) {
  return number.size() > 1 && number[0] == '0' && (AsciiUpper(number[1]) == 'X' || AsciiUpper(number[1]) == 'B');
}

constexpr const char* kTooLargeForLong = "this number does not fit in a long";

struct Scanned {
  Token kind;
  const char* end;  // At the start if the token is none of those.
  Slot bits = 0;
  const char* problem = nullptr;
};

class Scanner {
 public:
  // A zero byte follows the text.
  Scanner(const char* start, const char* end) : start_(start), at_(start), end_(end) {}

  // A keyword is given as a Name.
  Scanned Scan() {
    if (IsDigit(*at_)) return Number();
    if (IsLetter(*at_)) {
      SkipWord();
      // Text that is pasted from a web page has these, and they look like any other blank.
      if (Spelling().find("\xC2\xA0") != std::string_view::npos)
        return {Token::Bad, at_, 0, "there is a no-break space here; replace it with a plain one"};
      return {Token::Name, at_};
    }
    const bool isDoubled = at_ != end_ && at_[1] == *at_;
    switch (*at_) {
      case '"': return Quoted();
      case '$': return at_[1] == '"' ? Quoted() : Scanned{Token::Bad, at_};
      case '?': return {Token::Question, at_ + 1};
      case ':': return {Token::Colon, at_ + 1};
      case '#':
        return {Token::Bad, at_ + 1, 0,
                "'#' means nothing in Daedalus; a length is 'x.Length', and a comment starts with '//'"};
      case '.':
        if (IsDigit(at_[1])) return Malformed(at_ + 1, "a float has digits on both sides of its point, as in 0.5");
        return {Token::Range, at_ + (isDoubled ? 2 : 0)};
      case '+':
      case '-': return {Token::Step, at_ + (isDoubled ? 2 : 0)};
      default: return {Token::Bad, at_};
    }
  }

 private:
  static bool IsLetter(char byte) {
    return (AsciiUpper(byte) >= 'A' && AsciiUpper(byte) <= 'Z') || byte == '_' ||
           static_cast<unsigned char>(byte) > 127;
  }
  void SkipDigits() {
    while (IsDigit(*at_)) ++at_;
  }
  void SkipWord() {
    while (IsLetter(*at_) || IsDigit(*at_)) ++at_;
  }
  std::string_view Spelling() const { return {start_, static_cast<std::size_t>(at_ - start_)}; }

  Scanned Malformed(const char* from, const char* problem) {
    at_ = from;
    SkipWord();
    return {Token::Bad, at_, 0, problem};
  }

  Scanned Number() {
    if (IsBitPattern({at_, 2})) return BitPattern();
    SkipDigits();
    const char* const afterWhole = at_;
    if (*at_ == '.' && at_[1] != '.') {
      if (!IsDigit(*++at_)) return Malformed(at_, "a float has digits on both sides of its point, as in 5.0");
      SkipDigits();
    }
    if (AsciiUpper(*at_) == 'E') {
      const char* digits = at_ + (at_[1] == '+' || at_[1] == '-' ? 2 : 1);
      while (IsDigit(*digits)) at_ = ++digits;
    }
    if (IsLetter(*at_)) return Malformed(at_, "a number has no suffix, and a name does not start with a digit");
    if (at_ != afterWhole) {
      const double real = *ReadReal<double>(Spelling());
      return std::isinf(real) ? Malformed(at_, "this number is too large for a double")
                              : Scanned{Token::Float, at_, ToSlot(real)};
    }
    // The size of the lowest long passes here, since a minus sign may stand before it.
    Slot bits = 0;
    const bool fits = std::from_chars(start_, at_, bits).ec == std::errc() && bits <= Slot{1} << 63;
    return fits ? Scanned{Token::Integer, at_, bits} : Malformed(at_, kTooLargeForLong);
  }

  Scanned BitPattern() {
    SkipWord();
    Slot bits = 0;
    const auto [end, error] = std::from_chars(start_ + 2, at_, bits, AsciiUpper(start_[1]) == 'X' ? 16 : 2);
    if (error == std::errc::result_out_of_range) return Malformed(at_, kTooLargeForLong);
    if (error != std::errc() || end != at_)
      return Malformed(at_, "'0x' takes hexadecimal digits, and '0b' takes 0 and 1");
    return {Token::Integer, at_, bits};
  }

  bool AtLineEnd() const { return at_ == end_ || *at_ == '\n' || *at_ == '\r'; }

  // The expressions in `$"..."` may hold further strings, but no braces. So it is enough to count how many of them are
  // open around the string that is being read.
  Scanned Quoted() {
    const Token kind = *at_ == '$' ? Token::Interpolation : Token::Text;
    std::size_t open = 0;
    do {
      const bool interpolates = *at_ != '"';
      at_ += *at_ == '$' ? 2 : 1;
      open -= at_[-1] == '}' ? 1 : 0;
      if (!SkipText(interpolates))
        return {Token::Bad, at_, 0, open > 0 ? kUnclosedBrace : "this string has no closing '\"' on its line"};
      open += at_[-1] == '{' ? 1 : 0;
      while (open > 0 && !AtLineEnd() && *at_ != '"' && *at_ != '}' && (*at_ != '$' || at_[1] != '"')) ++at_;
    } while (open > 0 && !AtLineEnd());
    if (open > 0) Note(kUnclosedBrace);
    return {problem_ ? Token::Bad : kind, at_, 0, problem_};
  }

  // Goes past the closing quote, or past the brace that opens an expression. False if the line ends first.
  bool SkipText(bool interpolates) {
    while (!AtLineEnd()) {
      const char byte = *at_++;
      const bool isBrace = interpolates && (byte == '{' || byte == '}');
      if (isBrace && *at_ == byte) {
        ++at_;
      } else if (byte == '"' || (isBrace && byte == '{')) {
        return true;
      } else if (isBrace) {
        Note("a brace in $\"...\" is written twice, as '}}'");
      } else if (byte == '\\') {
        std::string_view rest(at_, static_cast<std::size_t>(end_ - at_));
        std::string ignored;
        Note(TakeEscape(rest, ignored));
        at_ = rest.data();
      }
    }
    return false;
  }

  void Note(const char* problem) {
    if (!problem_) problem_ = problem;
  }

  static constexpr const char* kUnclosedBrace = "this string has a '{' without its '}'; a brace itself is written '{{'";

  const char* start_;
  const char* at_;
  const char* end_;
  const char* problem_ = nullptr;
};

}  // namespace scriptengine::detail::daedalus::edition2
