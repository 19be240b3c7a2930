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

// The comments are about classic files. Edition 2 lets some take more.
enum class OperatorKind : std::uint8_t {
  Logical,     // It takes conditions, and may skip its right side.
  Bitwise,     // It takes integers.
  Equality,    // It takes numbers, strings, or a reference and NULL.
  Ordering,    // It takes numbers.
  Integral,    // It is arithmetic on integers.
  Arithmetic,  // It takes numbers.
};

// Whether an operator has a form such as `+=`.
enum class Assigns : std::uint8_t { Never, InEdition2, InBothEditions };

struct BinaryOperator {
  constexpr bool IsLogical() const { return kind == OperatorKind::Logical; }
  constexpr bool IsComparison() const { return kind == OperatorKind::Equality || kind == OperatorKind::Ordering; }
  // The host gives only `<`, so `a > b` is `b < a`, and `a <= b` is `!(b < a)`.
  constexpr bool SwapsOperands() const {
    return IsComparison() && (condition == Condition::Greater || condition == Condition::LessEqual);
  }
  constexpr bool TakesFloats() const { return IsComparison() || kind == OperatorKind::Arithmetic; }
  constexpr bool Shifts() const { return kind == OperatorKind::Integral && !Divides(); }
  constexpr bool Divides() const { return operation == Operator::Divide || operation == Operator::Modulo; }

  std::string_view spelling;  // One or two characters.
  int precedence;             // A higher one binds more tightly. All operators group from the left.
  OperatorKind kind;
  Operator operation;   // What it computes, unless it is a comparison.
  Condition condition;  // What it tests, if it is a comparison.
  Assigns assigns;
};

inline constexpr BinaryOperator kBinaryOperators[] = {
    {"||", 1, OperatorKind::Logical, Operator::Or, {}, Assigns::Never},
    {"&&", 2, OperatorKind::Logical, Operator::And, {}, Assigns::Never},
    {"|", 3, OperatorKind::Bitwise, Operator::Or, {}, Assigns::InEdition2},
    {"^", 4, OperatorKind::Bitwise, Operator::Xor, {}, Assigns::InEdition2},  // In a classic file it is a letter.
    {"&", 5, OperatorKind::Bitwise, Operator::And, {}, Assigns::InEdition2},
    {"==", 6, OperatorKind::Equality, {}, Condition::Equal, Assigns::Never},
    {"!=", 6, OperatorKind::Equality, {}, Condition::NotEqual, Assigns::Never},
    {"<", 7, OperatorKind::Ordering, {}, Condition::Less, Assigns::Never},
    {"<=", 7, OperatorKind::Ordering, {}, Condition::LessEqual, Assigns::Never},
    {">", 7, OperatorKind::Ordering, {}, Condition::Greater, Assigns::Never},
    {">=", 7, OperatorKind::Ordering, {}, Condition::GreaterEqual, Assigns::Never},
    {"<<", 8, OperatorKind::Integral, Operator::ShiftLeft, {}, Assigns::InEdition2},
    {">>", 8, OperatorKind::Integral, Operator::ShiftRight, {}, Assigns::InEdition2},
    {"+", 9, OperatorKind::Arithmetic, Operator::Add, {}, Assigns::InBothEditions},
    {"-", 9, OperatorKind::Arithmetic, Operator::Subtract, {}, Assigns::InBothEditions},
    {"*", 10, OperatorKind::Arithmetic, Operator::Multiply, {}, Assigns::InBothEditions},
    {"/", 10, OperatorKind::Arithmetic, Operator::Divide, {}, Assigns::InBothEditions},
    {"%", 10, OperatorKind::Integral, Operator::Modulo, {}, Assigns::InEdition2},
};

// The operators before an operand bind more tightly than any of those.
constexpr int kUnaryPrecedence = 100;
enum class UnaryOperator : std::uint8_t { Plus, Minus, Not, Complement };

constexpr std::uint32_t kBitsOfRow = 5;

// For each byte, a packed list of the rows whose spelling starts with it, counted from 1. That spares the lexer a
// walk through the table.
inline constexpr std::array<std::uint32_t, 256> kOperatorsByFirstByte = [] {
  static_assert(std::size(kBinaryOperators) < 1U << kBitsOfRow);
  std::array<std::uint32_t, 256> rows{};
  for (std::uint32_t row = 0; row < std::size(kBinaryOperators); ++row) {
    std::uint32_t& list = rows[static_cast<unsigned char>(kBinaryOperators[row].spelling[0])];
    list = list << kBitsOfRow | (row + 1);
  }
  return rows;
}();

// The longest operator that the text starts with, or null. The text is not empty.
inline const BinaryOperator* BinaryOperatorAt(std::string_view text) {
  const BinaryOperator* longest = nullptr;
  for (std::uint32_t rows = kOperatorsByFirstByte[static_cast<unsigned char>(text[0])]; rows != 0;
       rows >>= kBitsOfRow) {
    const BinaryOperator* row = &kBinaryOperators[rows % (1U << kBitsOfRow) - 1];
    const std::string_view spelling = row->spelling;
    const bool matches = spelling.size() == 1 || (text.size() > 1 && text[1] == spelling[1]);
    if (matches && (!longest || row->spelling.size() > longest->spelling.size())) longest = row;
  }
  return longest;
}

}  // namespace scriptengine::detail::daedalus
