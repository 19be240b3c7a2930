// Decides whether a run of characters is a number, and reads it without the locale.
#pragma once

#include <charconv>
#include <cmath>
#include <cstdint>
#include <string_view>
#include <system_error>

#include "binding/scalar.h"
#include "support/optional.h"
#include "support/ranges.h"
#include "support/real_reader.h"
#include "support/text.h"
#include "values/value.h"

namespace scriptengine::detail::sequence {

struct Literal {
  enum class Form : std::uint8_t { NotANumber, Plain, SuffixedBinary, OutOfRange };

  Form form = Form::NotANumber;
  Value value = {};  // Its hostType is U64 if nothing else can hold it, F32 after an `f`, and otherwise 0.
};

SCRIPTENGINE_COLD inline Literal ReadInteger(std::string_view digits, int base, bool negative, Literal::Form form) {
  std::uint64_t magnitude = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), magnitude, base);
  if (end != digits.data() + digits.size() || digits.empty()) return {};
  if (error != std::errc() || (negative && magnitude > Slot{1} << 63)) return {Literal::Form::OutOfRange};
  Value value = Value::Integer(static_cast<std::int64_t>(negative ? 0 - magnitude : magnitude));
  if (!negative && value.integer < 0) value.hostType = static_cast<std::uint32_t>(Scalar::U64);
  return {form, value};
}

template <class T>
SCRIPTENGINE_COLD Literal ReadFraction(std::string_view digits, bool negative) {
  const Optional<T> real = ReadReal<T>(digits);
  if (!real) return {};
  if (std::isinf(*real)) return {Literal::Form::OutOfRange};
  Value value = Value::Real(negative ? -*real : *real);
  if (sizeof(T) == 4) value.hostType = static_cast<std::uint32_t>(Scalar::F32);
  return {Literal::Form::Plain, value};
}

// With `asFloat`, a fraction is rounded straight to a float, as it is after an `f`.
SCRIPTENGINE_COLD inline Literal ReadAnyLiteral(std::string_view text, bool asFloat) {
  const bool negative = text[0] == '-';
  if (negative || text[0] == '+') text.remove_prefix(1);
  if (text.empty() || (!IsDigit(text[0]) && text[0] != '.')) return {};
  if (AllOf(text, IsDigit)) return ReadInteger(text, 10, negative, Literal::Form::Plain);
  const char mark = text.size() > 2 && text[0] == '0' ? AsciiUpper(text[1]) : '\0';
  if (mark == 'B') return ReadInteger(text.substr(2), 2, negative, Literal::Form::Plain);
  if (mark == 'X') {
    const bool binary = text.size() > 3 && text.back() == 'b' && text.find_first_not_of("01", 2) == text.size() - 1;
    return binary ? ReadInteger(text.substr(2, text.size() - 3), 2, negative, Literal::Form::SuffixedBinary)
                  : ReadInteger(text.substr(2), 16, negative, Literal::Form::Plain);
  }
  if (AsciiUpper(text.back()) == 'F' && text.find_first_of(".eE") != text.npos) {
    return ReadFraction<float>(text.substr(0, text.size() - 1), negative);
  }
  return asFloat ? ReadFraction<float>(text, negative) : ReadFraction<double>(text, negative);
}

// Names and short numbers without a sign, which most words are, are decided in one pass.
SCRIPTENGINE_ALWAYS_INLINE Literal ReadLiteral(std::string_view text) {
  if (static_cast<unsigned char>(text[0]) > '9') return {};
  if (text.size() > kMostShortDecimals || !IsDigit(text[0])) return ReadAnyLiteral(text, false);
  std::uint64_t digits = 0;
  std::size_t point = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (IsDigit(text[at])) {
      digits = digits * 10 + static_cast<std::uint64_t>(text[at] - '0');
    } else if (text[at] == '.' && point == 0) {
      point = at;
    } else {
      return ReadAnyLiteral(text, false);
    }
  }
  if (point == 0) return {Literal::Form::Plain, Value::Integer(static_cast<std::int64_t>(digits))};
  const auto decimals = static_cast<int>(text.size() - point - 1);
  return {Literal::Form::Plain, Value::Real(RoundShortDecimal<double>(digits, decimals))};
}

inline bool IsLiteral(std::string_view text) {
  return static_cast<unsigned char>(text[0]) <= '9' && ReadAnyLiteral(text, false).form != Literal::Form::NotANumber;
}

// Whether rounding this double to a float could differ from rounding the digits that it was read from.
inline bool MayRoundTwice(double real) {
  return (ToSlot(real) & 0x1FFFFFFF) == 0x10000000 || (real != 0 && real > -0x1p-126 && real < 0x1p-126);
}

}  // namespace scriptengine::detail::sequence
