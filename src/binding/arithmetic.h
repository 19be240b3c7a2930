// What each operation on numbers gives. The folders, the interpreter and the JIT's slow paths all compute it here.
// Integers wrap, and each float operation rounds once, to its own type.
#pragma once

#include <cfloat>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "binding/scalar.h"
#include "support/config.h"
#include "values/value.h"

namespace scriptengine::detail {

static_assert(Value::kUnsigned64 == static_cast<std::uint32_t>(Scalar::U64));

enum class Operator : std::uint8_t { Add, Subtract, Multiply, Divide, Modulo, And, Or, Xor, ShiftLeft, ShiftRight };

// Functions of floats that processors have instructions for. The last two take two operands.
enum class MathFunction : std::uint8_t { SquareRoot, Absolute, Floor, Minimum, Maximum };

// Signed, unsigned or floating by the operands' type. With a NaN only NotEqual holds.
enum class Condition : std::uint8_t { Equal, NotEqual, Less, LessEqual, Greater, GreaterEqual };

// The condition that holds for the operands in the other order.
constexpr Condition Mirrored(Condition condition) {
  constexpr Condition kMirrors[] = {Condition::Equal,        Condition::NotEqual, Condition::Greater,
                                    Condition::GreaterEqual, Condition::Less,     Condition::LessEqual};
  return kMirrors[static_cast<std::size_t>(condition)];
}

// The opposite condition. Not so for an ordering of floats, where a NaN fails both.
constexpr Condition Negated(Condition condition) {
  constexpr Condition kOpposites[] = {Condition::NotEqual, Condition::Equal,     Condition::GreaterEqual,
                                      Condition::Greater,  Condition::LessEqual, Condition::Less};
  return kOpposites[static_cast<std::size_t>(condition)];
}

// C's promotion: the type in which a value is computed with.
constexpr Scalar Promoted(Scalar type) { return type < Scalar::I32 ? Scalar::I32 : type; }
// C's usual arithmetic conversions. The order of Scalar is their order of rank.
constexpr Scalar CommonType(Scalar left, Scalar right) { return Promoted(left > right ? left : right); }

// Calls `visit` with a zero of the C++ type for a promoted Scalar.
template <class Visit>
SCRIPTENGINE_ALWAYS_INLINE auto WithType(Scalar type, Visit&& visit) {
  switch (type) {
    case Scalar::U32: return visit(std::uint32_t{});
    case Scalar::I64: return visit(std::int64_t{});
    case Scalar::U64: return visit(std::uint64_t{});
    case Scalar::F32: return visit(float{});
    case Scalar::F64: return visit(double{});
    default: return visit(std::int32_t{});
  }
}

// The x87 rounds to 64 bits first, and a double rounded twice can be wrong in its last bit.
class DoublePrecision {
#if defined(__i386__) && FLT_EVAL_METHOD != 0
 public:
  DoublePrecision() {
    __asm__ volatile("fnstcw %0" : "=m"(saved_));
    const auto narrowed = static_cast<std::uint16_t>((saved_ & ~0x300) | 0x200);
    __asm__ volatile("fldcw %0" : : "m"(narrowed) : "memory");
  }
  ~DoublePrecision() { __asm__ volatile("fldcw %0" : : "m"(saved_) : "memory"); }

