// Makes the calls that a run has deferred: one at a time as its calls return, or all of them when it has failed.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>

#include "sequence/activation.h"
#include "support/ranges.h"

namespace scriptengine::detail::sequence {

// Takes the newest part, which is a deferred call, and makes that call. The last result stays as it is.
SCRIPTENGINE_COLD inline void RunDeferred(Runtime& runtime, RunLink& link, Activation& run) {
  auto& deferred = static_cast<DeferredCall&>(*run.parts);
  const Heap::Pin pin(runtime.heap, Value::Of(Tag::Userdata, &deferred));
  run.Pop(link);
  const std::ptrdiff_t top = runtime.thread->top - runtime.thread->base;
  const Value last = runtime.state.last;
  const Heap::Pin lastPin(runtime.heap, last);
  if (AllOf(deferred.values, [&](const Value& value) { return runtime.Push(value); })) {
    RunFrom(link, deferred.start);
  }
  runtime.thread->top = runtime.thread->base + top;
  runtime.state.last = last;
}

// Makes every call that the run has deferred, though it has failed or will never go on. Each gets what a new run would,
// whatever has stopped this one. The first failure is left pending, and any others are reported after it.
SCRIPTENGINE_COLD inline void RunAllDeferred(Runtime& runtime, RunLink& link, Activation& run) {
  RunState& state = runtime.state;
  std::optional<Failure> first;
  const std::int64_t budgetLeft = state.budgetLeft;
  const bool interrupted = runtime.Interrupted();
  if (interrupted) state.stackLimit.store(ThreadStack::FloorOfRun(link.frame, state.stackBytes));
  for (;;) {
    if (state.failed) {
      runtime.EndFailedRun(link);
      Failure failure = runtime.TakeFailure();
      if (first) {
        first = runtime.heap.GetReporter().Report(std::move(*first));
        runtime.heap.GetReporter().Report(std::move(failure));
      } else {
        first = std::move(failure);
      }
    }
    while (run.parts && !run.parts->isDeferred) PopFrame(link, run);
    if (!run.parts) break;
    state.budgetLeft = state.budget;
    state.depthLeft = std::max(state.depthLeft, std::min(run.depth, runtime.options.limits.callDepth));
    state.pausing = false;
    RunDeferred(runtime, link, run);
  }
  state.budgetLeft = budgetLeft;
  if (interrupted) state.stackLimit.store(RunState::kInterrupted);
  if (first) runtime.Fail(std::move(*first));
}

}  // namespace scriptengine::detail::sequence
