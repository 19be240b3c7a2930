// Moves C++ values into and out of slots, and makes the thunk of each signature. The C++ compiler makes the call
// itself, so a thunk is right on every platform.
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "binding/describe.h"
#include "binding/placement.h"
#include "values/object.h"
#include "values/root.h"

namespace scriptengine::detail {

void FailCall(Runtime& runtime, Failure failure);
void PauseCall(Runtime& runtime);
void FailDestroyedCall(Runtime& runtime);
// If the address lies in those bytes, gives its place in a copy of them that Runtime::fresh holds.
Slot RescueAddress(Runtime& runtime, Slot address, std::string_view dying);
Slot ReturnText(Runtime& runtime, std::string_view text);
// Where the caller wants a struct that is the result, or `otherwise` if it is to go to the heap.
void* TakeResultPlace(Runtime& runtime, void* otherwise = nullptr);
Slot CopyToHeap(Runtime& runtime, const void* object, const Type& type);
const void* ReturnedObject(Slot slot);
Slot ReturnContainer(Runtime& runtime, void* moved, const Container& container);
void* ReturnedContainer(Slot slot);
// A counted reference to the TypedFunction in a slot, and its Callee.
Handle HoldFunction(Slot slot, const Callee*& callee);
// Only for a handle that has an Owner.
Runtime& RuntimeOf(const Handle& handle);
std::shared_ptr<const std::string> ShareText(Runtime& runtime, std::string_view text);
void FailCallerOfHost(const Handle& callback, Failure failure);

// A Result with its own copy of the engine's text. The engine shares the newest such copy, so that text which is taken
// out of a temporary Result is good until the engine is next used.
template <class T>
Result<T> OwningResult(Runtime& runtime, T text) {
  static_assert(kPointsToText<T>);
  if constexpr (std::is_pointer_v<T>) {
    if (!text) return text;
  }
  std::shared_ptr<const std::string> copy = ShareText(runtime, text);
  Result<T> result = T();
  if constexpr (std::is_pointer_v<T>) {
    *result = copy->c_str();
  } else {
    *result = *copy;
  }
  Access::TextOf(result) = std::move(copy);
  return result;
}

template <class T>
constexpr std::size_t kSlotCount = kIsString<Plain<T>> ? 2 : 1;

template <class... A>
constexpr std::size_t FirstSlot(std::size_t parameter) {
  constexpr std::size_t kCounts[] = {kSlotCount<A>..., 0};
  std::size_t first = 0;
  for (std::size_t earlier = 0; earlier < parameter; ++earlier) first += kCounts[earlier];
  return first;
}

inline std::string_view TextIn(const Slot* slots) {
  const char* characters = FromSlot<const char*>(slots[0]);
  const auto length = FromSlot<std::size_t>(slots[1]);
  if (!characters) return "";
  return length == kUnknownLength ? std::string_view(characters) : std::string_view(characters, length);
}

// A std::function has no way to return a failure, so the script that called the host fails in its place.
template <class R, class... A>
std::function<R(A...)> AsStdFunction(Function<typename Outcome<R>::Value(A...)> function, R (*)(A...)) {
  return [function = std::move(function)](A... arguments) -> R {
    if constexpr (Outcome<R>::kIsResult) {
      return function(std::forward<A>(arguments)...);
    } else {
      // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): the call may destroy this std::function.
      const auto held = function;
      Result<R> result = held(std::forward<A>(arguments)...);
      if (!result) FailCallerOfHost(Access::HandleOf(held), result.Propagate());
      if constexpr (std::is_same_v<R, const char*>) {
        return result ? *result : "";
      } else if constexpr (!std::is_void_v<R>) {
        return std::move(*result);
      }
    }
  };
}

template <class R, class... A>
Function<typename Outcome<R>::Value(A...)> FunctionIn(Slot slot, R (*)(A...)) {
  const Callee* callee = nullptr;
  Handle handle = HoldFunction(slot, callee);
  return Access::Make<Function<typename Outcome<R>::Value(A...)>>(std::move(handle), callee);
}

template <class T>
T ReadArgument(const Slot* slots) {
  if constexpr (std::is_reference_v<T>) {
    return *FromSlot<std::remove_reference_t<T>*>(*slots);
  } else if constexpr (kIsScalar<T>) {
    return FromSlot<T>(*slots);
  } else if constexpr (kIsString<T>) {
    return T(TextIn(slots));
  } else if constexpr (kIsCallback<T>) {
    using Code = typename CallbackOf<T>::Code;
    if (FromSlot<void*>(*slots) == nullptr) return T();
    if constexpr (std::is_same_v<T, std::function<Code>>) {
      return AsStdFunction(FunctionIn(*slots, static_cast<Code*>(nullptr)), static_cast<Code*>(nullptr));
    } else {
      return FunctionIn(*slots, static_cast<Code*>(nullptr));
    }
  } else if constexpr (kIsContainer<T>) {
    return *FromSlot<const T*>(*slots);
  } else {
    alignas(T) unsigned char copy[sizeof(T)];  // Scripts' bytes need not be aligned for a T.
    std::memcpy(copy, FromSlot<const void*>(*slots), sizeof(T));
    return std::move(*reinterpret_cast<T*>(copy));
  }
}

template <class T, class Given>
void WriteArgument(Slot*& next, Given& value) {
  if constexpr (kIsString<T>) {
    *next++ = ToSlot(value.data());
    *next++ = value.size();
  } else if constexpr (kIsScalar<T> && !std::is_reference_v<T>) {
    *next++ = ToSlot<T>(value);
  } else {
    static_assert(!kIsCallback<T>, "ScriptEngine: a callback cannot itself take a callback");
    *next++ = ToSlot(std::addressof(value));
  }
}

// A struct goes to `place`, or without one to the heap.
template <class T, class Given>
Slot WriteResult(const Callee& callee, Given&& value, [[maybe_unused]] void* place = nullptr) {
  if constexpr (Outcome<Bare<Given>>::kIsResult) {
    if (!value) {
      FailCall(*callee.runtime, value.Propagate());
    } else if constexpr (!std::is_void_v<T>) {
      return WriteResult<T>(callee, *value, place);
    }
    return 0;
  } else if constexpr (std::is_reference_v<T>) {
    return ToSlot(std::addressof(value));
  } else if constexpr (kIsScalar<T>) {
    return ToSlot<T>(value);
  } else if constexpr (kIsString<T>) {
    return ReturnText(*callee.runtime, value);
  } else if constexpr (std::is_same_v<T, Pause>) {
    if (value) PauseCall(*callee.runtime);
    return 0;
  } else if constexpr (kIsContainer<T>) {
    T own = std::forward<Given>(value);
    return ReturnContainer(*callee.runtime, &own, *TypeOf<T>()->container);
  } else {
    if (place) return ToSlot(std::memcpy(place, std::addressof(value), sizeof(T)));
    return CopyToHeap(*callee.runtime, std::addressof(value), *TypeOf<T>());
  }
}

template <class T>
T ReadResult(Slot slot) {
  if constexpr (kIsString<T>) {
    return T(FromSlot<const String*>(slot)->View());
  } else if constexpr (kIsScalar<T>) {
    return FromSlot<T>(slot);
  } else if constexpr (kIsContainer<T>) {
    return std::move(*static_cast<T*>(ReturnedContainer(slot)));
  } else {
    const Slot address = ToSlot(ReturnedObject(slot));
    return ReadArgument<T>(&address);
  }
}

// Whether the thunk makes the object that a parameter of this type refers to, so that it dies with the call.
template <class T>
constexpr bool kIsTemporary = std::is_reference_v<T> && (std::is_same_v<Plain<T>, std::string> ||
                                                         kIsScalar<Plain<T>>)&&!std::is_reference_v<Plain<T>>;

template <class Parameter, class Argument>
Slot Rescued([[maybe_unused]] const Callee& callee, Slot address, [[maybe_unused]] const Argument& argument) {
  if constexpr (!kIsTemporary<Parameter>) {
    return address;
  } else if constexpr (std::is_same_v<Argument, std::string>) {
    return RescueAddress(*callee.runtime, address, argument);
  } else {
    // NOLINTNEXTLINE(bugprone-sizeof-expression): the argument may well be a pointer.
    return RescueAddress(*callee.runtime, address, {reinterpret_cast<const char*>(&argument), sizeof argument});
  }
}

// Compilers store a struct straight from its registers only if it is assigned. A memcpy goes by way of the stack.
template <class T>
constexpr bool IsAssignedInPlace() {
  if constexpr (std::is_class_v<T> && !Outcome<T>::kIsResult && kIsValueType<T>) {
    return std::is_trivially_move_assignable_v<T> && alignof(T) <= alignof(Slot);
  } else {
    return false;
  }
}

template <class P, bool kBound, class Indices = void>
struct ThunkOf;

template <Convention kConvention, bool kVariadic, class R, class... A, bool kBound>
struct ThunkOf<Prototype<kConvention, kVariadic, R, A...>, kBound>
    : ThunkOf<Prototype<kConvention, kVariadic, R, A...>, kBound, std::index_sequence_for<A...>> {};

template <Convention kConvention, bool kVariadic, class R, class... A, bool kBound, std::size_t... kIndex>
struct ThunkOf<Prototype<kConvention, kVariadic, R, A...>, kBound, std::index_sequence<kIndex...>> {
  using P = Prototype<kConvention, kVariadic, R, A...>;

