// Runs scripts. Their code never calls other script code: it pushes the place to come back to on the running thread,
// says where to go, and returns to the loop here. So a run takes no more native stack for depth, and can be
// suspended anywhere.
#pragma once

#include <cstddef>
#include <utility>

#include "ir/value_code.h"
#include "runtime/run_scope.h"
#include "sequence/deferred_calls.h"

namespace scriptengine::detail::sequence {

SCRIPTENGINE_COLD inline void AddFrameAt(Point point) {
  AddFrame(point.script->routine, point.script->entryPositions[point.entry]);
}

// The innermost call has returned, and has a part left. Does what that asks for.
inline void EndPart(Runtime& runtime, RunLink& link, Activation& run) {
  if (run.parts->isDeferred) return RunDeferred(runtime, link, run);
  auto& frame = static_cast<CallFrame&>(*run.parts);
  if (!frame.NextRound()) return PopFrame(link, run);
  if (runtime.Poll()) RunFrom(link, frame.start);
}

// Goes on until the run ends, fails or is suspended. `first` is the index of the run's first slot on its thread.
inline void DriveOn(Runtime& runtime, RunLink& link, Activation& run, std::ptrdiff_t first) {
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

}  // namespace scriptengine::detail::sequence
