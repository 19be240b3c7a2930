// The words that compiled code reads and writes, and the record of each entry into such code.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <limits>

#include "binding/type.h"
#include "values/thread.h"

namespace scriptengine::detail {

class Closure;
class CoroutineBase;
struct CallbackSlot;
struct RunLink;

// The words that generated code reads and writes. They outlive Engine::Close, so that Interrupt is always safe.
struct RunState {
  static constexpr std::uintptr_t kInterrupted = std::numeric_limits<std::uintptr_t>::max();

  // It comes first, since some processors join a test of it with its branch only if the address has no offset.
  bool failed = false;
  bool pausing = false;          // The host function just called wants the coroutine suspended.
  bool mayHaveWarnings = false;  // Some Program has set its `hasWarnings` since the last ConcludeOutermost.
  std::int32_t depthLeft = 0;    // Script calls that may still nest; too deep once it is below 0.
  // The lowest address the native stack may reach. Interrupt raises it, so that one comparison polls for both.
  std::atomic<std::uintptr_t> stackLimit{0};
  std::int64_t budgetLeft = 0;    // Counted down only if there is a budget; spent once it is below 0.
  std::int64_t budget = 0;        // What a run starts with,
  std::uintptr_t stackBytes = 0;  // and the native stack that it may take.
  Value last;                     // The sequence language's last result.
  Closure* closures = nullptr;    // The function objects that have a destructor to run.
  RunLink* scope = nullptr;       // The innermost entry from the host.
  // Where on the native stack the outermost run is, or 0. A callback that C calls on another thread reads it.
  std::atomic<std::uintptr_t> runningAt{0};
  // The stack pointer of the innermost machine code that tests nothing after its calls of the host, or 0.
  std::uintptr_t uncheckedCaller = 0;
  // For a back end to pass the script arguments that it has no registers for, and the routine of an indirect call.
  Slot arguments[kMostSlots + 1];
};

// The failures that back ends detect by themselves.
enum class Trap : std::uint8_t { StackLimit, Budget, CallDepth, DivisionByZero, IndexOutOfRange };

// One entry into script code from outside it. See runtime/run_scope.h.
struct RunLink {
  // The runtime as a nested entry finds it. The outermost always finds the same, so it notes nothing.
  struct Found {
    int level;
    std::int32_t depthLeft;
    Thread* thread;
    std::ptrdiff_t pushed;  // On that thread.
    std::size_t roots;
    std::size_t cleanups;
    Object** valueFrame;
    void* structResult;
    Value last;
  };

  RunLink(Object* running, Object* of, void* with) : code(running), owner(of), context(with) {}

  Object* code;  // Kept alive, as is `owner`.
  Object* owner;
  void* context;  // For the front end whose code this entry runs.
  RunLink* outer = nullptr;
  std::uintptr_t frame = 0;  // Where on the native stack the entry is.
  union {
    Found found;
  };
};

// A coroutine that is running, and the entry that has resumed it.
struct RunningCoroutine {
  CoroutineBase* coroutine;
  const RunLink* link;
  const RunningCoroutine* outer;
};

}  // namespace scriptengine::detail
