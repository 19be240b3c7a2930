// Parses the expressions of edition 2, by precedence climbing as for a classic file.
#pragma once

#include <charconv>
#include <cstdint>
#include <string_view>

#include "daedalus/symbols/text_format.h"
#include "daedalus/syntax/edition2/type_parser.h"
#include "support/optional.h"

namespace scriptengine::detail::daedalus::edition2 {

// The text after the colon in `{x:08.2}`. Empty if it is malformed.
inline Optional<TextFormat> ReadFormat(std::string_view text) {
  const auto take = [&](char sign) {
    const bool found = !text.empty() && text[0] == sign;
    if (found) text.remove_prefix(1);
    return found;
  };
  const auto read = [&](int& number, int most) {
    const std::string_view digits = TakeDigits(text, Radix::Decimal);
    return std::from_chars(digits.data(), digits.data() + digits.size(), number).ec == std::errc() && number <= most;
  };
  TextFormat format;
  format.padsWithZeros = take('0');
  if (!text.empty() && IsDigit(text[0]) && !read(format.width, TextFormat::kWidest)) return {};
  if (take('.') && !read(format.digits, TextFormat::kMostDigits)) return {};
  format.isHexadecimal = take('x');
  return text.empty() ? Optional(format) : std::nullopt;
}

class ExpressionParser {
 public:
  explicit ExpressionParser(TokenStream& tokens) : types(tokens), tokens_(tokens) {}

  Node& Expression() {
    Node& condition = Operators(1);
    if (!tokens_.Accept(Token::Question)) return condition;
    Node& choice = tokens_.NodeAround(Form::Choice, condition);
    choice.Append(Nested());
    tokens_.Expect(Token::Colon, "':'");
    choice.Append(Nested());
    return tokens_.Finish(choice);
  }

  // At the operator of an assignment. Adds the value to the node, which has the target.
  void AssignedValue(Node& assignment) {
    const BinaryOperator* operation = tokens_.Is(Token::Assign) ? nullptr : tokens_.lexer.GetOperator();
    const Position position = tokens_.Where();
    if (tokens_.Is(Token::Step)) {
      assignment.marks |= kIsStep;
      return Attach(assignment, operation, position, Number(TypeId::Int, 1));
    }
    tokens_.lexer.Advance();
    Attach(assignment, operation, position, Expression());
  }

  // `{a, b}`, the values of an array.
  Node& ValuesInBraces() {
    Node& list = tokens_.TakeNode(Form::List);
    list.marks |= kInBraces;
    tokens_.inValueList = true;
    Items(list, Token::CloseBrace, "',' or '}'");
    tokens_.inValueList = tokens_.IsLost();
    return tokens_.Finish(list);
  }

  // The word is no keyword, so a variable may have it as its name.
  bool AtStart() const {
    if (!tokens_.IsSpelt("start")) return false;
    Lexer ahead = tokens_.lexer;
    ahead.Advance();
    const Token next = ahead.Kind();
    return (next == Token::Name && ahead.Spelling() != "as") || next == Token::This || next == Token::Super ||
           next == Token::New;
  }

  TypeParser types;

 private:
  static void Attach(Node& parent, const BinaryOperator* operation, Position position, Node& operand) {
    operand.joiner = operation;
    operand.joinerPosition = position;
    parent.Append(operand);
  }

  // `weakest` is the lowest precedence that it takes an operator of.
  Node& Operators(int weakest) {
    Node* left = &Prefixed();
    for (int level = Precedence(); level >= weakest; level = Precedence()) {
      Node& chain = tokens_.NodeAround(Form::Binary, *left);
      while (Precedence() == level) {
        const BinaryOperator* operation = tokens_.lexer.GetOperator();
        const Position position = tokens_.Where();
        tokens_.lexer.Advance();
        Attach(chain, operation, position, Operators(level + 1));
      }
      left = &tokens_.Finish(chain);
    }
    return *left;
  }

