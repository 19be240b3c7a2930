// The one test file that compiles both back ends.
#include "jit/rig.h"

#include "interpreter/interpreter.h"
#include "jit/jit.h"

const void* jit_test::HandlerOf(interpreter::Opcode opcode) { return interpreter::WordFor(opcode).handler; }

std::unique_ptr<scriptengine::detail::Executor> jit_test::MakeExecutor(Kind kind, Runtime& runtime) {
  if (kind == Kind::Interpreter) return std::make_unique<interpreter::Interpreter>(runtime);
  Result<std::unique_ptr<Executor>> made = kind == Kind::Jit ? jitFactory(runtime) : jit::Jit::Make(runtime, true);
  REQUIRE_MESSAGE(made, made.Error().message);
  return std::move(*made);
}
