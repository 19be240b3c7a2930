// The kinds of token of both editions.
#pragma once

#include <cstdint>

namespace scriptengine::detail::daedalus {

// clang-format off
enum class Token : std::uint8_t {
  End, Bad, Name, Integer, Float, Text,
  If, Else, While, Return, Break, Continue, Var, Const, This, Null, NoFunc,
  For, Switch, Case, Default, New, Super, TrueWord, FalseWord,  // Only edition 2 reserves these.
  OpenParen, CloseParen, OpenBrace, CloseBrace, OpenBracket, CloseBracket, Comma, Semicolon, Dot, Not, Tilde,
  Assign,
  Operator,        // A row of kBinaryOperators.
  OperatorAssign,  // The same with `=` after it.
  Question, Colon, Range, Step, Interpolation,  // Only in edition 2: `?`, `:`, `..`, `++` or `--`, and `$"text"`.
};
// clang-format on

constexpr bool IsAssignment(Token token) { return token == Token::Assign || token == Token::OperatorAssign; }
constexpr bool IsKeyword(Token token) { return token >= Token::If && token <= Token::FalseWord; }

}  // namespace scriptengine::detail::daedalus
