// What the engine knows of the native stack: where the thread's ends, and whether two frames lie on the same one.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "support/config.h"

#if defined(_WIN32)
// Spelt exactly as in <windows.h>, whose macros the host may not want.
extern "C" __declspec(dllimport) void __stdcall GetCurrentThreadStackLimits(
    std::conditional_t<sizeof(void*) == 8, unsigned long long, unsigned long>*,
    std::conditional_t<sizeof(void*) == 8, unsigned long long, unsigned long>*);
#elif defined(__APPLE__)
#include <pthread.h>
#elif defined(__linux__)
#include <pthread.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <unwind.h>
#endif

namespace scriptengine::detail {

// Under a sanitizer a local may live off the stack; a frame does not.
SCRIPTENGINE_ALWAYS_INLINE std::uintptr_t StackAddress() {
#if defined(__GNUC__) && !defined(__clang__) && defined(__x86_64__)
  // This is the same address as below, but it does not make the function keep a frame pointer.
  return reinterpret_cast<std::uintptr_t>(__builtin_dwarf_cfa()) - 2 * sizeof(void*);
#elif defined(__GNUC__)
  return reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
#else
  const volatile char local = 0;
  return reinterpret_cast<std::uintptr_t>(&local);
#endif
}

// The stack that the system gave to the running thread. Where the system does not tell, it is all of memory.
struct ThreadStack {
  std::uintptr_t low = 0;
  std::uintptr_t high = 0;
  std::uintptr_t reserve = 0;  // At the low end: for the host function that the deepest call makes, and for the error.
  std::uintptr_t reserveEnd = 0;
  std::uintptr_t bytesAboveReserve = 0;

  bool Holds(std::uintptr_t address) const { return address - low < high - low; }

  // The lowest address that something which starts at `here` may reach, if it may take `allowance` bytes and must
  // leave `spare`. On a fibre, which lies outside this stack, only the allowance counts.
  SCRIPTENGINE_ALWAYS_INLINE std::uintptr_t Floor(std::uintptr_t here, std::uintptr_t allowance,
                                                  std::uintptr_t spare) const {
    const std::uintptr_t floor = here - std::min(here, allowance);
    return SCRIPTENGINE_UNLIKELY(!Holds(here)) ? floor : std::max(floor, low + spare);
  }

  // Floor for a run on the running thread, which must leave the reserve.
  SCRIPTENGINE_ALWAYS_INLINE static std::uintptr_t FloorOfRun(std::uintptr_t here, std::uintptr_t allowance) {
    std::uintptr_t floor = 0;
    return SCRIPTENGINE_UNLIKELY(!FloorAtHand(here, allowance, floor)) ? WorkOutFloor(here, allowance) : floor;
  }

  // The same without any call. False if it takes more than a look to tell.
  SCRIPTENGINE_ALWAYS_INLINE static bool FloorAtHand(std::uintptr_t here, std::uintptr_t allowance,
                                                     std::uintptr_t& floor) {
    const ThreadStack& stack = AtHand();
    const std::uintptr_t room = here - stack.reserveEnd;
    floor = here - std::min(room, allowance);
    return room < stack.bytesAboveReserve;
  }

#if defined(_WIN32)
  static ThreadStack Current() { return Ask(); }  // The answer follows the running fibre, and is quick.

 private:
  static ThreadStack AtHand() { return Ask(); }
#else
  SCRIPTENGINE_ALWAYS_INLINE static const ThreadStack& Current() {
    if (SCRIPTENGINE_UNLIKELY(AtHand().high == 0)) AtHand() = Ask();
    return AtHand();
  }

 private:
  SCRIPTENGINE_ALWAYS_INLINE static ThreadStack& AtHand() {
    static thread_local ThreadStack known;
    return known;
  }
#endif

  SCRIPTENGINE_NOINLINE static std::uintptr_t WorkOutFloor(std::uintptr_t here, std::uintptr_t allowance) {
    const ThreadStack& stack = Current();
    return stack.Floor(here, allowance, stack.reserve);
  }

