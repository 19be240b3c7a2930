// Makes an Offer of what is given to FailOn: a function of one parameter that gives nothing but success or failure.
#pragma once

#include <type_traits>
#include <utility>

#include "binding/offer.h"

namespace scriptengine::detail {

template <class R>
constexpr bool kIsVerdict = std::is_void_v<R> || std::is_same_v<R, Result<>>;

template <class P>
inline constexpr bool kIsCheckPrototype = false;
template <Convention kConvention, class R, class A>
inline constexpr bool kIsCheckPrototype<Prototype<kConvention, false, R, A>> = kIsVerdict<R>;

template <class Check>
constexpr bool IsCheck() {
  using Code = std::remove_pointer_t<std::decay_t<Check>>;
  if constexpr (std::is_function_v<Code>) {
    return kIsCheckPrototype<PrototypeFor<Code>>;
  } else if constexpr (std::is_void_v<typename CallOperator<Bare<Check>>::Call> || kIsHandle<Bare<Check>>) {
    return false;
  } else {
    return kIsCheckPrototype<typename CallOperator<Bare<Check>>::Call::Free>;
  }
}

// Gives `take` the Offer for a check that names the type of its parameter.
template <Convention kConvention, class Check, class Take>
Result<> WithCheck(Check&& check, const Take& take) {
  if constexpr (IsCheck<Check>()) {
    return WithOffer<kConvention>(std::forward<Check>(check), take);
  } else {
    static_assert(kNever<Check>,
                  "ScriptEngine: a check takes the result as its one parameter, which is not auto, and returns a "
                  "Result<>: [](int code) -> Result<> { ... }.");
    return {};
  }
}

template <class T, class Check>
constexpr bool IsCheckOf() {
  if constexpr (!std::is_void_v<T>) {
    if constexpr (std::is_invocable_v<Check&, T>) return kIsVerdict<std::invoke_result_t<Check&, T>>;
  }
  return false;
}

// The same for anything that can be called with a T. The offer's parameter is exactly a T.
template <class T, class Check, class Take>
Result<> WithCheckOf(Check&& check, const Take& take) {
  using Stored = std::decay_t<Check>;
  if constexpr (IsCheckOf<T, Stored>()) {
    if constexpr (std::is_pointer_v<Bare<Check>> || kIsCallback<Stored>) {
      if (!check) return take(Offer());
    }
    return take(OfferFunctionObject(
        [stored = Stored(std::forward<Check>(check))](T result) mutable { return stored(std::forward<T>(result)); }));
  } else {
    static_assert(kNever<Check>,
                  "ScriptEngine: the check of FailOn<T> takes a T and returns a Result<>: "
                  "FailOn<int>([](int code) -> Result<> { ... }).");
    return {};
  }
}

}  // namespace scriptengine::detail
