// Keeps a compiler's recursion within the native stack. Limits::nesting alone does not: the host may raise it, one pair
// of brackets can hold an operator of every precedence, and code may be compiled at the foot of a deep run.
#pragma once

#include <algorithm>
#include <cstdint>

#include "runtime/run_scope.h"

namespace scriptengine::detail {

class StackWatch {
 public:
  // Inside a run it may go a little past the run's own allowance, so that the last call can still be translated.
  explicit StackWatch(const Runtime& runtime) : allowance_(runtime.options.limits.nativeStackBytes) {
    const std::uintptr_t here = StackAddress();
    const ThreadStack stack = ThreadStack::Current();
    // A run on another fibre says nothing about this stack.
    const bool inRun =
        runtime.state.scope && runtime.heap.GetReporter().Guard().nesting.IsInside(here, runtime.state.scope->frame);
    const std::uintptr_t left = inRun ? here - std::min(here, runtime.state.stackLimit.load()) : 0;
    floor_ = stack.Floor(here, inRun ? left + allowance_ / 4 : allowance_, stack.reserve / 2);
  }

  // Once it is, it stays so.
  bool IsExhausted() {
    exhausted_ = exhausted_ || StackAddress() < floor_;
    return exhausted_;
  }

  SCRIPTENGINE_COLD Failure Refusal() const {
    return Fail(ErrorKind::Limit, Join("this nests too deeply for ", NativeStackText(allowance_)));
  }

 private:
  std::size_t allowance_;
  std::uintptr_t floor_;
  bool exhausted_ = false;
};

}  // namespace scriptengine::detail
