// The binary operators. The lexer, the parser, the checker, the constant folder and the code generator all read this
// one table, so a new operator on numbers is a new row.
#pragma once

#include <cstdint>
#include <string_view>

#include "binding/arithmetic.h"

namespace scriptengine::detail::daedalus {

enum class OperatorKind : std::uint8_t {
  Logical,     // It takes conditions, and may skip its right side.
  Bitwise,     // It takes integers.
  Equality,    // It takes numbers, strings, or a reference and NULL.
  Ordering,    // It takes numbers.
  Integral,    // It is arithmetic on integers.
  Arithmetic,  // It takes numbers.
};

struct BinaryOperator {
  constexpr bool IsLogical() const { return kind == OperatorKind::Logical; }
  constexpr bool IsComparison() const { return kind == OperatorKind::Equality || kind == OperatorKind::Ordering; }
  constexpr bool TakesFloats() const { return IsComparison() || kind == OperatorKind::Arithmetic; }
  constexpr bool Divides() const { return operation == Operator::Divide || operation == Operator::Modulo; }

  std::string_view spelling;
  int precedence;  // A higher one binds more tightly. All operators group from the left.
  OperatorKind kind;
  Operator operation;   // What it computes, unless it is a comparison.
  Condition condition;  // What it tests, if it is a comparison.
  bool assigns;         // Whether it has a form such as `+=`.
};

inline constexpr BinaryOperator kBinaryOperators[] = {
    {"||", 1, OperatorKind::Logical, Operator::Or, {}, false},
    {"&&", 2, OperatorKind::Logical, Operator::And, {}, false},
    {"|", 3, OperatorKind::Bitwise, Operator::Or, {}, false},
    {"&", 4, OperatorKind::Bitwise, Operator::And, {}, false},
    {"==", 5, OperatorKind::Equality, {}, Condition::Equal, false},
    {"!=", 5, OperatorKind::Equality, {}, Condition::NotEqual, false},
    {"<", 6, OperatorKind::Ordering, {}, Condition::Less, false},
    {"<=", 6, OperatorKind::Ordering, {}, Condition::LessEqual, false},
    {">", 6, OperatorKind::Ordering, {}, Condition::Greater, false},
    {">=", 6, OperatorKind::Ordering, {}, Condition::GreaterEqual, false},
    {"<<", 7, OperatorKind::Integral, Operator::ShiftLeft, {}, false},
    {">>", 7, OperatorKind::Integral, Operator::ShiftRight, {}, false},
    {"+", 8, OperatorKind::Arithmetic, Operator::Add, {}, true},
    {"-", 8, OperatorKind::Arithmetic, Operator::Subtract, {}, true},
    {"*", 9, OperatorKind::Arithmetic, Operator::Multiply, {}, true},
    {"/", 9, OperatorKind::Arithmetic, Operator::Divide, {}, true},
    {"%", 9, OperatorKind::Integral, Operator::Modulo, {}, false},
};

// The operators before an operand bind more tightly than any of those.
constexpr int kUnaryPrecedence = 100;
enum class UnaryOperator : std::uint8_t { Plus, Minus, Not, Complement };

// The longest operator that the text starts with, or null. The text ends in a zero byte.
inline const BinaryOperator* BinaryOperatorAt(const char* text) {
  const BinaryOperator* longest = nullptr;
  for (const BinaryOperator& candidate : kBinaryOperators) {
    const std::string_view spelling = candidate.spelling;
    std::size_t matched = 0;
    while (matched < spelling.size() && spelling[matched] == text[matched]) ++matched;
    if (matched == spelling.size() && (!longest || matched > longest->spelling.size())) longest = &candidate;
  }
  return longest;
}

}  // namespace scriptengine::detail::daedalus
