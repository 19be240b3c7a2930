// Improves a body for either back end, before its references are lowered. Nothing that a script or the host can observe
// changes. Only Daedalus calls this, so a host that runs only sequences does not compile it.
#pragma once

#include "ir/opt/carrying.h"
#include "ir/opt/cleanup.h"
#include "ir/opt/constant_hoisting.h"
#include "ir/opt/inlining.h"
#include "ir/opt/peeling.h"
#include "ir/opt/value_numbering.h"
#include "support/ranges.h"

namespace scriptengine::detail::opt {

// Most code of a game runs seldom, and optimising it would only lengthen the start.
inline bool IsWorthOptimising(const Routine& routine, const Body& body) {
  const auto repeats = [&](const Instruction& instruction) {
    return instruction.polls || (instruction.op == Op::Call && instruction.routine == &routine);
  };
  return routine.runsOften || AnyOf(body.code, repeats);
}

// Some of the work grows with the length of a body times the depth of its nesting.
constexpr std::size_t kLongestBody = 4000;

// The body's loops must be nested.
inline void NumberValues(const Routine& routine, Body& body) {
  ValueNumbering::Run(body, routine.program->runtime.options.budget != 0);
  Cleanup::Run(body);
}

inline void Optimise(Routine& routine, Body& body, BodySource& source) {
  if (body.code.size() > kLongestBody) return;
  AssertWellFormed(body);
  Inlining::Run(routine, body, source);
  for (const Instruction& call : body.code) {
    if (call.op == Op::Call && call.routine && !call.seldom) call.routine->runsOften = true;
  }
  const Loops loops(body);
  if (!loops.areNested) return Cleanup::Run(body);
  if (loops.all.empty()) return NumberValues(routine, body);
  Carrying::Run(body, loops);
  Peeling::Run(body, Loops(body));
  Cleanup::Run(body);
  AssertWellFormed(body);
  NumberValues(routine, body);
  // A loop may show that it is a counted one only now that the load of its limit has left it.
  const auto checks = [](const Instruction& instruction) { return instruction.op == Op::CheckIndex; };
  if (AnyOf(body.code, checks)) NumberValues(routine, body);
  ConstantHoisting::Run(body, routine.program->executor.Kind());
}

}  // namespace scriptengine::detail::opt
