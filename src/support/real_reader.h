// Reads a numeral as the nearest float or double. The result does not depend on the locale or on the host's rounding
// mode, and reading never traps.
#pragma once

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <limits>
#include <string_view>
#include <type_traits>

#include "support/config.h"
#include "support/float_modes.h"
#include "support/optional.h"
#include "support/text.h"

namespace scriptengine::detail {

enum class Radix { Decimal, Hexadecimal };

// The value is the digits of `whole` and `fraction` in a row, times 10 (for hexadecimal digits, 2) to the `exponent`.
struct Numeral {
  std::string_view whole;
  std::string_view fraction;
  std::int64_t exponent = 0;
};

inline std::string_view TakeDigits(std::string_view& text, Radix radix) {
  const auto isDigit = [radix](char character) {
    const char upper = AsciiUpper(character);
    return IsDigit(character) || (radix == Radix::Hexadecimal && upper >= 'A' && upper <= 'F');
  };
  std::size_t length = 0;
  while (length < text.size() && isDigit(text[length])) ++length;
  const std::string_view digits(text.data(), length);
  text.remove_prefix(length);
  return digits;
}

inline bool TakeLetter(std::string_view& text, char upper) {
  const bool found = !text.empty() && AsciiUpper(text[0]) == upper;
  if (found) text.remove_prefix(1);
  return found;
}

SCRIPTENGINE_COLD inline Optional<Numeral> SplitNumeral(std::string_view text, Radix radix) {
  // No text is long enough for its digits to make up for an exponent of this size.
  constexpr std::int64_t kHugeExponent = std::int64_t{1} << 56;
  Numeral numeral;
  numeral.whole = TakeDigits(text, radix);
  if (TakeLetter(text, '.')) numeral.fraction = TakeDigits(text, radix);
  if (numeral.whole.empty() && numeral.fraction.empty()) return std::nullopt;
  if (TakeLetter(text, radix == Radix::Decimal ? 'E' : 'P')) {
    const bool negative = !TakeLetter(text, '+') && TakeLetter(text, '-');
    const std::string_view digits = TakeDigits(text, Radix::Decimal);
    if (digits.empty()) return std::nullopt;
    for (const char digit : digits) numeral.exponent = std::min(numeral.exponent * 10 + (digit - '0'), kHugeExponent);
    if (negative) numeral.exponent = -numeral.exponent;
  }
  if (!text.empty()) return std::nullopt;
  numeral.exponent -= static_cast<std::int64_t>(numeral.fraction.size()) * (radix == Radix::Decimal ? 1 : 4);
  return numeral;
}

// Shifts a number that is not 0 left until its top bit is set, and gives the distance.
inline int Normalize(std::uint64_t& bits) {
#if defined(__GNUC__)
  const int distance = __builtin_clzll(bits);
#else
  int distance = 0;
  while (bits << distance >> 63 == 0) ++distance;
#endif
  bits <<= distance;
  return distance;
}

constexpr int kMostShortDecimals = 13;  // 5 to this power is below 2 to the 31st.

// Nearly every literal has few digits and few decimals. Integer division rounds those exactly, and much sooner than
// strtod. `digits` are all of them as one number, of which the last `decimals` stand after the point.
template <class T>
SCRIPTENGINE_NOINLINE T RoundShortDecimal(std::uint64_t digits, int decimals) {
  if (digits == 0) return T();

  // To divide by 10 is to divide by 5 and to lower the power of 2. Two divisions give 64 bits of the quotient.
  std::uint64_t divisor = 1;
  for (int decimal = 0; decimal < decimals; ++decimal) divisor *= 5;
  int power = -decimals - Normalize(digits);
  std::uint64_t quotient = digits / divisor;
  const int missing = Normalize(quotient);
  const std::uint64_t rest = digits % divisor << missing;
  quotient |= rest / divisor;
  power += 63 - missing;

  constexpr int kPrecision = std::numeric_limits<T>::digits;
  constexpr std::uint64_t kHalf = std::uint64_t{1} << 63;
  std::uint64_t significand = quotient >> (64 - kPrecision);
  const std::uint64_t dropped = quotient << kPrecision | (rest % divisor != 0 ? 1 : 0);
  if (dropped > kHalf || (dropped == kHalf && significand % 2 == 1)) ++significand;

  // The significand's leading bit, and a carry out of it, add themselves to the exponent field.
  const auto field = static_cast<std::uint64_t>(power + std::numeric_limits<T>::max_exponent - 2);
  using Bits = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
  const auto bits = static_cast<Bits>((field << (kPrecision - 1)) + significand);
  T real;
  std::memcpy(&real, &bits, sizeof real);
  return real;
}

// The C library does the rest. It gets a numeral without a point, which is all that a locale could change.
template <class T>
SCRIPTENGINE_COLD T RoundAnyNumeral(const Numeral& numeral, Radix radix) {
  // No tie between two doubles has more digits, so of the later ones it only matters whether they are all 0.
  constexpr std::size_t kMostDigits = 800;
  constexpr std::int64_t kLargestExponent = 9999;
  const std::int64_t digitWeight = radix == Radix::Decimal ? 1 : 4;
  char text[kMostDigits + 16] = {'0', radix == Radix::Decimal ? '0' : 'x', '0'};
  char* const first = text + 3;
  char* end = first;
  std::int64_t exponent = numeral.exponent;
  for (const std::string_view part : {numeral.whole, numeral.fraction}) {
    for (const char digit : part) {
      if (end == first + kMostDigits) {
        exponent += digitWeight;
        if (digit != '0') end[-1] = '1';
      } else if (end != first || digit != '0') {
        *end++ = digit;
      }
    }
  }
  *end++ = radix == Radix::Decimal ? 'e' : 'p';
  std::to_chars(end, text + sizeof text - 1, std::clamp(exponent, -kLargestExponent, kLargestExponent));

  const int hostError = errno;
  const DefaultFloatModes modes;
  // The volatile keeps the result from waiting in an x87 register until the host's modes are back.
  const volatile T real =
      std::is_same_v<T, float> ? std::strtof(text, nullptr) : static_cast<T>(std::strtod(text, nullptr));
  errno = hostError;
  return real;
}

// The whole text is digits with an optional point and exponent, and has no sign and no "0x". Any other text gives
// nothing. A number too large for T gives infinity, and one too small gives 0.
template <class T>
Optional<T> ReadReal(std::string_view text, Radix radix = Radix::Decimal) {
  const Optional<Numeral> numeral = SplitNumeral(text, radix);
  if (!numeral) return std::nullopt;
  const bool isShort = radix == Radix::Decimal && numeral->whole.size() + numeral->fraction.size() <= 19 &&
                       numeral->exponent <= 0 && numeral->exponent >= -kMostShortDecimals;
  if (!isShort) return RoundAnyNumeral<T>(*numeral, radix);
  std::uint64_t digits = 0;
  for (const std::string_view part : {numeral->whole, numeral->fraction}) {
    for (const char digit : part) digits = digits * 10 + static_cast<std::uint64_t>(digit - '0');
  }
  return RoundShortDecimal<T>(digits, static_cast<int>(-numeral->exponent));
}

}  // namespace scriptengine::detail
