// The binary operators. The lexer, the parser, the checker, the constant folder and the code generator all read this
// one table, so a new operator on numbers is a new row.
#pragma once

#include <array>
#include <cstdint>
#include <iterator>
#include <string_view>

#include "binding/arithmetic.h"
#include "support/text.h"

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

  std::string_view spelling;  // One or two characters.
  int precedence;             // A higher one binds more tightly. All operators group from the left.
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

// For each byte, a bit for each row whose spelling starts with it. That spares the lexer a walk through the table.
inline constexpr std::array<std::uint32_t, 256> kOperatorsByFirstByte = [] {
  static_assert(std::size(kBinaryOperators) <= 32);
  std::array<std::uint32_t, 256> rows{};
  for (std::size_t row = 0; row < std::size(kBinaryOperators); ++row) {
    rows[static_cast<unsigned char>(kBinaryOperators[row].spelling[0])] |= 1U << row;
  }
  return rows;
}();

// The longest operator that the text starts with, or null. The text is not empty.
inline const BinaryOperator* BinaryOperatorAt(std::string_view text) {
  const BinaryOperator* longest = nullptr;
  const BinaryOperator* row = kBinaryOperators;
  for (std::uint32_t rows = kOperatorsByFirstByte[static_cast<unsigned char>(text[0])]; rows != 0; rows >>= 1, ++row) {
    const std::string_view spelling = row->spelling;
    const bool matches = (rows & 1) && (spelling.size() == 1 || (text.size() > 1 && text[1] == spelling[1]));
    if (matches && (!longest || row->spelling.size() > longest->spelling.size())) longest = row;
  }
  return longest;
}

}  // namespace scriptengine::detail::daedalus
