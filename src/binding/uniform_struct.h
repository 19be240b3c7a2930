// Finds out whether a struct is made of numbers of one type, as a vector or a colour is, by trying to initialise it
// with braces from values that convert to that type alone.
#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include "binding/scalar.h"

namespace scriptengine::detail {

template <class T>
constexpr bool IsNumberOf(Scalar type) {
  if constexpr (kIsNumber<T> && sizeof(T) <= sizeof(Slot)) {
    return type == Scalar::Void || ScalarOf<T>() == type;
  } else {
    return false;
  }
}

// With Void it converts to any number. Declared only.
template <Scalar kType, std::size_t = 0>
struct NumberProbe {
  template <class T, class = std::enable_if_t<kIsNumber<T>>, class = std::enable_if_t<IsNumberOf<T>(kType)>>
  operator T() const;
};

#if defined(__GNUC__)
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"
#pragma GCC diagnostic ignored "-Wmissing-braces"
#endif
template <class T, class... Probes>
auto TakesFields(int) -> decltype(void(T{std::declval<Probes>()...}), std::true_type());
#if defined(__GNUC__)
#pragma GCC diagnostic pop
#endif
template <class T, class...>
std::false_type TakesFields(long);

// Bit-fields would leave room for more values than there are numbers in the struct's size.
template <class T, Scalar kType, std::size_t... kIndex>
constexpr bool IsFilledBy(std::index_sequence<kIndex...>) {
  return decltype(TakesFields<T, NumberProbe<kType, kIndex * 0>...>(0))::value &&
         !decltype(TakesFields<T, NumberProbe<kType, kIndex * 0>..., NumberProbe<Scalar::Void>>(0))::value;
}

// Void unless T, which is complete and trivially copyable, is such a struct.
template <class T, Scalar kType = Scalar::F64>
constexpr Scalar UniformFields() {
  constexpr std::size_t kMostFields = 256;  // The host's compiler pays for each.
  if constexpr (kType != Scalar::Void && std::is_aggregate_v<T> && !std::is_union_v<T>) {
    if constexpr (!decltype(TakesFields<T, NumberProbe<kType>>(0))::value) {
      return UniformFields<T, static_cast<Scalar>(static_cast<int>(kType) - 1)>();
    } else if constexpr (sizeof(T) / SizeOf(kType) <= kMostFields) {
      if (IsFilledBy<T, kType>(std::make_index_sequence<sizeof(T) / SizeOf(kType)>())) return kType;
    }
  }
  return Scalar::Void;
}

}  // namespace scriptengine::detail
