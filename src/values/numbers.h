// Numbers as text, and their exact order. Nothing here reads the locale.
#pragma once

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <string_view>
#include <system_error>

#include "support/text.h"
#include "values/table.h"
#include "values/value.h"

namespace scriptengine::detail {

inline double RealOf(const Value& number) {
  return number.tag == Tag::Real ? number.real : static_cast<double>(number.integer);
}

// Truncates and clamps; NaN gives 0.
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

// Exact, even where an integer has no double.
inline Ordering CompareNumbers(const Value& left, const Value& right) {
  if (left.tag == Tag::Real && right.tag == Tag::Real) return OrderingOf(left.real, right.real);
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

// A number as "%.14g" would print it.
class NumberText {
 public:
  explicit NumberText(const Value& number) {
    const char* end = std::to_chars(chars_, chars_ + sizeof chars_, RealOf(number), std::chars_format::general, 14).ptr;
    length_ = static_cast<std::size_t>(end - chars_);
  }
  std::string_view View() const { return {chars_, length_}; }

 private:
  char chars_[32];
  std::size_t length_;
};

// For a well-formed numeral that no double can hold: whether it is too large rather than too small.
inline bool NumeralOverflows(std::string_view numeral, bool hex) {
  const std::size_t mark = std::min(numeral.find_first_of(hex ? "pP" : "eE"), numeral.size());
  const std::string_view digits = numeral.substr(0, mark);
  const auto point = static_cast<double>(std::min(digits.find('.'), mark));
  const double magnitude = (point - static_cast<double>(digits.find_first_not_of("0."))) * (hex ? 4 : 1);
  double exponent = 0;
  for (const char character : numeral.substr(mark)) {
    if (IsDigit(character)) exponent = exponent * 10 + (character - '0');
  }
  return magnitude + (numeral.find('-') == std::string_view::npos ? exponent : -exponent) > 0;
}

// Reads what strtod would, with blanks around it and up to the first zero byte. A decimal integer stays exact.
inline std::optional<Value> NumberFromText(std::string_view text) {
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
  if (hex && (AsciiUpper(text[0]) == 'I' || AsciiUpper(text[0]) == 'N')) return std::nullopt;

  std::int64_t whole = 0;
  const auto integer = std::from_chars(text.data() - (negative && !hex ? 1 : 0), end, whole);
  if (!hex && integer.ptr == end && integer.ec == std::errc() && whole != 0) return Value::Integer(whole);

  double real = 0;
  const auto read = std::from_chars(text.data(), end, real, hex ? std::chars_format::hex : std::chars_format::general);
  if (read.ptr != end) return std::nullopt;
  if (read.ec != std::errc()) real = NumeralOverflows(text, hex) ? std::numeric_limits<double>::infinity() : 0;
  return Value::Real(negative ? -real : real);
}

// A number, or a string read as one.
inline std::optional<Value> CoerceToNumber(const Value& value) {
  if (value.IsNumber()) return value;
  return value.tag == Tag::String ? NumberFromText(AsString(value)->View()) : std::nullopt;
}

}  // namespace scriptengine::detail
