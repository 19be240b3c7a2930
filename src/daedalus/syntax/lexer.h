// Cuts Daedalus text into tokens. It reports nothing: what is malformed becomes a Bad token that says why.
#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "binding/scalar.h"
#include "daedalus/symbols/data_type.h"
#include "daedalus/syntax/edition2/scanner.h"
#include "daedalus/syntax/operators.h"
#include "support/real_reader.h"
#include "support/sources.h"

namespace scriptengine::detail::daedalus {

// The keywords that the games did not have or did not reserve, and which mods therefore declare as names.
constexpr bool IsSoftKeyword(Token token) {
  return token == Token::This || token == Token::Null || token == Token::Var || token == Token::While ||
         token == Token::Break || token == Token::Continue;
}

// Whether the text is that word in any letter case. `word` is in capitals.
SCRIPTENGINE_ALWAYS_INLINE bool IsWord(std::string_view text, std::string_view word) {
  if (text.size() != word.size()) return false;
  for (std::size_t at = 0; at < word.size(); ++at) {
    if ((text[at] & ~0x20) != word[at]) return false;
  }
  return true;
}

// The games allow '@', '^' and every byte outside ASCII in a name, which may also start with a digit.
inline constexpr std::array<bool, 256> kNameBytes = [] {
  std::array<bool, 256> table{};
  for (std::size_t byte = 0; byte < table.size(); ++byte) {
    const std::size_t upper = byte & ~std::size_t{0x20};
    const bool isSign = byte == '_' || byte == '@' || byte == '^';
    table[byte] = byte > 127 || isSign || (byte >= '0' && byte <= '9') || (upper >= 'A' && upper <= 'Z');
  }
  return table;
}();

// The token of each sign that is a whole token of the classic edition, whatever follows it. Name for the other bytes.
inline constexpr std::array<Token, 256> kLoneSigns = [] {
  std::array<Token, 256> table{};
  for (Token& token : table) token = Token::Name;
  table['('] = Token::OpenParen;
  table[')'] = Token::CloseParen;
  table['{'] = Token::OpenBrace;
  table['}'] = Token::CloseBrace;
  table['['] = Token::OpenBracket;
  table[']'] = Token::CloseBracket;
  table[','] = Token::Comma;
  table[';'] = Token::Semicolon;
  table['.'] = Token::Dot;
  table['~'] = Token::Tilde;
  return table;
}();

class Lexer {
 public:
  Lexer(const SourceFile& file, Position from, Edition edition = Edition::Classic)
      : file_(file),
        start_(file.text.data() + (from - file.start)),
        at_(start_),
        previousEnd_(start_),
        isEdition2_(edition == Edition::Second) {
    Advance();
  }

  bool IsEdition2() const { return isEdition2_; }
  const SourceFile& File() const { return file_; }
  Token Kind() const { return kind_; }
  std::string_view Spelling() const { return {start_, static_cast<std::size_t>(at_ - start_)}; }
  Position Where() const { return file_.PositionOf(start_); }
  Position AfterPrevious() const { return file_.PositionOf(previousEnd_); }
  bool StartsLine() const {
    const std::string_view blanks(previousEnd_, Where() - AfterPrevious());
    return blanks.find_first_of("\r\n") != std::string_view::npos;
  }
  // Whether the tokens before this one end in that text.
  bool Follows(std::string_view text) const {
    const std::size_t end = AfterPrevious() - file_.start;
    return end >= text.size() && file_.text.substr(end - text.size(), text.size()) == text;
  }
  Slot Bits() const { return bits_; }  // Of an Integer or Float. In edition 2 that is a double.
  const BinaryOperator* GetOperator() const { return operator_; }  // Of an Operator or OperatorAssign.
  const char* Problem() const { return problem_; }                 // Of a Bad token.

  // Goes on from there, whatever lies between.
  void MoveTo(Position position) {
    at_ = file_.text.data() + (position - file_.start);
    Advance();
  }

  void SkipRest() {
    at_ = End();
    Advance();
  }

