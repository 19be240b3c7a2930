// Parses the spelling of a type: a name, `const Name`, `list<T>`, `map<K, V>` or `func(A, B) R`.
#pragma once

#include <utility>

#include "daedalus/syntax/token_stream.h"

namespace scriptengine::detail::daedalus::edition2 {

class TypeParser {
 public:
  explicit TypeParser(TokenStream& tokens) : tokens_(tokens) {}

  // `precedesName` tells the last word of `func() f` from a result.
  Node& Type(bool precedesName) {
    if (tokens_.Is(Token::Const) && tokens_.Peek() == Token::Name && tokens_.Accept(Token::Const)) {
      Node& type = Type(precedesName);
      type.marks |= kIsConstant;
      return type;
    }
    if (!tokens_.Is(Token::Name) || tokens_.IsLost()) return Name("a type");
    const bool isFunction = tokens_.IsSpelt("func") && tokens_.Peek() == Token::OpenParen;
    Node& type = tokens_.TakeNode(Form::Type);
    if (!(isFunction || tokens_.IsSpelt("<")) || !tokens_.Descend()) return Plain(type);
    tokens_.lexer.Advance();
    if (isFunction) {
      Signature(type, precedesName);
    } else {
      Arguments(type);
    }
    tokens_.Ascend();
    return Plain(tokens_.Finish(type));
  }

  // A type that is one word.
  Node& Name(const char* what) {
    if (tokens_.Is(Token::Name) && !tokens_.IsLost()) return tokens_.TakeNode(Form::Type);
    tokens_.Expected(what);
    return tokens_.NewNode(Form::Type);
  }

 private:
  // Refuses what other languages write after a type.
  Node& Plain(Node& type) {
    if (tokens_.Is(Token::OpenBracket)) {
      tokens_.Refuse(tokens_.Where(),
                     Join("write 'list<", type.text, "> name', or for a fixed array '", type.text, " name[4]'"));
    } else if (tokens_.IsSpelt("*") || tokens_.IsSpelt("&")) {
      tokens_.Refuse(tokens_.Where(), "there are no pointers; objects, lists and maps are always passed by reference");
    }
    return type;
  }

  void Arguments(Node& type) {
    do {
      type.Append(Type(false));
    } while (!tokens_.Stopped() && tokens_.Accept(Token::Comma));
    // Only the first sign of `>>` is taken.
    if (tokens_.IsLost() || !StartsWith(tokens_.lexer.Spelling(), ">")) return tokens_.Expected("',' or '>'");
    tokens_.lexer.MoveTo(tokens_.Where() + 1);
  }

  void Signature(Node& type, bool precedesName) {
    type.marks |= kIsFunctionType;
    if (!tokens_.Accept(Token::CloseParen)) {
      do {
        type.Append(Type(false));
      } while (!tokens_.Stopped() && tokens_.Accept(Token::Comma));
      tokens_.Expect(Token::CloseParen, "',' or ')' (a function's type names no parameters)");
    }
    const bool hasResult =
        tokens_.Is(Token::Const) || (tokens_.Is(Token::Name) && (!precedesName || IsMoreThanOneWord()));
    Node& result = hasResult ? Type(precedesName) : tokens_.NewNode(Form::Type);
    if (!hasResult) result.text = "void";
    result.next = std::exchange(type.first, &result);
    if (!type.last) type.last = &result;
  }

  bool IsMoreThanOneWord() const {
    Lexer ahead = tokens_.lexer;
    ahead.Advance();
    return ahead.Kind() == Token::Name || ahead.Spelling() == "<" ||
           (tokens_.IsSpelt("func") && ahead.Kind() == Token::OpenParen);
  }

  TokenStream& tokens_;
};

}  // namespace scriptengine::detail::daedalus::edition2