  static constexpr bool kMayPointIntoArgument =
      (std::is_pointer_v<typename P::Returned> || std::is_reference_v<typename P::Returned>)&&(... || kIsTemporary<A>);

  // The result is written before the arguments die, since it may refer to one.
  template <class... Closure>
  static Slot Invoke(const Callee& callee, [[maybe_unused]] const Slot* slots, Closure... closure) {
    const auto code = reinterpret_cast<typename PointerTo<kConvention, R, Closure..., A...>::Code>(callee.address);
    if constexpr (std::is_void_v<R>) {
      code(closure...,
           ReadArgument<Plain<A>>(slots + std::integral_constant<std::size_t, FirstSlot<A...>(kIndex)>())...);
      return 0;
    } else if constexpr (kMayPointIntoArgument) {
      const auto call = [&](auto&&... arguments) {
        Slot address = WriteResult<typename P::Returned>(
            callee, code(closure..., std::forward<decltype(arguments)>(arguments)...));
        ((address = Rescued<A>(callee, address, arguments)), ...);
        return address;
      };
      return call(ReadArgument<Plain<A>>(slots + std::integral_constant<std::size_t, FirstSlot<A...>(kIndex)>())...);
    } else if constexpr (IsAssignedInPlace<R>()) {
      alignas(R) unsigned char own[sizeof(R)];
      void* const place = TakeResultPlace(*callee.runtime, own);
      *static_cast<R*>(place) =
          code(closure...,
               ReadArgument<Plain<A>>(slots + std::integral_constant<std::size_t, FirstSlot<A...>(kIndex)>())...);
      return place != own ? ToSlot(place) : CopyToHeap(*callee.runtime, own, *TypeOf<R>());
    } else {
      void* place = nullptr;
      if constexpr (kIsValueType<std::remove_cv_t<typename P::Returned>>) place = TakeResultPlace(*callee.runtime);
      return WriteResult<typename P::Returned>(
          callee,
          code(closure...,
               ReadArgument<Plain<A>>(slots + std::integral_constant<std::size_t, FirstSlot<A...>(kIndex)>())...),
          place);
    }
  }

