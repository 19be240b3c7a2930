// Calls a C function whose signature is known only at run time, from plain C++. It fills every argument register and
// more stack words than are needed, through one prototype; the callee reads the ones that are its own.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <utility>

#if defined(_MSC_VER) && defined(_M_IX86)
#include <malloc.h>
#endif

#include "binding/arithmetic.h"
#include "binding/placement.h"
#include "support/config.h"

#if defined(__clang__)
#define SCRIPTENGINE_OTHER_PROTOTYPE SCRIPTENGINE_NOINLINE __attribute__((no_sanitize("function")))
#else
#define SCRIPTENGINE_OTHER_PROTOTYPE SCRIPTENGINE_NOINLINE
#endif

namespace scriptengine::detail {

constexpr bool kNativeCallsKnown = kAbi != Abi::Unknown;

struct NativeArguments {
  static constexpr std::size_t kFewSlots = 8;

  Slot integers[8];
  double floats[8];  // A float rides in the low bits.
  Slot stack[kMostSlots];
  bool startsWithFloat;
};

#if defined(__i386__) || defined(_M_IX86)

// The prototype says that the callee pops all the words. It pops fewer or none, which leaves the stack pointer too
// low, never too high; and a function that has used alloca restores that from its frame pointer.
template <class R, std::size_t... kSlot>
SCRIPTENGINE_OTHER_PROTOTYPE R CallWithStack(CodeAddress address, const NativeArguments& given,
                                             std::index_sequence<kSlot...>) {
  struct Words {
    std::uint32_t words[2 * sizeof...(kSlot)];
  } stack;
  std::memcpy(&stack, given.stack, sizeof stack);
  const volatile std::size_t unknownSize = 1;
#if defined(_MSC_VER)
  using Code = R(__fastcall*)(std::uint32_t, std::uint32_t, Words);
  auto* pinned = static_cast<volatile char*>(_alloca(unknownSize));
#else
  using Code = R(__attribute__((fastcall))*)(std::uint32_t, std::uint32_t, Words);
  auto* pinned = static_cast<volatile char*>(__builtin_alloca(unknownSize));
#endif
  const R result = reinterpret_cast<Code>(address)(FromSlot<std::uint32_t>(given.integers[0]),
                                                   FromSlot<std::uint32_t>(given.integers[1]), stack);
  *pinned = 0;
  return result;
}

#else

template <class R, std::size_t... kSlot>
SCRIPTENGINE_OTHER_PROTOTYPE R CallWithStack(CodeAddress address, const NativeArguments& given,
                                             std::index_sequence<kSlot...>) {
  const Slot* i = given.integers;
  const double* f = given.floats;
  const auto code = reinterpret_cast<R (*)(Slot, ...)>(address);
  if constexpr (kAbi == Abi::Win64) {
    // A variadic double travels in both registers of its position.
    if (!given.startsWithFloat) return code(i[0], f[1], f[2], f[3], given.stack[kSlot]...);
    return reinterpret_cast<R (*)(double, ...)>(address)(f[0], f[1], f[2], f[3], given.stack[kSlot]...);
  } else if constexpr (kAbi == Abi::SysV) {
    return code(i[0], i[1], i[2], i[3], i[4], i[5], f[0], f[1], f[2], f[3], f[4], f[5], f[6], f[7],
                given.stack[kSlot]...);
  } else {
    return code(i[0], i[1], i[2], i[3], i[4], i[5], i[6], i[7], f[0], f[1], f[2], f[3], f[4], f[5], f[6], f[7],
                given.stack[kSlot]...);
  }
}

#endif

template <class R>
R CallReturning(CodeAddress address, NativeArguments& given, std::size_t stackBytes) {
  const bool few = stackBytes <= NativeArguments::kFewSlots * sizeof(Slot);
  const std::size_t passedBytes = (few ? NativeArguments::kFewSlots : kMostSlots) * sizeof(Slot);
  std::memset(reinterpret_cast<char*>(given.stack) + stackBytes, 0, passedBytes - stackBytes);
  return few ? CallWithStack<R>(address, given, std::make_index_sequence<NativeArguments::kFewSlots>())
             : CallWithStack<R>(address, given, std::make_index_sequence<kMostSlots>());
}

// Only if kNativeCallsKnown. There are at most kMostSlots arguments, and the variadic ones are already promoted.
// An exception passes through.
inline Slot CallNative(CodeAddress address, const Signature& signature, const Scalar* types, const Slot* arguments,
                       std::size_t count) {
  NativeArguments given;
  std::memset(&given, 0, offsetof(NativeArguments, stack));
  given.startsWithFloat = count > 0 && IsFloat(types[0]);
  ArgumentPlacer placer(signature);
  for (std::size_t index = 0; index < count; ++index) {
    const Slot bits = Extended(types[index], arguments[index]);
    const Placement place = placer.Next(types[index]);
    if (place.kind == Placement::Kind::Stack) {
      // On x86-32 the next argument overwrites the half that a narrow one does not need.
      std::memcpy(reinterpret_cast<char*>(given.stack) + place.index, &bits, sizeof bits);
      continue;
    }
    if (place.kind == Placement::Kind::Integer) given.integers[place.index] = bits;
    if (place.kind == Placement::Kind::Float || kAbi == Abi::Win64) given.floats[place.index] = FromSlot<double>(bits);
  }
  const Scalar result = signature.result->scalar;
  if (!IsFloat(result)) return Extended(result, CallReturning<Slot>(address, given, placer.StackBytes()));
  const auto real = CallReturning<double>(address, given, placer.StackBytes());
  // The x87 returns a float as a number, not as bits.
  return kAbi == Abi::X86 && result == Scalar::F32 ? ToSlot(static_cast<float>(real)) : Extended(result, ToSlot(real));
}

}  // namespace scriptengine::detail

#undef SCRIPTENGINE_OTHER_PROTOTYPE
