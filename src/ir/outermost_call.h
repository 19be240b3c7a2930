// A whole call of a routine from a host that is inside no other. Each back end makes its Executor::EntryFor of this and
// its own way of running, so that both share one native frame. It does what a RunScope does, but has only the program
// to remember while the script runs.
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

// Ends the run however its scope is left, even by the cancellation of the thread.
struct OutermostRunEnd {
  SCRIPTENGINE_ALWAYS_INLINE ~OutermostRunEnd() { RunScope::EndOutermost(program.runtime, program.hostRun); }

  Program& program;
};

// For a run that has failed, or has warnings.
SCRIPTENGINE_COLD inline CallOutcome ConcludeOutermost(Program& program, Slot result) {
  {
    const OutermostRunEnd end = {program};
    program.hostRun.structResult = nullptr;
    CallVirtual(&Program::Conclude, program, program.hostRun);
  }
  return OutcomeOfCall(program.runtime, result);
}

#if SCRIPTENGINE_EXCEPTIONS
// For the exception that is being handled.
SCRIPTENGINE_COLD inline void FailOutermost(Program& program) {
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
  Runtime& runtime = *callee.runtime;
  const RoutineFunction::Target& target = RoutineFunction::TargetOf(callee);
  // The call may replace the target, so what is needed after it is read first.
  Program& program = *target.program;
  RunState& state = *target.state;
  const std::uintptr_t floor = ThreadStack::FloorAtHand(StackAddress(), state.stackBytes);
  if (SCRIPTENGINE_UNLIKELY(runtime.scope) || SCRIPTENGINE_UNLIKELY(floor == 0)) return CallFromHost(callee, arguments);
  RunScope::BeginOutermost(runtime, state, program.hostRun, StackAddress(), floor);
  Slot result = 0;
#if SCRIPTENGINE_EXCEPTIONS
  try {
    result = run(target);
  } catch (...) {
    FailOutermost(program);
  }
#else
  result = run(target);
#endif
  if (SCRIPTENGINE_UNLIKELY(state.failed || program.hasWarnings)) return ConcludeOutermost(program, result);
  RunScope::Leave(runtime, state);
  return {result, nullptr};
}

}  // namespace scriptengine::detail