  int Precedence() const {
    return tokens_.Is(Token::Operator) && !tokens_.IsLost() ? tokens_.lexer.GetOperator()->precedence : 0;
  }

  // Stands in for an operand after an error.
  Node& Missing() { return tokens_.NewNode(Form::Number); }

  Node& Nested() {
    if (!tokens_.Descend()) return Missing();
    Node& inner = Expression();
    tokens_.Ascend();
    return inner;
  }

  Node& Prefixed() {
    if (tokens_.IsLost() || tokens_.Stopped()) {
      tokens_.Lose();
      return Missing();
    }
    if (tokens_.Is(Token::Not)) return Unary(UnaryOperator::Not);
    if (tokens_.Is(Token::Tilde)) return Unary(UnaryOperator::Complement);
    if (tokens_.Is(Token::Operator) && tokens_.IsSpelt("+")) return Unary(UnaryOperator::Plus);
    if (tokens_.Is(Token::Operator) && tokens_.IsSpelt("-")) return Unary(UnaryOperator::Minus);
    return Suffixed(Operand());
  }

  Node& Unary(UnaryOperator operation) {
    Node& node = tokens_.TakeNode(Form::Unary);
    node.unary = operation;
    // The lowest int and the lowest long have no positive twin, so the sign is part of the literal.
    if (operation == UnaryOperator::Minus && tokens_.Is(Token::Integer) && !IsBitPattern(tokens_.lexer.Spelling())) {
      Node& number = Decimal(0 - tokens_.lexer.Bits());
      number.position = node.position;
      return number;
    }
    if (!tokens_.Descend()) return Missing();
    node.Append(Prefixed());
    tokens_.Ascend();
    return tokens_.Finish(node);
  }

  Node& Operand() {
    switch (tokens_.lexer.Kind()) {
      case Token::Integer: return Integer();
      case Token::Float: return Marked(Number(TypeId::Float, tokens_.lexer.Bits()), kIsLoose);
      case Token::TrueWord: return Number(TypeId::Bool, 1);
      case Token::FalseWord: return Number(TypeId::Bool, 0);
      case Token::NoFunc: return Number(TypeId::Func, ToSlot(-1));
      case Token::Null: return tokens_.TakeNode(Form::Null);
      case Token::Text: return Text();
      case Token::Interpolation: return Interpolation();
      case Token::Super: return Marked(tokens_.TakeNode(Form::Name), kIsSuper);
      case Token::Name: return AtStart() ? Start() : Name();
      case Token::This: return Name();
      case Token::OpenParen: return Bracketed();
      case Token::OpenBracket: return ListOrMap();
      case Token::New: return New();
      case Token::OpenBrace:
        // After a keyword or a sign, the brace more likely opens a body.
        tokens_.inValueList = tokens_.lexer.Follows("=") || tokens_.lexer.Follows("(") || tokens_.lexer.Follows(",");
        tokens_.Expected(tokens_.inValueList ? "a value (a list is written '[1, 2]', and a map '[\"a\": 1]')"
                                             : "a value");
        break;
      default: tokens_.Expected("a value");
    }
    return Missing();
  }

  static Node& Marked(Node& node, Mark mark) {
    node.marks |= mark;
    return node;
  }

  Node& Number(TypeId type, Slot bits) {
    Node& node = tokens_.TakeNode(Form::Number);
    node.type = type;
    node.bits = bits;
    return node;
  }

  Node& Decimal(Slot bits) { return Number(Extended(Scalar::I32, bits) == bits ? TypeId::Int : TypeId::Long, bits); }

  Node& Integer() {
    const Slot bits = tokens_.lexer.Bits();
    if (IsBitPattern(tokens_.lexer.Spelling()))
      return Marked(Number(bits >> 32 == 0 ? TypeId::Int : TypeId::Long, bits), kIsBitPattern);
    if (bits >> 63 != 0) tokens_.Error(tokens_.Where(), kTooLargeForLong);
    return Decimal(bits);
  }