  // Whether this token and the text after it could be a float such as `.5` or `2e+6`. They could also be a dot before a
  // member, or a name before an operator, which only the parser can tell.
  bool MayStartFloat() const {
    if (kind_ == Token::Dot) return IsDigit(*at_);
    if (kind_ != Token::Name || !IsDigit(*start_)) return false;
    const char* at = start_;
    while (IsDigit(*at)) ++at;
    if (at + 1 != at_ || AsciiUpper(*at) != 'E' || (at[1] != '+' && at[1] != '-') || !IsDigit(at[2])) return false;
    for (at += 2; IsDigit(*at);) ++at;
    return !IsNameByte(*at) && *at != '.';
  }

  void RereadAsFloat() {
    at_ = kind_ == Token::Dot ? start_ + 1 : start_;
    kind_ = Fraction();
  }

  void RereadAsName() { kind_ = Token::Name; }

  // Most tokens of a game are classic names and short signs. Those take no further call, and so this needs no frame.
  SCRIPTENGINE_NOINLINE void Advance() {
    const char* at = previousEnd_ = at_;
    while (IsBlank(*at)) ++at;
    start_ = at_ = at;
    if (isEdition2_) return ScanAny();
    if (const Token sign = kLoneSigns[static_cast<unsigned char>(*at)]; sign != Token::Name) {
      at_ = at + 1;
      kind_ = sign;
    } else if (IsNameByte(*at)) {
      ScanClassicWord();
    } else if (*at == '=' && at[1] != '=') {
      at_ = at + 1;
      kind_ = Token::Assign;
    } else if (*at == '"') {
      ScanQuoted();
    } else {
      ScanAny();
    }
  }

 private:
  static bool IsNameByte(char byte) { return kNameBytes[static_cast<unsigned char>(byte)]; }
  // A zero byte is a blank too, unless it is the one after the text.
  static bool IsBlank(char byte) { return byte != '\0' && static_cast<unsigned char>(byte) <= ' '; }
  const char* End() const { return file_.text.data() + file_.text.size(); }

  Token Bad(const char* problem) {
    problem_ = problem;
    return Token::Bad;
  }

  static const char* EndOfLine(const char* at, const char* end) {
    for (;; ++at) {
      while (static_cast<unsigned char>(*at) > '\r') ++at;
      if (*at == '\n' || *at == '\r' || at == end) return at;
    }
  }

  // Skips comments too. False at one that is never closed.
  bool SkipBlanks() {
    const char* const end = End();
    for (const char* at = at_;;) {
      while (static_cast<unsigned char>(*at) <= ' ' && at != end) ++at;
      if (*at != '/' || (at[1] != '/' && at[1] != '*')) {
        start_ = at_ = at;
        return true;
      }
      if (at[1] == '/') {
        at = EndOfLine(at, end);
        continue;
      }
      const std::size_t close = std::string_view(at, static_cast<std::size_t>(end - at)).find("*/", 2);
      if (close == std::string_view::npos) {
        start_ = at;
        at_ = end;
        return false;
      }
      at += close + 2;
    }
  }

  SCRIPTENGINE_NOINLINE void ScanAny() {
    if (!SkipBlanks()) {
      kind_ = Bad("this comment has no closing '*/'");
    } else if (!isEdition2_ && IsNameByte(*at_)) {
      ScanClassicWord();
    } else {
      kind_ = isEdition2_ ? ScanEdition2() : ScanSign();
    }
  }

  SCRIPTENGINE_ALWAYS_INLINE void ScanClassicWord() {
    const char* at = start_ + 1;
    while (IsNameByte(*at)) ++at;
    at_ = at;
    if (IsDigit(*start_)) return ScanNumber();
    kind_ = Keyword(Spelling());
  }

  SCRIPTENGINE_NOINLINE void ScanNumber() { kind_ = Number(); }

  SCRIPTENGINE_NOINLINE void ScanQuoted() {
    ++at_;
    kind_ = Quoted();
  }

  SCRIPTENGINE_NOINLINE Token ScanEdition2() {
    const edition2::Scanned scanned = edition2::Scanner(at_, End()).Scan();
    return scanned.end != at_ ? Adopt(scanned) : ScanSign();
  }

  Token ScanSign() {
    if (at_ == End()) return Token::End;
    const char first = *at_++;
    if (const Token sign = kLoneSigns[static_cast<unsigned char>(first)]; sign != Token::Name) return sign;
    switch (first) {
      case '"': return Quoted();
      case '#': return BadUpTo('\n', "a comment starts with '//', and there is no preprocessor");
      case '\'': return BadUpTo('\'', "a string stands in double quotes");
      default: return OperatorOrSign();
    }
  }

