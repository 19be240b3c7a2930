// Calls a typed host function from the engine's own C++, with the guards that a script's call has.
#pragma once

#include "runtime/run_scope.h"
#include "runtime/typed_function.h"

namespace scriptengine::detail {

// Runs a host function for a caller that is no script. Any failure is left pending.
template <class Call>
Slot CallOutsideScript(const Callee& callee, Call&& call) {
  Runtime& runtime = *callee.runtime;
  RunLink link(const_cast<TypedFunction*>(static_cast<const TypedFunction*>(&callee)), nullptr, nullptr);
  const RunScope scope(runtime, link);
  Slot result = 0;
  if (scope) runtime.Guarding([&] { result = call(); });
  if (runtime.state.pausing) runtime.Fail("a function that returns a Pause must be called by a script in a coroutine");
  return result;
}

SCRIPTENGINE_NOINLINE inline Slot CallHostFunction(const Callee& callee, const Slot* arguments) {
  return CallOutsideScript(callee, [&] { return callee.thunk(callee, arguments); });
}

}  // namespace scriptengine::detail
