// The one rule for a number that crosses to another type, at every boundary: it keeps its value, or the crossing is an
// error. Integers of 32 bits pass to 32 bits as they are, signed or not, and so do those of 64. Any integer but 0 is a
// true bool. Rounding to the nearest float is no error, but overflow is.
#pragma once

#include <cmath>
#include <cstdint>
#include <string>

#include "binding/arithmetic.h"
#include "binding/type_rules.h"
#include "support/optional.h"
#include "values/value.h"

namespace scriptengine::detail {

// The least double that rounds to an infinite float.
constexpr double kFloatOverflow = 0x1.ffffffp127;

// Whether every value of the one type passes to the other, so that no check is needed. Not for a float to an integer.
constexpr bool AlwaysFits(Scalar to, Scalar from) {
  if (IsFloat(to)) return to == Scalar::F64 || from != Scalar::F64;
  if (to == from || to == Scalar::Bool || from == Scalar::Bool) return true;
  if (SizeOf(to) == SizeOf(from)) return SizeOf(to) >= 4;
  return SizeOf(to) > SizeOf(from) && (IsSigned(to) || !IsSigned(from));
}

// Whether the one integer type has the very value that a slot of the other holds.
constexpr bool HoldsInteger(Scalar to, Scalar from, Slot value) {
  const Slot bits = Extended(from, value);
  return Extended(to, bits) == bits && (bits >> 63 == 0 || IsSigned(to) == IsSigned(from));
}

// Whether this value passes. Not for a float to an integer.
SCRIPTENGINE_NOINLINE inline bool NumberFits(Scalar to, Scalar from, Slot value) {
  if (AlwaysFits(to, from)) return true;
  if (!IsFloat(to)) return HoldsInteger(to, from, value);
  const double real = FromSlot<double>(value);
  return !std::isfinite(real) || std::abs(real) < kFloatOverflow;
}

inline Value NumberValue(Scalar type, Slot slot) {
  if (type == Scalar::Bool) return Value::Boolean(FromSlot<bool>(slot));
  Value value = IsFloat(type) ? Value::Real(FromSlot<double>(Convert(Scalar::F64, type, slot)))
                              : Value::Integer(static_cast<std::int64_t>(Extended(type, slot)));
  value.hostType = static_cast<std::uint32_t>(type);
  return value;
}

inline bool IsNumeric(const Value& value) { return value.IsNumber() || value.tag == Tag::Boolean; }

// The type in which a number or boolean holds its bits.
inline Scalar CarrierOf(const Value& number) {
  if (number.tag == Tag::Real) return Scalar::F64;
  return number.hostType == static_cast<std::uint32_t>(Scalar::U64) ? Scalar::U64 : Scalar::I64;
}

// The C++ type that a number or boolean came from, or else the one that C would give it as a literal.
inline Scalar NaturalScalar(const Value& number) {
  if (number.tag == Tag::Boolean) return Scalar::Bool;
  if (number.hostType != 0) return static_cast<Scalar>(number.hostType);
  if (number.tag == Tag::Real) return Scalar::F64;
  return Extended(Scalar::I32, number.bits) == number.bits ? Scalar::I32 : Scalar::I64;
}

// A number as another type that has its very value. A float goes to an integer if it has no fraction.
inline Optional<Slot> FitValue(Scalar to, const Value& number) {
  Scalar from = CarrierOf(number);
  Slot bits = number.bits;
  if (from == Scalar::F64 && !IsFloat(to)) {
    if (!std::isfinite(number.real) || number.real < -0x1p63 || number.real >= 0x1p64) return {};
    if (std::trunc(number.real) != number.real) return {};
    from = number.real < 0 ? Scalar::I64 : Scalar::U64;
    bits = number.real < 0 ? ToSlot(static_cast<std::int64_t>(number.real)) : static_cast<Slot>(number.real);
  }
  const bool fits = IsFloat(to) || to == Scalar::Bool ? NumberFits(to, from, bits) : HoldsInteger(to, from, bits);
  return fits ? Optional(Convert(to, from, bits)) : std::nullopt;
}

// The rule for a value of the stack. Only one that came from a C++ type has a width, and so can pass as bits.
inline Optional<Slot> FitNumber(Scalar to, const Value& number) {
  const bool hasWidth = number.tag == Tag::Integer && number.hostType != 0;
  if (hasWidth && AlwaysFits(to, NaturalScalar(number))) return Convert(to, CarrierOf(number), number.bits);
  return FitValue(to, number);
}

// The rule for a number as a script spells it. A hexadecimal or binary one may fill all the bits of an integer.
inline Optional<Slot> FitLiteral(Scalar to, const Value& number, std::string_view spelling) {
  if (StartsWith(spelling, "+")) spelling.remove_prefix(1);
  const bool isBits =
      spelling.size() > 2 && spelling[0] == '0' && (AsciiUpper(spelling[1]) == 'X' || AsciiUpper(spelling[1]) == 'B');
  if (isBits && IsSigned(to) && (SizeOf(to) == 8 || number.bits >> (8 * SizeOf(to)) == 0)) {
    return Extended(to, number.bits);
  }
  return FitValue(to, number);
}

// Compares two numbers or booleans by their values, whatever their types.
inline bool HoldsByValue(Condition condition, const Value& left, const Value& right) {
  if (left.tag == Tag::Real && right.tag == Tag::Real) return Evaluate(condition, Scalar::F64, left.bits, right.bits);
  if (left.tag == Tag::Real) return HoldsByValue(Mirrored(condition), right, left);
  const Scalar type = CarrierOf(left);
  if (right.tag == Tag::Real) {
    // Rounding keeps the order, so only a tie needs a closer look. The float is then a whole number.
    const Slot rounded = Convert(Scalar::F64, type, left.bits);
    if (!Evaluate(Condition::Equal, Scalar::F64, rounded, right.bits))
      return Evaluate(condition, Scalar::F64, rounded, right.bits);
  }
  if (const Optional<Slot> same = FitValue(type, right)) return Evaluate(condition, type, left.bits, *same);
  // The right one lies outside the left one's type: above a signed one, and below an unsigned one unless it is 2^64.
  const bool above = IsSigned(type) || (right.tag == Tag::Real && right.real > 0);
  return Evaluate(condition, Scalar::I32, above ? 0 : 1, above ? 1 : 0);
}

SCRIPTENGINE_COLD inline std::string ExactNumberText(const Value& number) {
  if (number.tag == Tag::Boolean) return number.bits ? "true" : "false";
  if (number.tag != Tag::Real) return CarrierOf(number) == Scalar::U64 ? Join(number.bits) : Join(number.integer);
  return NaturalScalar(number) == Scalar::F32 ? Join(static_cast<float>(number.real)) : Join(number.real);
}

// Why a number did not pass.
SCRIPTENGINE_COLD inline std::string MisfitText(const Value& number, Scalar to) {
  const bool fraction = number.tag == Tag::Real && !IsFloat(to) && std::trunc(number.real) != number.real;
  return Join(ExactNumberText(number), fraction ? " would lose its fraction as " : " does not fit in ", ScalarName(to));
}

}  // namespace scriptengine::detail