 private:
  std::uint16_t saved_;
#endif
};

template <class T>
SCRIPTENGINE_ALWAYS_INLINE T ApplyToFloats(Operator operation, T left, T right) {
  switch (operation) {
    case Operator::Add: return left + right;
    case Operator::Subtract: return left - right;
    case Operator::Multiply: return left * right;
    case Operator::Divide: return left / right;
    default: return std::fmod(left, right);
  }
}

// An integer divisor is not zero.
template <class T>
SCRIPTENGINE_ALWAYS_INLINE Slot Apply(Operator operation, Slot leftSlot, Slot rightSlot) {
  const T left = FromSlot<T>(leftSlot);
  const T right = FromSlot<T>(rightSlot);
  if constexpr (std::is_same_v<T, double> && FLT_EVAL_METHOD != 0) {
    [[maybe_unused]] const DoublePrecision precision;
    const volatile T operand = left;
    const volatile T result = ApplyToFloats<T>(operation, operand, right);
    return ToSlot<T>(result);
  } else if constexpr (std::is_floating_point_v<T>) {
    return ToSlot(ApplyToFloats(operation, left, right));
  } else {
    using Bits = std::make_unsigned_t<T>;
    const auto a = static_cast<Bits>(left);
    const auto b = static_cast<Bits>(right);
    const bool negates = std::is_signed_v<T> && right == static_cast<T>(-1);  // The one quotient that can overflow.
    constexpr Bits kShiftMask = sizeof(T) * 8 - 1;
    switch (operation) {
      case Operator::Add: return a + b;
      case Operator::Subtract: return a - b;
      case Operator::Multiply: return a * b;
      case Operator::Divide: return negates ? Bits{0} - a : static_cast<Bits>(left / right);
      case Operator::Modulo: return negates ? Bits{0} : static_cast<Bits>(left % right);
      case Operator::And: return a & b;
      case Operator::Or: return a | b;
      case Operator::Xor: return a ^ b;
      case Operator::ShiftLeft: return static_cast<Bits>(a << (b & kShiftMask));
      case Operator::ShiftRight: return static_cast<Bits>(left >> (b & kShiftMask));
    }
    return 0;
  }
}

template <class T>
SCRIPTENGINE_ALWAYS_INLINE bool Holds(Condition condition, Slot leftSlot, Slot rightSlot) {
  const T left = FromSlot<T>(leftSlot);
  const T right = FromSlot<T>(rightSlot);
  switch (condition) {
    case Condition::Equal: return left == right;
    case Condition::NotEqual: return left != right;
    case Condition::Less: return left < right;
    case Condition::LessEqual: return left <= right;
    case Condition::Greater: return left > right;
    case Condition::GreaterEqual: return left >= right;
  }
  return false;
}

SCRIPTENGINE_NOINLINE inline Slot Evaluate(Operator operation, Scalar type, Slot left, Slot right) {
  return WithType(type, [&](auto zero) { return Apply<decltype(zero)>(operation, left, right); });
}

SCRIPTENGINE_NOINLINE inline bool Evaluate(Condition condition, Scalar type, Slot left, Slot right) {
  return WithType(type, [&](auto zero) { return Holds<decltype(zero)>(condition, left, right); });
}

inline bool IsZero(Scalar type, Slot value) { return Evaluate(Condition::Equal, type, value, 0); }

inline bool DividesByZero(Operator operation, Scalar type, Slot divisor) {
  return (operation == Operator::Divide || operation == Operator::Modulo) && !IsFloat(type) && IsZero(type, divisor);
}

inline Slot Negate(Scalar type, Slot value) {
  return IsFloat(type) ? value ^ (Slot{1} << (SizeOf(type) * 8 - 1)) : Slot{0} - value;
}

// The low bits of a slot as an integer of that type, spread over all 64.
constexpr Slot Extended(Scalar type, Slot value) {
  const std::size_t spare = 64 - 8 * SizeOf(type);
  if (spare == 64) return 0;
  return IsSigned(type) ? static_cast<Slot>(static_cast<std::int64_t>(value << spare) >> spare)
                        : value << spare >> spare;
}

// The square root of a negative number is a NaN. So is the minimum or maximum with a NaN, and -0 counts as less than 0.
template <class T>
SCRIPTENGINE_ALWAYS_INLINE T ApplyMath(MathFunction function, T left, T right) {
  switch (function) {
    case MathFunction::SquareRoot: {
      [[maybe_unused]] const DoublePrecision precision;
      const volatile T operand = left;
      const volatile T root = std::sqrt(operand);
      return root;
    }
    case MathFunction::Absolute: return std::fabs(left);
    case MathFunction::Floor: return std::floor(left);
    case MathFunction::Minimum:
    case MathFunction::Maximum: break;
  }
  if (std::isunordered(left, right)) return left + right;
  const bool isLess = left < right || (left == right && std::signbit(left));
  return isLess == (function == MathFunction::Minimum) ? left : right;
}

SCRIPTENGINE_COLD inline Slot Evaluate(MathFunction function, Scalar type, Slot left, Slot right) {
  if (type == Scalar::F32) return ToSlot(ApplyMath(function, FromSlot<float>(left), FromSlot<float>(right)));
  return ToSlot(ApplyMath(function, FromSlot<double>(left), FromSlot<double>(right)));
}

// Drops the fraction. A number out of range gives the nearest that the type has, and a NaN gives 0.
inline Slot Truncated(Scalar to, double value) {
  const Slot least = Slot{1} << (8 * SizeOf(to) - 1);
  const auto bound = static_cast<double>(least);
  if (value >= bound) return least - 1;
  if (value <= -bound) return 0 - least;
  return std::isnan(value) ? 0 : ToSlot(static_cast<std::int64_t>(value));
}

// As a C++ cast. The only integers that a float goes to are I32 and I64, as by Truncated.
SCRIPTENGINE_NOINLINE inline Slot Convert(Scalar to, Scalar from, Slot value) {
  if (to == Scalar::Bool) return !IsZero(from, value);
  if (!IsFloat(to) && IsFloat(from)) {
    return Truncated(to, from == Scalar::F32 ? FromSlot<float>(value) : FromSlot<double>(value));
  }
  if (!IsFloat(to)) return Extended(to, Extended(from, value));
  return WithType(from, [&](auto zero) {
    const auto number = FromSlot<decltype(zero)>(value);
    return to == Scalar::F32 ? ToSlot(static_cast<float>(number)) : ToSlot(static_cast<double>(number));
  });
}

template <class T>
SCRIPTENGINE_ALWAYS_INLINE Slot LoadAs(const void* address) {
  T value;
  std::memcpy(&value, address, sizeof value);
  return ToSlot(value);
}

template <class T>
SCRIPTENGINE_ALWAYS_INLINE void StoreAs(void* address, Slot slot) {
  const T value = static_cast<T>(slot);
  std::memcpy(address, &value, sizeof value);
}

// The address need not be aligned. Any byte but 0 is a true bool.
inline Slot LoadScalar(Scalar type, const void* address) {
  switch (SizeOf(type)) {
    case 1:
      return type == Scalar::Bool ? LoadAs<std::uint8_t>(address) != 0 : Extended(type, LoadAs<std::uint8_t>(address));
    case 2: return Extended(type, LoadAs<std::uint16_t>(address));
    case 4: return LoadAs<std::uint32_t>(address);
    default: return LoadAs<std::uint64_t>(address);
  }
}

inline void StoreScalar(Scalar type, void* address, Slot value) {
  switch (SizeOf(type)) {
    case 1: return StoreAs<std::uint8_t>(address, value);
    case 2: return StoreAs<std::uint16_t>(address, value);
    case 4: return StoreAs<std::uint32_t>(address, value);
    default: return StoreAs<std::uint64_t>(address, value);
  }
}

}  // namespace scriptengine::detail