  static ThreadStack Between(std::uintptr_t low, std::uintptr_t high) {
    constexpr std::uintptr_t kLargestReserve = 128 << 10;
    const std::uintptr_t reserve = std::min((high - low) / 2, kLargestReserve);
    return {low, high, reserve, low + reserve, high - low - reserve};
  }

  static ThreadStack AllOfMemory() { return {0, UINTPTR_MAX, 0, 0, UINTPTR_MAX}; }

  SCRIPTENGINE_NOINLINE static ThreadStack Ask() {
#if defined(_WIN32)
    std::conditional_t<sizeof(void*) == 8, unsigned long long, unsigned long> low = 0, high = 0;
    GetCurrentThreadStackLimits(&low, &high);
    return Between(low, high);
#elif defined(__APPLE__)
    const auto high = reinterpret_cast<std::uintptr_t>(pthread_get_stackaddr_np(pthread_self()));
    return Between(high - pthread_get_stacksize_np(pthread_self()), high);
#elif defined(__linux__)
    pthread_attr_t attributes;
    if (pthread_getattr_np(pthread_self(), &attributes) != 0) return AllOfMemory();
    void* first = nullptr;
    std::size_t size = 0;
    pthread_attr_getstack(&attributes, &first, &size);
    pthread_attr_destroy(&attributes);
    const std::uintptr_t high = reinterpret_cast<std::uintptr_t>(first) + size;
#if !defined(__GLIBC__)
    // The main thread's stack grows up to the process's limit, and musl tells only how far it has grown.
    if (rlimit limit; syscall(SYS_gettid) == getpid() && getrlimit(RLIMIT_STACK, &limit) == 0) {
      size = static_cast<std::size_t>(std::min<rlim_t>(limit.rlim_cur, high));
    }
#endif
    return Between(high - size, high);
#else
    return AllOfMemory();
#endif
  }
};

// Tells a call that is made inside another from one that another fibre or thread makes while the first is waiting.
// The engine's state is a set of stacks, so only the first kind can be served.
class NestingCheck {
 public:
  // Whether the frame at `outer` is among the callers of the one at `inner`, which is the running function's.
  SCRIPTENGINE_ALWAYS_INLINE bool IsInside(std::uintptr_t inner, std::uintptr_t outer) {
    return outer - inner < kSmallestStack || IsFarInside(inner, outer);
  }

 private:
  static constexpr std::uintptr_t kSmallestStack = 8 << 10;

  // Walking is slow, so the stretch of stack that has been walked is remembered.
  SCRIPTENGINE_NOINLINE bool IsFarInside(std::uintptr_t inner, std::uintptr_t outer) {
    if (inner > outer) return false;
    const bool startsInKnown = outer >= knownLow_ && outer <= knownHigh_;
    if (startsInKnown && inner >= knownLow_) return true;
    if (!Reaches(inner, startsInKnown ? knownLow_ : outer)) return false;
    knownLow_ = inner;
    if (!startsInKnown) knownHigh_ = outer;
    return true;
  }

  static bool Reaches([[maybe_unused]] std::uintptr_t inner, std::uintptr_t outer) {
#if defined(__linux__) && SCRIPTENGINE_EXCEPTIONS && !defined(__arm__)
    // Where exceptions work, every frame can be unwound. The walk ends at the foot of the running fibre's stack.
    const auto visit = [](_Unwind_Context* frame, void* wanted) {
      auto& address = *static_cast<std::uintptr_t*>(wanted);
      if (_Unwind_GetCFA(frame) < address) return _URC_NO_REASON;
      address = 0;
      return _URC_END_OF_STACK;
    };
    _Unwind_Backtrace(visit, &outer);
    return outer == 0;
#else
    const ThreadStack stack = ThreadStack::Current();
    return stack.Holds(inner) && stack.Holds(outer);
#endif
  }

  std::uintptr_t knownLow_ = 0;
  std::uintptr_t knownHigh_ = 0;
};

}  // namespace scriptengine::detail
