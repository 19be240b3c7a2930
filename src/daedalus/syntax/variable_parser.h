// Parses the declarations that start with `var` or `const`, wherever they stand: in a file, a class, a body or a list
// of parameters. It stops before the semicolon.
#pragma once

#include "daedalus/syntax/declarations.h"
#include "daedalus/syntax/expression_parser.h"

namespace scriptengine::detail::daedalus {

// The name of a type. If no other name follows, it is more likely that the type has been left out.
inline Word ExpectType(TokenStream& tokens) {
  const Word word = tokens.ExpectName("a type");
  if (tokens.IsLost() || tokens.Is(Token::Name) || tokens.AtSoftKeywordAsName()) return word;
  if (!tokens.context.names.IsTypeName(word.text)) {
    tokens.Error(word.position, Join("expected a type before ", Quote(word.text)));
    tokens.Lose();
  }
  return word;
}

class VariableParser {
 public:
  enum class Where { File, ExternInFile, Class, Body };

  VariableParser(TokenStream& tokens, ExpressionParser& expressions, DeclarationListener& listener)
      : tokens_(tokens), expressions_(expressions), listener_(listener) {}

  // `var int a, b[2], var float c`, or the same with `const` and values.
  void List(Where where) {
    const Token keyword = tokens_.lexer.Kind();
    Word type;
    do {
      // After a comma, `var` may also be the name of a variable.
      const bool isName = keyword == Token::Var && !type.text.empty() && tokens_.AtSoftKeywordAsName();
      if (!isName && tokens_.Accept(keyword)) type = ExpectType(tokens_);
      One(type, keyword == Token::Const, where);
    } while (!tokens_.Stopped() && tokens_.Accept(Token::Comma));
    if (keyword == Token::Var && tokens_.Is(Token::Assign)) {
      tokens_.Expected("';' (a variable starts as 0, and is set by a statement of its own)");
    }
    const bool hasSkipped = tokens_.IsLost() && where == Where::Body;
    if (hasSkipped) listener_.OnSkippedText();
  }

 private:
  void One(Word type, bool isConstant, Where where) {
    VariableDeclaration variable;
    variable.isConstant = isConstant && where != Where::Class;
    variable.isExtern = where == Where::ExternInFile;
    variable.type = type;
    variable.name = ExpectNameToDeclare(tokens_);
    if (tokens_.IsLost()) return;
    if (isConstant && where == Where::Class) {
      tokens_.leniency.Report(variable.name.position, "a class has no constants",
                              "this is an ordinary member, and its value is ignored");
    }
    variable.isArray = tokens_.Accept(Token::OpenBracket);
    if (variable.isArray) {
      variable.size = PassExpression(where);
      tokens_.Expect(Token::CloseBracket, "']'");
    }
    if (variable.isConstant && !variable.isExtern) variable.value = Value(variable.isArray, where);
    listener_.OnVariable(variable);
    if (isConstant && where == Where::Class && tokens_.Accept(Token::Assign)) {
      Values(tokens_.Accept(Token::OpenBrace), where);
    }
  }

  // Each of these checks the syntax of some text, and gives where it starts, or kNowhere if it is malformed.

  Position Value(bool isArray, Where where) {
    if (!tokens_.Expect(Token::Assign, "'='")) return kNowhere;
    if (isArray && !tokens_.Expect(Token::OpenBrace, "'{'")) return kNowhere;
    return Values(isArray, where);
  }

  Position Values(bool inBraces, Where where) {
    tokens_.inValueList = inBraces;
    const Position first = PassExpression(where);
    if (!inBraces) return first;
    while (tokens_.Accept(Token::Comma)) PassExpression(where);
    if (!tokens_.Expect(Token::CloseBrace, "',' or '}'")) return kNowhere;
    tokens_.inValueList = false;
    return first;
  }

  Position PassExpression(Where where) {
    // Outside a body no tree is in use, so a long array needs no more nodes than its largest value.
    if (where != Where::Body) tokens_.context.nodes.Reset();
    const Position start = tokens_.Where();
    expressions_.Expression();
    return tokens_.IsLost() ? kNowhere : start;
  }

  TokenStream& tokens_;
  ExpressionParser& expressions_;
  DeclarationListener& listener_;
};

}  // namespace scriptengine::detail::daedalus
