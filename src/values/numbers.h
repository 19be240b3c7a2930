// Numbers as text, and their exact order. Nothing here reads the locale.
#pragma once

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <string_view>
#include <system_error>

#include "support/config.h"
#include "support/optional.h"
#include "support/real_reader.h"
#include "support/text.h"
#include "values/table.h"
#include "values/value.h"

namespace scriptengine::detail {

inline double RealOf(const Value& number) {
  if (number.tag == Tag::Real) return number.real;
  return number.IsLargeUnsigned() ? static_cast<double>(number.bits) : static_cast<double>(number.integer);
}

// Whether IntegerOf loses no more than a fraction.
inline bool HasIntegerPart(const Value& number) {
  return number.tag == Tag::Integer || (number.real >= -kTwoToThe63 && number.real < kTwoToThe63);
}

// Truncates and clamps; NaN gives 0. An unsigned integer gives its bits.
inline std::int64_t IntegerOf(const Value& number) {
  if (number.tag == Tag::Integer) return number.integer;
  if (number.real >= kTwoToThe63) return INT64_MAX;
  if (number.real <= -kTwoToThe63) return INT64_MIN;
  return std::isnan(number.real) ? 0 : static_cast<std::int64_t>(number.real);
}

enum class Ordering { Less, Equal, Greater, Unordered };

template <class T>
Ordering OrderingOf(T left, T right) {
  if (left == right) return Ordering::Equal;
  return left < right ? Ordering::Less : left > right ? Ordering::Greater : Ordering::Unordered;
}

SCRIPTENGINE_COLD inline Ordering CompareWithLargeUnsigned(const Value& left, const Value& right) {
  const Ordering rounded = OrderingOf(RealOf(left), RealOf(right));
  if (rounded != Ordering::Equal) return rounded;
  // Both are whole, and from just under 2 to the 63rd up to 2 to the 64th.
  const auto isBeyond = [](const Value& number) { return number.tag == Tag::Real && number.real >= 2 * kTwoToThe63; };
  if (isBeyond(left) || isBeyond(right)) return isBeyond(left) ? Ordering::Greater : Ordering::Less;
  const auto bitsOf = [](const Value& number) {
    return number.tag == Tag::Real ? static_cast<std::uint64_t>(number.real) : number.bits;
  };
  return OrderingOf(bitsOf(left), bitsOf(right));
}

// Exact, even where an integer has no double.
inline Ordering CompareNumbers(const Value& left, const Value& right) {
  if (left.tag == Tag::Real && right.tag == Tag::Real) return OrderingOf(left.real, right.real);
  if (left.IsLargeUnsigned() || right.IsLargeUnsigned()) return CompareWithLargeUnsigned(left, right);
  const Ordering whole = OrderingOf(IntegerOf(left), IntegerOf(right));
  if (left.tag == right.tag) return whole;
  const bool realIsLeft = left.tag == Tag::Real;
  const double real = realIsLeft ? left.real : right.real;
  if (std::isnan(real)) return Ordering::Unordered;
  if (whole != Ordering::Equal) return whole;
  // What truncating or clamping took away decides.
  const double rest = real >= kTwoToThe63 ? 1 : real < -kTwoToThe63 ? -1 : real - std::trunc(real);
  return realIsLeft ? OrderingOf(rest, 0.0) : OrderingOf(0.0, rest);
}

// An integer with every digit, and any other number as "%.14g" would print it.
class NumberText {
 public:
  explicit NumberText(const Value& number) {
    char* const limit = chars_ + sizeof chars_;
    const char* end = number.tag == Tag::Real
                          ? std::to_chars(chars_, limit, number.real, std::chars_format::general, 14).ptr
                      : number.IsLargeUnsigned() ? std::to_chars(chars_, limit, number.bits).ptr
                                                 : std::to_chars(chars_, limit, number.integer).ptr;
    length_ = static_cast<std::size_t>(end - chars_);
  }
  std::string_view View() const { return {chars_, length_}; }

 private:
  char chars_[32];
  std::size_t length_;
};

// The words that NumberText gives for what has no digits, and C's other spellings of them.
inline Optional<double> RealFromWord(std::string_view word) {
  if (EqualIgnoringCase(word, "inf") || EqualIgnoringCase(word, "infinity")) {
    return std::numeric_limits<double>::infinity();
  }
  constexpr std::string_view kPayload = "0123456789_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
  if (word.size() > 4 && word[3] == '(' && word.back() == ')' &&
      word.find_first_not_of(kPayload, 4) == word.size() - 1) {
    word = word.substr(0, 3);
  }
  return EqualIgnoringCase(word, "nan") ? Optional(std::numeric_limits<double>::quiet_NaN()) : std::nullopt;
}

// Reads what strtod would, with blanks around it and up to the first zero byte. A decimal integer stays exact.
inline Optional<Value> NumberFromText(std::string_view text) {
  constexpr std::string_view kBlanks = " \t\n\v\f\r";
  text = text.substr(0, text.find('\0'));
  text.remove_prefix(std::min(text.find_first_not_of(kBlanks), text.size()));
  text = text.substr(0, text.find_last_not_of(kBlanks) + 1);
  if (text.empty()) return std::nullopt;
  const char* end = text.data() + text.size();

  const bool negative = text[0] == '-';
  if (negative || text[0] == '+') text.remove_prefix(1);
  const bool hex = StartsWith(text, "0x") || StartsWith(text, "0X");
  if (hex) text.remove_prefix(2);
  if (text.empty() || text[0] == '-') return std::nullopt;

  std::uint64_t magnitude = 0;
  const auto integer = std::from_chars(text.data(), end, magnitude);
  const bool isInteger = !hex && integer.ptr == end && integer.ec == std::errc() && magnitude != 0;
  if (isInteger && (!negative || magnitude <= std::uint64_t{1} << 63)) {
    Value whole = Value::Integer(static_cast<std::int64_t>(negative ? 0 - magnitude : magnitude));
    if (!negative && whole.integer < 0) whole.hostType = Value::kUnsigned64;
    return whole;
  }

  Optional<double> real = ReadReal<double>(text, hex ? Radix::Hexadecimal : Radix::Decimal);
  if (!real && !hex) real = RealFromWord(text);
  if (!real) return std::nullopt;
  return Value::Real(negative ? -*real : *real);
}

// A number, or a string read as one.
inline Optional<Value> CoerceToNumber(const Value& value) {
  if (value.IsNumber()) return value;
  return value.tag == Tag::String ? NumberFromText(AsString(value)->View()) : std::nullopt;
}

}  // namespace scriptengine::detail
