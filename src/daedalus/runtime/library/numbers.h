// The library's functions of numbers that are no instruction of the IR, and a module's random numbers.
#pragma once

#include <cmath>
#include <cstdint>

#include "daedalus/runtime/state.h"
#include "daedalus/symbols/library.h"

namespace scriptengine::detail::daedalus {

template <class T>
T Remainder(T left, T right) {
  return std::fmod(left, right);
}

// Halves go away from zero. MinGW's std::round also takes up the number just below a half.
template <class T>
T Rounded(T number) {
  T whole = 0;
  const T fraction = std::modf(number, &whole);
  return std::isgreaterequal(std::fabs(fraction), T{0.5}) ? whole + std::copysign(T{1}, number) : whole;
}

// `second` matters only to those that take two.
template <class T>
T ComputeReal(LibraryId function, T first, T second) {
  switch (function) {
    case LibraryId::Round: return Rounded(first);
    case LibraryId::Pow: return std::pow(first, second);
    case LibraryId::Exp: return std::exp(first);
    case LibraryId::Log: return std::log(first);
    case LibraryId::Sin: return std::sin(first);
    case LibraryId::Cos: return std::cos(first);
    case LibraryId::Tan: return std::tan(first);
    default: return std::atan2(first, second);
  }
}

// The generator is SplitMix64, by Steele, Lea and Flood. Its whole state is one number, and any seed is a good one.
inline std::uint64_t NextRandom(State& state) {
  std::uint64_t bits = state.random += 0x9E3779B97F4A7C15;
  bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9;
  bits = (bits ^ bits >> 27) * 0x94D049BB133111EB;
  return bits ^ bits >> 31;
}

// It draws again while the number lies past the range, so all results are equally likely.
inline std::int64_t RandomBetween(State& state, std::int64_t low, std::int64_t high) {
  if (low > high) {
    state.runtime.Fail(Join("Random(", low, ", ", high, "): the low end lies above the high one"));
    return 0;
  }
  const std::uint64_t span = ToSlot(high) - ToSlot(low);
  std::uint64_t mask = span;
  for (int shift = 1; shift < 64; shift *= 2) mask |= mask >> shift;
  for (;;) {
    if (const std::uint64_t offset = NextRandom(state) & mask; offset <= span)
      return FromSlot<std::int64_t>(ToSlot(low) + offset);
  }
}

inline float RandomFraction(State& state) {
  return static_cast<float>(static_cast<std::int32_t>(NextRandom(state) >> 40)) * 0x1p-24F;
}

}  // namespace scriptengine::detail::daedalus
