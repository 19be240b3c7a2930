// Executor::Call, for each back end to make of its own Run. Both then share one native frame.
#pragma once

#include "ir/program.h"
#include "runtime/run_scope.h"
#include "runtime/typed_function.h"

namespace scriptengine::detail {

template <class Run>
SCRIPTENGINE_ALWAYS_INLINE CallOutcome CallOutermost(Runtime& runtime, Routine& routine, Run run) {
  Program& program = *routine.program;
  RunLink link(&program, nullptr, program.context);
  Slot result = 0;
  {
    const RunScope scope(runtime, link, StackAddress(), false);
    result = run();
    if (!SCRIPTENGINE_UNLIKELY(!scope || program.hasWarnings)) return {result, nullptr};
    program.Conclude(link);
  }
  return OutcomeOfCall(runtime, result);
}

}  // namespace scriptengine::detail
