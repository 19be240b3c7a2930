// The one test file that compiles both back ends.
#include "ir/rig.h"
#include "ir/opt/optimiser.h"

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

void ir_test::WrittenProgram::Write(Routine& routine, Body& body) {
  RoutineBuilder builder(body, routine);
  builder.At(1);
  writers_[routine.index](builder);
}

bool ir_test::WrittenProgram::Build(Routine& routine, Body& body) {
  Write(routine, body);
  if (optimises) opt::Optimise(routine, body, *this);
  ReferenceLowering::Run(body, runtime);
  return true;
}

// A test may write code as if it had been inlined already, which no front end does.
bool ir_test::WrittenProgram::WriteForInlining(Routine& routine, Body& body) {
  Write(routine, body);
  return std::none_of(body.code.begin(), body.code.end(),
                      [&](const Instruction& one) { return InlinedAt(one.position); });
}
