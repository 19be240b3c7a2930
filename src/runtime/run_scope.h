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
      : runtime_(runtime), link_(link), nested_(runtime.state.scope != nullptr) {
    if (SCRIPTENGINE_UNLIKELY(nested_)) {
      Nest(runtime, link, here);
    } else {
      BeginOutermost(runtime.state, link, here, ThreadStack::FloorOfRun(here, runtime.state.stackBytes));
    }
  }
  RunScope(const RunScope&) = delete;
  RunScope& operator=(const RunScope&) = delete;
  SCRIPTENGINE_ALWAYS_INLINE ~RunScope() {
    if (!SCRIPTENGINE_UNLIKELY(nested_)) {
      EndOutermost(runtime_, link_);
      return;
    }
    if (SCRIPTENGINE_UNLIKELY(runtime_.state.failed)) Unwind(runtime_, link_);
    CopyValue(runtime_.state.last, link_.found.last);
    runtime_.structResult = link_.found.structResult;
    runtime_.state.scope = link_.outer;
  }

  SCRIPTENGINE_ALWAYS_INLINE static void BeginOutermost(RunState& state, RunLink& link, std::uintptr_t here,
                                                        std::uintptr_t floor) {
    link.frame = here;
    state.scope = &link;
    state.budgetLeft = state.budget;
    state.runningAt.store(here, std::memory_order_relaxed);
    state.stackLimit.store(floor, std::memory_order_relaxed);
  }
  SCRIPTENGINE_ALWAYS_INLINE static void EndOutermost(Runtime& runtime, const RunLink& link) {
    if (SCRIPTENGINE_UNLIKELY(runtime.state.failed)) Unwind(runtime, link);
    Leave(runtime.state);
  }
  // The same for a run that has not failed.
  SCRIPTENGINE_ALWAYS_INLINE static void Leave(RunState& state) {
    state.scope = nullptr;
    state.runningAt.store(0, std::memory_order_release);
  }

  // False, with the failure pending, if entries nest too deeply or the run has failed.
  explicit operator bool() const { return !runtime_.state.failed; }

 private:
  static RunLink::Found FoundBy(Runtime& runtime, const RunLink& link) {
    return link.outer ? link.found : RunLink::Found{1, runtime.options.limits.callDepth, runtime.thread, 0, 0,
                                                    0, &runtime.valueFrames.first,       nullptr,        {}};
  }

  static void Nest(Runtime& runtime, RunLink& link, std::uintptr_t here) {
    link.frame = here;
    link.outer = std::exchange(runtime.state.scope, &link);
    const int level = link.outer->outer ? link.outer->found.level + 1 : 2;
    new (&link.found) RunLink::Found{level,
                                     runtime.state.depthLeft,
                                     runtime.thread,
                                     runtime.thread->top - runtime.thread->base,
                                     runtime.roots.Depth(),
                                     runtime.cleanups.size(),
                                     runtime.valueFrames.next,
                                     std::exchange(runtime.structResult, nullptr),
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
    runtime.structResult = nullptr;
    runtime.roots.SetDepth(found.roots);
    runtime.valueFrames.next = found.valueFrame;
    runtime.thread->top = runtime.thread->base + found.pushed;
  }

  Runtime& runtime_;
  RunLink& link_;
  bool nested_;
};

}  // namespace scriptengine::detail
