// Starts and ends an entry into script code. The outermost starts the budget and the native stack's allowance. If the
// run fails, its end puts the runtime back as it was found, with the failure still pending.
#pragma once

#include <cstdint>
#include <new>
#include <utility>

#include "runtime/runtime.h"
#include "support/native_stack.h"

namespace scriptengine::detail {

inline constexpr const char* kInAllocator = "the engine cannot be used from inside its allocator";

// The link is a variable of its own so that the compiler, which sees its address escape, keeps this in registers.
class RunScope {
 public:
  // The caller works out `here`, so that all frames of the run lie below it even where this is not inlined.
  SCRIPTENGINE_ALWAYS_INLINE RunScope(Runtime& runtime, RunLink& link, std::uintptr_t here = StackAddress())
      : RunScope(runtime, link, here, runtime.scope != nullptr) {}
  // For a caller that knows whether another entry is in progress.
  SCRIPTENGINE_ALWAYS_INLINE RunScope(Runtime& runtime, RunLink& link, std::uintptr_t here, bool nested)
      : runtime_(runtime), state_(runtime.state), link_(link), nested_(nested) {
    link.frame = here;
    if (SCRIPTENGINE_UNLIKELY(nested_)) {
      Nest(runtime, link);
      return;
    }
    runtime.scope = &link;
    state_.runningAt.store(here, std::memory_order_relaxed);
    state_.budgetLeft = state_.budget;
    const ThreadStack stack = ThreadStack::Current();
    state_.stackLimit.store(stack.Floor(here, state_.stackBytes, stack.reserve), std::memory_order_relaxed);
  }
  RunScope(const RunScope&) = delete;
  RunScope& operator=(const RunScope&) = delete;
  SCRIPTENGINE_ALWAYS_INLINE ~RunScope() {
    if (SCRIPTENGINE_UNLIKELY(state_.failed)) Unwind(runtime_, link_);
    if (SCRIPTENGINE_UNLIKELY(nested_)) CopyValue(state_.last, link_.found.last);
    runtime_.scope = SCRIPTENGINE_UNLIKELY(nested_) ? link_.outer : nullptr;
    if (!SCRIPTENGINE_UNLIKELY(nested_)) state_.runningAt.store(0, std::memory_order_release);
  }

  // False, with the failure pending, if entries nest too deeply or the run has failed.
  explicit operator bool() const { return !state_.failed; }

 private:
  static RunLink::Found FoundBy(Runtime& runtime, const RunLink& link) {
    return link.outer
               ? link.found
               : RunLink::Found{
                     1, runtime.options.limits.callDepth, runtime.thread, 0, 0, 0, &runtime.valueFrames.first, {}};
  }

  static void Nest(Runtime& runtime, RunLink& link) {
    link.outer = std::exchange(runtime.scope, &link);
    const int level = link.outer->outer ? link.outer->found.level + 1 : 2;
    new (&link.found) RunLink::Found{level,
                                     runtime.state.depthLeft,
                                     runtime.thread,
                                     runtime.thread->top - runtime.thread->base,
                                     runtime.roots.Depth(),
                                     runtime.cleanups.size(),
                                     runtime.valueFrames.next,
                                     {}};
    CopyValue(link.found.last, runtime.state.last);
    const int most = runtime.options.limits.reentryDepth;
    if (!runtime.heap.GetReporter().Guard().nesting.IsInside(link.frame, link.outer->frame)) {
      runtime.Fail(HostGuard::NotNested());
    } else if (runtime.heap.GetMemory().InAllocator()) {
      runtime.Fail(kInAllocator, ErrorKind::Usage);
    } else if (level > most) {
      runtime.Fail(Join("the host and scripts call each other too deeply (limits.reentryDepth is ", most, ")"),
                   ErrorKind::Limit);
    } else if (StackAddress() < runtime.state.stackLimit.load(std::memory_order_relaxed)) {
      runtime.Raise(Trap::StackLimit);
    } else if (link.context) {
      runtime.Poll();  // Scripts that call each other through the host spend the budget as if they did it directly.
    }
  }

  SCRIPTENGINE_COLD static void Unwind(Runtime& runtime, const RunLink& link) {
    const RunLink::Found found = FoundBy(runtime, link);
    runtime.EndFailedRun(link);
    runtime.SettleFrames();
    while (runtime.cleanups.size() > found.cleanups) {
      const Cleanup cleanup = runtime.cleanups.back();
      runtime.cleanups.pop_back();
      cleanup.undo(runtime, cleanup.subject);
    }
    runtime.state.depthLeft = found.depthLeft;
    runtime.state.pausing = false;
    runtime.roots.SetDepth(found.roots);
    runtime.valueFrames.next = found.valueFrame;
    runtime.thread->top = runtime.thread->base + found.pushed;
  }

  Runtime& runtime_;
  RunState& state_;
  RunLink& link_;
  bool nested_;
};

}  // namespace scriptengine::detail
