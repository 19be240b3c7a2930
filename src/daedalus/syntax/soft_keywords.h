// Decides whether a soft keyword is a keyword or a name. The games did not reserve `while`, `break`, `this` and a few
// more, so mods declare functions and variables with those names.
#pragma once

#include "daedalus/syntax/token_stream.h"

namespace scriptengine::detail::daedalus {

// Whether the statement is a word, a list in brackets and a semicolon, which no loop is.
inline bool LooksLikeCallStatement(Lexer ahead) {
  ahead.Advance();
  if (ahead.Kind() != Token::OpenParen) return false;
  int depth = 0;
  do {
    depth += (ahead.Kind() == Token::OpenParen) - (ahead.Kind() == Token::CloseParen);
    ahead.Advance();
  } while (depth > 0 && ahead.Kind() != Token::Semicolon && ahead.Kind() != Token::End);
  return ahead.Kind() == Token::Semicolon;
}

// Turns the current token, a soft keyword, into a name if it is one here. The first reading of a file has not seen the
// later declarations. So in lenient mode a keyword that makes no sense is a name too, which the checker will look up.
SCRIPTENGINE_COLD inline void SettleSoftKeyword(TokenStream& tokens, bool startsStatement) {
  const bool isDeclared = tokens.context.names.IsDeclared(tokens.lexer.Spelling(), tokens.Where());
  if (!isDeclared && !tokens.leniency.IsOn()) return;
  const Token next = tokens.Peek();
  const bool isVariable = next == Token::Dot || next == Token::OpenBracket || IsAssignment(next);
  bool isName = true;
  if (tokens.Is(Token::This) || tokens.Is(Token::Null)) {
    isName = isDeclared || next == Token::OpenParen || (tokens.Is(Token::Null) && isVariable);
  } else if (startsStatement && tokens.Is(Token::Var)) {
    isName = next != Token::Name;
  } else if (startsStatement && tokens.Is(Token::While)) {
    isName = isVariable || next == Token::Semicolon || LooksLikeCallStatement(tokens.lexer);
  } else if (startsStatement) {
    isName = isDeclared || next != Token::Semicolon;
  }
  if (isName) tokens.lexer.RereadAsName();
}

// Consumes the name that a declaration introduces.
inline Word ExpectNameToDeclare(TokenStream& tokens) {
  if (!tokens.IsLost() && tokens.AtSoftKeywordAsName()) {
    tokens.leniency.Report(tokens.Where(), Join(Quote(tokens.lexer.Spelling()), " is a keyword"),
                           "it is an ordinary name wherever this declaration is seen");
    tokens.lexer.RereadAsName();
  }
  return tokens.ExpectName("a name");
}

}  // namespace scriptengine::detail::daedalus
