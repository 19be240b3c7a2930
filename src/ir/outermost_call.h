// A whole call of a routine from a host that is inside no other. Each back end makes its Executor::EntryFor of this and
// its own way of running, so that both share one native frame. It does what a RunScope does, but has only the run's
// state to remember while the script runs.
#pragma once

#include "ir/program.h"
#include "runtime/run_scope.h"
#include "runtime/typed_function.h"

namespace scriptengine::detail {

// A function that the host may call by running a routine which takes its slots. The result is no object of the heap.
class RoutineFunction : public TypedFunction {
 public:
  using TypedFunction::TypedFunction;

  // It repeats what the routine leads to. A call would otherwise wait for a long chain of loads.
  struct Target {
    Routine* routine;
    Program* program;
    Executor* executor;
    RunState* state;
  };

  static const Target& TargetOf(const Callee& callee) { return static_cast<const RoutineFunction&>(callee).target_; }

 protected:
  // The routine is translated.
  void Aim(Routine& routine) {
    target_ = {&routine, routine.program, &routine.program->executor, &runtime->state};
    fromHost = target_.executor->EntryFor(routine);
  }
  void DropTarget() {
    target_ = {};
    fromHost = &CallFromHost;
  }
  bool HasTarget() const { return target_.routine != nullptr; }

 private:
  Target target_ = {};
};

// That of the CallOutermost in progress, while nothing is nested in it.
inline Program& OutermostProgram(const RunState& state) { return *static_cast<Program*>(state.scope->code); }

// Ends the run however its scope is left, even by the cancellation of the thread.
struct OutermostRunEnd {
  SCRIPTENGINE_ALWAYS_INLINE ~OutermostRunEnd() { RunScope::EndOutermost(program.runtime, program.hostRun); }

  Program& program;
};

// For a run that has failed, or has warnings.
SCRIPTENGINE_COLD inline CallOutcome ConcludeOutermost(RunState& state, Slot result) {
  Program& program = OutermostProgram(state);
  {
    const OutermostRunEnd end = {program};
    state.mayHaveWarnings = false;
    CallVirtual(&Program::Conclude, program, program.hostRun);
  }
  return OutcomeOfCall(program.runtime, result);
}

#if SCRIPTENGINE_EXCEPTIONS
// For the exception that is being handled.
SCRIPTENGINE_COLD inline void FailOutermost(const RunState& state) {
  Program& program = OutermostProgram(state);
  try {
    program.runtime.FailWithException();
  } catch (...) {
    const OutermostRunEnd end = {program};
    throw;
  }
}
#endif

template <class Run>
SCRIPTENGINE_ALWAYS_INLINE CallOutcome CallOutermost(const Callee& callee, const Slot* arguments, Run run) {
  const RoutineFunction::Target& target = RoutineFunction::TargetOf(callee);
  RunState& state = *target.state;  // The call may replace the target.
  const std::uintptr_t here = StackAddress();
  std::uintptr_t floor = 0;
  if (SCRIPTENGINE_UNLIKELY(state.runningAt.load(std::memory_order_relaxed) != 0) ||
      SCRIPTENGINE_UNLIKELY(!ThreadStack::FloorAtHand(here, state.stackBytes, floor))) {
    return CallFromHost(callee, arguments);
  }
  RunScope::BeginOutermost(state, target.program->hostRun, here, floor);
  Slot result = 0;
#if SCRIPTENGINE_EXCEPTIONS
  try {
    result = run(target, state);
  } catch (...) {
    FailOutermost(state);
  }
#else
  result = run(target, state);
#endif
  if (SCRIPTENGINE_UNLIKELY(state.failed) || SCRIPTENGINE_UNLIKELY(state.mayHaveWarnings))
    return ConcludeOutermost(state, result);
  RunScope::Leave(state);
  return {result, nullptr};
}

}  // namespace scriptengine::detail