  Node& Text() {
    Node& node = tokens_.TakeNode(Form::Text);
    node.text = node.text.substr(1, node.text.size() - 2);
    return node;
  }

  Node& Name() {
    const bool isThis = tokens_.Is(Token::This);
    Node& name = tokens_.TakeNode(Form::Name);
    name.isThis = isThis;
    return name;
  }

  Node& Start() {
    Node& node = tokens_.TakeNode(Form::Start);
    if (!tokens_.Descend()) return Missing();
    node.Append(Suffixed(Operand()));
    tokens_.Ascend();
    return tokens_.Finish(node);
  }

  Node& Bracketed() {
    tokens_.lexer.Advance();
    Node& inner = Nested();
    tokens_.Expect(Token::CloseParen, tokens_.Is(Token::Assign) ? "')' (to compare, write '==')" : "')'");
    const bool isType = inner.form == Form::Name && BasicTypeNamed(inner.text, Edition::Second) != TypeId::Error;
    if (isType && tokens_.lexer.Kind() >= Token::Name && tokens_.lexer.Kind() <= Token::Text) {
      tokens_.Refuse(inner.position, Join("to convert, write '", inner.text, "(x)'"));
    }
    return inner;
  }

  // Up to and including the closing token. The last item may have a comma after it.
  void Items(Node& list, Token close, const char* what) {
    while (!tokens_.Is(close) && !tokens_.IsLost()) {
      list.Append(Nested());
      if (list.first == list.last && close == Token::CloseBracket && tokens_.Is(Token::Colon)) list.form = Form::Map;
      if (list.form == Form::Map && tokens_.Expect(Token::Colon, "':'")) list.Append(Nested());
      if (!tokens_.Accept(Token::Comma)) break;
    }
    tokens_.Expect(close, what);
  }

  Node& ListOrMap() {
    Node& node = tokens_.TakeNode(Form::List);
    Items(node, Token::CloseBracket, "',' or ']'");
    return tokens_.Finish(node);
  }

  Node& New() {
    Node& node = tokens_.TakeNode(Form::New);
    node.Append(types.Name("the name of a class, a prototype or an instance"));
    if (tokens_.IsSpelt("<") || tokens_.Is(Token::OpenBracket))
      tokens_.Refuse(node.position, "a new list or map is written '[]'");
    if (!tokens_.Accept(Token::OpenParen)) return tokens_.Finish(node);
    while (!tokens_.Is(Token::CloseParen) && !tokens_.IsLost()) {
      if (tokens_.Peek() != Token::Colon)
        tokens_.Refuse(tokens_.Where(),
                       Join("'new' takes members by name, as in 'new ", node.first->text, "(name: value)'"));
      Node& member = MemberName();
      tokens_.Expect(Token::Colon, "':'");
      member.Append(Nested());
      node.Append(member);
      if (!tokens_.Accept(Token::Comma)) break;
    }
    tokens_.Expect(Token::CloseParen, "',' or ')'");
    return tokens_.Finish(node);
  }

  // The lexer has found the token to be well formed, except for the expressions in it.
  Node& Interpolation() {
    Lexer& lexer = tokens_.lexer;
    const std::string_view token = lexer.Spelling();
    const Position start = lexer.Where();
    Node& node = tokens_.NewNode(Form::Interpolation);
    for (std::size_t at = 2; at < token.size() - 1 && !tokens_.IsLost();) {
      const std::size_t end = EndOfPiece(token, at);
      Node& part = tokens_.NewNode(end == at ? Form::Hole : Form::Text);
      part.position = start + static_cast<Position>(at);
      part.text = token.substr(at, end - at);
      node.Append(end == at ? part : Marked(part, kIsPiece));
      at = end == at ? Hole(part, token, start) : end;
    }
    lexer.MoveTo(start + Count(token));
    return tokens_.Finish(node);
  }

