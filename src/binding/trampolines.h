// The C functions that stand for scripts. The C++ compiler makes a fixed number for each signature that a host takes a
// function pointer of, so they are right on every platform and need no executable memory. Each only adds its number to
// the arguments; runtime/callback_pool.h knows which script has that number.
#pragma once

#include <atomic>
#include <cstddef>
#include <type_traits>
#include <utility>

#include "binding/marshal.h"
#include "support/config.h"
#include "support/result.h"

namespace scriptengine::detail {

class TypedFunction;
struct CallbackPool;

constexpr std::size_t kCallbacksPerSignature = 64;

struct Trampolines {
  Result<CodeAddress> (*bind)(Runtime& runtime, TypedFunction& function, const Signature& code);
  CodeAddress (*addressOf)(std::size_t number);
  std::atomic<CallbackPool*>* pool;  // It holds null until the first is given out.
};

Result<CodeAddress> BindTrampoline(Runtime& runtime, TypedFunction& function, const Signature& code);
// Writes the result's slot, or the bytes of a struct, unless the call is refused or fails. It never throws.
void CallFromC(CallbackPool& pool, std::size_t number, const Slot* arguments, void* result);
// For Function::AsCallback. A failure has been reported.
Result<CodeAddress> CallbackForHost(const Handle& function, const Signature& code);

// The part that all the trampolines of a signature share.
template <Convention, class R, class... A>
struct Landing {
  static inline std::atomic<CallbackPool*> pool{nullptr};

  // The number comes last, so that a trampoline has no argument to move.
  SCRIPTENGINE_NOINLINE static R Call(A... arguments, std::size_t number) {
    Slot slots[FirstSlot<A...>(sizeof...(A)) + 1] = {};
    [[maybe_unused]] Slot* next = slots;
    (WriteArgument<Plain<A>>(next, arguments), ...);
    Slot result[kCompleteSize<R> / sizeof(Slot) + 1] = {};
    CallFromC(*pool.load(std::memory_order_acquire), number, slots, result);
    if constexpr (kIsScalar<R>) {
      return FromSlot<R>(*result);
    } else if constexpr (!std::is_void_v<R>) {
      const Slot address = ToSlot(+result);
      return ReadArgument<R>(&address);
    }
  }
};

template <Convention kConvention, class R, class... A>
struct Trampoline {
  template <std::size_t kNumber>
  static R Enter(A... arguments) {
    return Landing<kConvention, R, A...>::Call(static_cast<A&&>(arguments)..., kNumber);
  }
};

#if defined(__i386__) || defined(_M_IX86)
#if defined(__GNUC__)
#define SCRIPTENGINE_CALLED(name) __attribute__((name))
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wattributes"  // thiscall without an object.
#else
#define SCRIPTENGINE_CALLED(name) __##name
#endif
#define SCRIPTENGINE_TRAMPOLINE(Name, name)                                                     \
  template <class R, class... A>                                                                \
  struct Trampoline<Convention::Name, R, A...> {                                                \
    template <std::size_t kNumber>                                                              \
    static R SCRIPTENGINE_CALLED(name) Enter(A... arguments) {                                  \
      return Landing<Convention::Name, R, A...>::Call(static_cast<A&&>(arguments)..., kNumber); \
    }                                                                                           \
  };
SCRIPTENGINE_TRAMPOLINE(Stdcall, stdcall)
SCRIPTENGINE_TRAMPOLINE(Fastcall, fastcall)
#if defined(__GNUC__)
SCRIPTENGINE_TRAMPOLINE(Thiscall, thiscall)
#pragma GCC diagnostic pop
#endif
#undef SCRIPTENGINE_TRAMPOLINE
#undef SCRIPTENGINE_CALLED
#endif

template <Convention kConvention, class Numbers, class R, class... A>
struct TrampolinesOf;

template <Convention kConvention, std::size_t... kNumber, class R, class... A>
struct TrampolinesOf<kConvention, std::index_sequence<kNumber...>, R, A...> {
  static CodeAddress AddressOf(std::size_t number) {
    static constexpr typename PointerTo<kConvention, R, A...>::Code kAll[] = {
        &Trampoline<kConvention, R, A...>::template Enter<kNumber>...};
    return reinterpret_cast<CodeAddress>(kAll[number]);
  }

  static constexpr Trampolines kTrampolines = {&BindTrampoline, &AddressOf, &Landing<kConvention, R, A...>::pool};
};

// A callback that fails must have a zero to give, which a reference or a string has not.
template <class R>
constexpr bool kHasZero = std::is_void_v<R> ||
                          (kIsPassable<R> && !std::is_reference_v<R> && !kIsString<R> && !std::is_same_v<R, Pause>);

template <Convention kConvention, bool kVariadic, class R, class... A>
struct DescribedCodePointer<Prototype<kConvention, kVariadic, R, A...>> {
  static constexpr bool kHasTrampolines =
#if defined(_M_IX86) && !defined(__GNUC__)
      kConvention != Convention::Thiscall &&  // This compiler allows it only for member functions.
#endif
      !kVariadic && !std::is_const_v<R> && kHasZero<R> && (... && kIsPassable<Plain<A>>);

  static constexpr Signature WithTrampolines(Signature signature) {
    if constexpr (kHasTrampolines) {
      using Numbers = std::make_index_sequence<kCallbacksPerSignature>;
      signature.trampolines = &TrampolinesOf<kConvention, Numbers, R, A...>::kTrampolines;
    }
    return signature;
  }

  static constexpr Signature kSignature = WithTrampolines(Prototype<kConvention, kVariadic, R, A...>::kSignature);
  static constexpr Type kCode = {TypeKind::Code, kPointerScalar, false, false, false, 0, nullptr, &kSignature};
  static constexpr Type kType = {TypeKind::Pointer, kPointerScalar, false, true, false, sizeof(void*), &kCode};
};

}  // namespace scriptengine::detail
