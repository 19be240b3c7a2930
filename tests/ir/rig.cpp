// The one test file that compiles both back ends.
#include "ir/rig.h"

#include "interpreter/interpreter.h"
#include "jit/jit.h"

const void* ir_test::HandlerOf(interpreter::Opcode opcode) { return interpreter::WordFor(opcode).handler; }

std::unique_ptr<scriptengine::detail::Executor> ir_test::MakeExecutor(Kind kind, Runtime& runtime,
                                                                      jit::Optimisations optimisations) {
  if (kind == Kind::Interpreter) return std::make_unique<interpreter::Interpreter>(runtime);
  Result<std::unique_ptr<Executor>> made =
      jit::Jit::Make(runtime, kind == Kind::CatchingJit || !jit::kExceptionsUnwind, optimisations);
  REQUIRE_MESSAGE(made, made.Error().message);
  return std::move(*made);
}