  Token Adopt(const edition2::Scanned& scanned) {
    at_ = scanned.end;
    bits_ = scanned.bits;
    problem_ = scanned.problem;
    if (scanned.kind == Token::Step) operator_ = BinaryOperatorAt({start_, 1});
    if (scanned.kind != Token::Name) return scanned.kind;
    const Token word = Keyword(Spelling());
    return word == Token::Null || word == Token::NoFunc ? word : edition2::KeywordFor(Spelling());
  }

  // Its first byte has been consumed.
  Token OperatorOrSign() {
    operator_ = BinaryOperatorAt({start_, static_cast<std::size_t>(End() - start_)});
    if (operator_) {
      at_ = start_ + operator_->spelling.size();
      const bool assigns = operator_->assigns >= (isEdition2_ ? Assigns::InEdition2 : Assigns::InBothEditions);
      return assigns && Take('=') ? Token::OperatorAssign : Token::Operator;
    }
    if (*start_ == '=') return Token::Assign;
    if (*start_ == '!') return Token::Not;
    return Bad("this character means nothing in Daedalus");
  }

  Token BadUpTo(char last, const char* problem) {
    while (at_ != End() && *at_ != '\n' && *at_ != '\r' && *at_++ != last) {
    }
    return Bad(problem);
  }

  bool Take(char wanted) {
    if (*at_ != wanted) return false;
    ++at_;
    return true;
  }

  Token Quoted() {
    const void* close = std::memchr(at_, '"', static_cast<std::size_t>(End() - at_));
    at_ = close ? static_cast<const char*>(close) + 1 : End();
    return close ? Token::Text : Bad("this string has no closing '\"'");
  }

  SCRIPTENGINE_ALWAYS_INLINE static Token Keyword(std::string_view text) {
    const auto word = [&](std::string_view spelling, Token token) {
      return IsWord(text, spelling) ? token : Token::Name;
    };
    switch (text[0] & ~0x20) {
      case 'B': return word("BREAK", Token::Break);
      case 'C': return text.size() == 5 ? word("CONST", Token::Const) : word("CONTINUE", Token::Continue);
      case 'E': return word("ELSE", Token::Else);
      case 'I': return word("IF", Token::If);
      case 'N': return text.size() == 4 ? word("NULL", Token::Null) : word("NOFUNC", Token::NoFunc);
      case 'R': return word("RETURN", Token::Return);
      case 'T': return word("THIS", Token::This);
      case 'V': return word("VAR", Token::Var);
      case 'W': return word("WHILE", Token::While);
      default: return Token::Name;
    }
  }

  Token Number() {
    constexpr Slot kLargest = 0xFFFFFFFF;
    bits_ = 0;
    for (const char digit : Spelling()) {
      if (!IsDigit(digit)) return Token::Name;
      if (bits_ <= kLargest) bits_ = bits_ * 10 + static_cast<Slot>(digit - '0');
    }
    if (Take('.')) return Fraction();
    return bits_ <= kLargest ? Token::Integer : Bad("this number does not fit in 32 bits");
  }

  SCRIPTENGINE_NOINLINE Token Fraction() {
    while (IsDigit(*at_)) ++at_;
    if (AsciiUpper(*at_) == 'E') {
      const char* digits = at_ + (at_[1] == '+' || at_[1] == '-' ? 2 : 1);
      while (IsDigit(*digits)) at_ = ++digits;
    }
    if (IsNameByte(*at_)) {
      while (IsNameByte(*at_)) ++at_;
      return Bad("a float is digits, a point, digits and an optional exponent, with no suffix");
    }
    const float value = *ReadReal<float>(Spelling());
    bits_ = ToSlot(value);
    return std::isinf(value) ? Bad("this number is too large for a float") : Token::Float;
  }

  SourceFile file_;
  const char* start_;
  const char* at_;
  const char* previousEnd_;
  const char* problem_ = nullptr;
  const BinaryOperator* operator_ = nullptr;
  Slot bits_ = 0;
  Token kind_ = Token::End;
  bool isEdition2_;
};

}  // namespace scriptengine::detail::daedalus
