// Parses the declarations of variables, constants and parameters in edition 2. Each name gets a Declare node.
#pragma once

#include <cstdint>
#include <string>

#include "daedalus/syntax/edition2/expression_parser.h"

namespace scriptengine::detail::daedalus::edition2 {

// A node for the name that a declaration introduces.
inline Node& NameToDeclare(TokenStream& tokens, Form form) {
  if (tokens.Is(Token::Name) && !tokens.IsLost()) {
    Node& declared = tokens.TakeNode(form);
    declared.formerNames = nullptr;
    for (Node** link = &declared.formerNames; tokens.IsSpelt("was") && tokens.Peek() == Token::Name;
         link = &(*link)->next) {
      tokens.lexer.Advance();
      *link = &tokens.TakeNode(Form::Name);
    }
    return declared;
  }
  if (IsKeyword(tokens.lexer.Kind()))
    tokens.Refuse(tokens.Where(), Join(Quote(tokens.lexer.Spelling()), " is a keyword, and cannot be a name"));
  tokens.Expected("a name");
  return tokens.NewNode(form);
}

// For tokens such as `int x` or `list<int> F(`, with which other languages start a declaration. Empty for any others.
SCRIPTENGINE_COLD inline std::string HabitBehindDeclaration(const Lexer& start) {
  Lexer ahead = start;
  ahead.Advance();
  if (start.Spelling() == "std") {
    while (ahead.Kind() == Token::Colon || (ahead.Follows("::") && ahead.Kind() == Token::Name)) ahead.Advance();
  }
  if (ahead.Spelling() == "<") {
    while (ahead.Kind() == Token::Name || ahead.Kind() == Token::Comma || ahead.Kind() == Token::Colon ||
           ahead.Spelling() == "<")
      ahead.Advance();
    if (!StartsWith(ahead.Spelling(), ">")) return {};
    while (StartsWith(ahead.Spelling(), ">")) ahead.Advance();
  } else if (ahead.Kind() == Token::OpenBracket) {
    ahead.Advance();
    if (ahead.Kind() != Token::CloseBracket) return {};
    ahead.Advance();
    return ahead.Kind() == Token::Name ? Join("write 'var list<", start.Spelling(), "> ", ahead.Spelling(), "'") : "";
  }
  if (ahead.Kind() != Token::Name || ahead.StartsLine() || ahead.Spelling() == "as" || !HabitAt(ahead).empty())
    return {};
  if (std::string habit = HabitBehindKeyword(start.Spelling()); !habit.empty()) return habit;
  ahead.Advance();
  const bool isFunction = ahead.Kind() == Token::OpenParen;
  const std::string_view written =
      start.File().text.substr(start.Where() - start.File().start, ahead.AfterPrevious() - start.Where());
  return Join("a declaration starts with a keyword; write ", Quote(Join(isFunction ? "func " : "var ", written)));
}

class VariableParser {
 public:
  VariableParser(TokenStream& tokens, ExpressionParser& expressions) : tokens_(tokens), expressions_(expressions) {}

  // `var int a, b[2], var c = 1`, or the same with `const`. It stops before the semicolon.
  void List(Node& parent, int marks) {
    const Token keyword = tokens_.lexer.Kind();
    if (keyword == Token::Const) marks |= kIsConstant;
    const Node* type = nullptr;
    do {
      if (tokens_.Accept(keyword)) type = AtTypeOfVariable() ? &expressions_.types.Type(true) : nullptr;
      One(parent, type, marks);
    } while (!tokens_.Stopped() && tokens_.Accept(Token::Comma));
  }

  // After the opening bracket. As in a classic file, a name alone has the type of the one before.
  void Parameters(Node& function) {
    if (tokens_.Accept(Token::CloseParen)) return;
    const Node* type = nullptr;
    do {
      const bool hasKeyword = tokens_.Accept(Token::Var);
      const bool isAlone = tokens_.Is(Token::Name) && !AtTypeOfVariable();
      if (isAlone && (hasKeyword || !type))
        tokens_.Refuse(tokens_.Where(), Join("a parameter needs a type and a name, as in 'int n'; this is only ",
                                             Quote(tokens_.lexer.Spelling())));
      if (!isAlone) type = &expressions_.types.Type(true);
      One(function, type, 0);
    } while (!tokens_.Stopped() && tokens_.Accept(Token::Comma));
    tokens_.Expect(Token::CloseParen, "',' or ')'");
  }

 private:
  // Otherwise the current word is the variable's name.
  bool AtTypeOfVariable() const {
    Lexer ahead = tokens_.lexer;
    ahead.Advance();
    const Token next = ahead.Kind();
    if (ahead.Spelling() == "was") {
      ahead.Advance();
      return ahead.Kind() != Token::Name;
    }
    if (next == Token::OpenBracket || next == Token::Colon) {
      ahead.Advance();
      return ahead.Kind() == Token::CloseBracket || ahead.Kind() == Token::Colon;
    }
    return next == Token::Name || next == Token::OpenParen || next == Token::Operator ||
           (IsKeyword(next) && !ahead.StartsLine());
  }

  void One(Node& parent, const Node* type, int marks) {
    Node& declare = NameToDeclare(tokens_, Form::Declare);
    if (tokens_.IsLost()) return;
    parent.Append(declare);
    const int errors = tokens_.ErrorCount();
    if (type) declare.Append(tokens_.nodes->New(*type));
    if (tokens_.Is(Token::Colon))
      tokens_.Refuse(tokens_.Where(), Join("the type comes before the name, as in 'int ", declare.text, "'"));
    if (type && tokens_.Is(Token::OpenBracket)) {
      Node& size = tokens_.TakeNode(Form::Size);
      size.Append(expressions_.Expression());
      tokens_.Expect(Token::CloseBracket, "']'");
      declare.Append(size);
    }
    if (tokens_.Accept(Token::Assign)) {
      declare.Append(SizeIn(declare) && tokens_.Is(Token::OpenBrace) ? expressions_.ValuesInBraces()
                                                                     : expressions_.Expression());
    } else if ((marks & kIsConstant) && !(marks & kIsExtern)) {
      tokens_.Expected("'='");
    } else if (!type) {
      tokens_.Refuse(declare.position, Join("a variable needs a type or a value, as in 'var int ", declare.text,
                                            ";' or 'var ", declare.text, " = 0;'"));
    }
    declare.marks =
        static_cast<std::uint16_t>(tokens_.ErrorCount() == errors && !tokens_.IsLost() ? marks : marks | kIsMalformed);
  }

  TokenStream& tokens_;
  ExpressionParser& expressions_;
};

}  // namespace scriptengine::detail::daedalus::edition2
