// Runs scripts. Their code never calls other script code: it pushes the place to come back to on the running thread,
// says where to go, and returns to the loop here. So a run takes no more native stack for depth, and can be
// suspended anywhere.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>

#include "binding/run_scope.h"
#include "ir/value_code.h"
#include "sequence/activation.h"

namespace scriptengine::detail::sequence {

SCRIPTENGINE_COLD inline void AddFrameAt(Point point) {
  AddFrame(point.script->routine, point.script->entryPositions[point.entry]);
}

SCRIPTENGINE_ALWAYS_INLINE void RunFrom(RunLink& link, Point point) {
  link.code = point.script;
  const Slot entry = point.entry;
  point.script->executor.Run(point.script->routine, &entry);
}

// Takes the newest part, which is a deferred call, and makes that call. The last result stays as it is.
SCRIPTENGINE_NOINLINE inline void RunDeferred(Runtime& runtime, RunLink& link, Activation& run) {
  auto& deferred = static_cast<DeferredCall&>(*run.parts);
  const Heap::Pin pin(runtime.heap, Value::Of(Tag::Userdata, &deferred));
  run.Pop(link);
  const std::ptrdiff_t top = runtime.thread->top - runtime.thread->base;
  const Value last = runtime.state.last;
  const Heap::Pin lastPin(runtime.heap, last);
  if (std::all_of(deferred.values.begin(), deferred.values.end(),
                  [&](const Value& value) { return runtime.Keep(value); })) {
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
  const ThreadStack stack = ThreadStack::Current();
  if (interrupted) state.stackLimit.store(stack.Floor(link.frame, state.stackBytes, stack.reserve));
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

// The innermost call has returned, and has a part left. Does what that asks for.
inline void EndPart(Runtime& runtime, RunLink& link, Activation& run) {
  if (run.parts->isDeferred) return RunDeferred(runtime, link, run);
  auto& frame = static_cast<CallFrame&>(*run.parts);
  if (!frame.NextRound()) return PopFrame(link, run);
  if (runtime.Poll()) RunFrom(link, frame.start);
}

// Goes on until the run ends, fails or is suspended. `first` is the index of the run's first slot on its thread.
SCRIPTENGINE_NOINLINE inline void DriveOn(Runtime& runtime, RunLink& link, Activation& run, std::ptrdiff_t first) {
  while (!runtime.state.failed) {
    if (run.suspended) return;
    if (run.next.script) {
      RunFrom(link, std::exchange(run.next, {}));
    } else if (run.parts && run.parts->depth == run.depth) {
      EndPart(runtime, link, run);
    } else if (run.depth == 0) {
      return;
    } else {
      --run.depth;
      ++runtime.state.depthLeft;
      RunFrom(link, Point::In(*--runtime.thread->top));
    }
  }
  for (const Value* slot = runtime.thread->top; slot != runtime.thread->base + first;) {
    if (Point::IsIn(*--slot)) AddFrameAt(Point::In(*slot));
  }
  if (run.parts) RunAllDeferred(runtime, link, run);
}

// The last result of a run that has not called anything.
inline Value NoResultYet() { return NumberValue(Scalar::I32, 0); }

// At the end of a run, or when it is suspended.
SCRIPTENGINE_ALWAYS_INLINE void TakeLastResult(RunState& state, Value& to) {
  CopyValue(to, state.last);
  state.last.tag = Tag::Nil;
}

}  // namespace scriptengine::detail::sequence