  // Where the plain text from there on ends.
  static std::size_t EndOfPiece(std::string_view token, std::size_t at) {
    while (at < token.size() - 1 && (token[at] != '{' || token[at + 1] == '{')) {
      if (StartsWith(token.substr(at), "\\u")) at = token.find('}', at);
      at += token[at] == '\\' || token[at] == '{' ? 2U : 1U;
    }
    return at;
  }

  // It gives the offset in the token that follows the hole.
  std::size_t Hole(Node& hole, std::string_view token, Position start) {
    if (!tokens_.Descend()) return token.size();
    tokens_.lexer.MoveTo(hole.position + 1);
    hole.Append(Operators(1));
    tokens_.Ascend();
    const std::size_t at = tokens_.Where() - start;
    const std::size_t close = token.find('}', at);
    if (close == token.npos) tokens_.Refuse(hole.position, "a comment cannot stand inside a string");
    if (tokens_.Is(Token::Question))
      tokens_.Refuse(tokens_.Where(), "in a string, ':' starts a format; write '{(c ? a : b)}'");
    if (!tokens_.Is(Token::Colon) && !tokens_.Is(Token::CloseBrace)) tokens_.Expected("':' or '}'");
    if (tokens_.IsLost()) return token.size();
    const Optional<TextFormat> format = at == close ? TextFormat() : ReadFormat(token.substr(at + 1, close - at - 1));
    if (!format) {
      tokens_.Error(tokens_.Where(),
                    Join("a format is [0][width][.digits][x], as in {x:08.2}, with a width of at most ",
                         TextFormat::kWidest, " and at most ", TextFormat::kMostDigits, " digits"));
    }
    hole.bits = format.value_or(TextFormat()).Packed();
    return close + 1;
  }

  // Each suffix counts as one more level of nesting.
  Node& Suffixed(Node& operand) {
    Node* node = &operand;
    int levels = 0;
    for (; AtSuffix() && tokens_.Descend(); ++levels) {
      const bool isAs = tokens_.Is(Token::Name);
      node = &tokens_.NodeAround(isAs ? Form::As : Form::Postfix, *node);
      if (isAs) tokens_.lexer.Advance();
      node->Append(isAs ? types.Name("the name of a class") : Suffix());
      tokens_.Finish(*node);
    }
    for (; levels > 0; --levels) tokens_.Ascend();
    return *node;
  }

  bool AtSuffix() const {
    if (tokens_.IsLost()) return false;
    return tokens_.Is(Token::Dot) || tokens_.Is(Token::OpenBracket) || tokens_.Is(Token::OpenParen) ||
           (tokens_.IsSpelt("as") && tokens_.Peek() == Token::Name);
  }

  Node& Suffix() {
    if (tokens_.Accept(Token::Dot)) return MemberName();
    const bool isCall = tokens_.Is(Token::OpenParen);
    Node& suffix = tokens_.TakeNode(isCall ? Form::Call : Form::Index);
    if (isCall && tokens_.Accept(Token::CloseParen)) return tokens_.Finish(suffix);
    do {
      suffix.Append(Nested());
    } while (isCall && tokens_.Accept(Token::Comma));
    tokens_.Expect(isCall ? Token::CloseParen : Token::CloseBracket, isCall ? "',' or ')'" : "']'");
    return tokens_.Finish(suffix);
  }

  // Any word will do, since no keyword can stand here.
  Node& MemberName() {
    if ((tokens_.Is(Token::Name) || IsKeyword(tokens_.lexer.Kind())) && !tokens_.IsLost())
      return tokens_.TakeNode(Form::Member);
    tokens_.Expected("the name of a member");
    return Missing();
  }

  TokenStream& tokens_;
};

}  // namespace scriptengine::detail::daedalus::edition2
