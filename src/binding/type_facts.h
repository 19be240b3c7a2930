// What the host's compiler finds out about a type that is given to RegisterType or RegisterValue.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "binding/describe.h"

namespace scriptengine::detail {

#if defined(__GXX_RTTI) || defined(_CPPRTTI)
constexpr bool kHasRtti = true;
#else
constexpr bool kHasRtti = false;
#endif

enum class FunctionKind : std::uint8_t { Method, Getter, Setter, Operator };

struct TypeFacts {
  bool isClass = false;  // Scripts refer to its objects, and do not copy them.
  bool isPolymorphic = false;
  bool knowsDynamicType = false;  // It is polymorphic, and the host has RTTI.
  std::size_t leastFields = 0;    // A value type has at least this many, where an array counts for each element.
};

// Declared only.
template <std::size_t>
struct AnyProbe {
  template <class T>
  operator T() const;
};

// How many values an aggregate takes in braces. It tells a field that is not registered from padding.
template <class T, std::size_t... kIndex>
constexpr std::size_t CountFields() {
  constexpr std::size_t kCount = sizeof...(kIndex);
  constexpr std::size_t kMostFields = 32;  // The host's compiler pays for each.
  if constexpr (kCount < kMostFields && decltype(TakesFields<T, AnyProbe<kIndex>..., AnyProbe<kCount>>(0))::value) {
    return CountFields<T, kIndex..., kCount>();
  } else {
    return kCount;
  }
}

template <class T>
constexpr TypeFacts FactsOfValue() {
  TypeFacts facts;
  if constexpr (kIsValueType<T>) {
    if constexpr (std::is_aggregate_v<T>) facts.leastFields = CountFields<T>();
  }
  return facts;
}

template <class T>
constexpr TypeFacts FactsOfClass() {
  if constexpr (kCompleteSize<T> != 0) {
    return {true, std::is_polymorphic_v<T>, std::is_polymorphic_v<T> && kHasRtti};
  } else {
    return {true};
  }
}

}  // namespace scriptengine::detail