  static Slot Call(const Callee& callee, const Slot* slots) {
    if constexpr (kBound) {
      if (SCRIPTENGINE_UNLIKELY(!callee.address)) {
        FailDestroyedCall(*callee.runtime);
        return 0;
      }
      return Invoke(callee, slots, callee.closure);
    } else {
      return Invoke(callee, slots);
    }
  }

  // Everything but the closure and the runtime, which the engine fills in. Any host function can fail its script,
  // since it may call a std::function that it was given earlier.
  static Callee For(CodeAddress address) {
    static_assert(P::kTakesSupported,
                  "ScriptEngine: scripts cannot pass one of this function's parameters. Use a number, enum, pointer, "
                  "reference, string, std::function, std::vector, map, std::shared_ptr or trivially copyable struct; "
                  "take other classes by reference.");
    static_assert(
        P::kGivesSupported,
        "ScriptEngine: scripts cannot take this function's result. Return a number, enum, pointer, "
        "reference, string, std::vector, map, std::shared_ptr or trivially copyable struct, or a Result of one.");
    static_assert(!kIsOptional<typename P::Returned>,
                  "ScriptEngine: scripts cannot tell whether a std::optional is empty. Return a pointer that may be "
                  "null, a number such as -1, or a Result.");
    static_assert(!kVariadic || P::kDirect,
                  "ScriptEngine: a variadic function may take and return only numbers, pointers and references.");
    static_assert(FirstSlot<A...>(sizeof...(A)) <= kMostSlots, "ScriptEngine: this function has too many parameters.");
    Thunk thunk = nullptr;
    if constexpr (P::kTakesSupported && P::kGivesSupported && !kVariadic) thunk = &Call;
    return {thunk, address, nullptr, &P::kSignature, nullptr, P::kDirect && !SplitsAnArgument(P::kSignature), true};
  }
};

}  // namespace scriptengine::detail
