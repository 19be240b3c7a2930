// One pass over a body, to learn what its frame must hold and which parts of the calling convention it can leave out.
#pragma once

#include <algorithm>
#include <cstdint>

#include "jit/emitter.h"
#include "jit/helpers.h"

namespace scriptengine::detail::jit {

// Whether the processor has no short code for the instruction, so that a C++ function computes it.
inline bool NeedsHelper(const Body& body, const Instruction& instruction) {
  const auto first = [&] { return body.operands[instruction.firstOperand].type; };
  switch (instruction.op) {
    case Op::Convert:
      if (IsFloat(first())) return IsPair(instruction.type) && !IsFloat(instruction.type);
      return IsFloat(instruction.type) && !Machine::ConvertsToFloat(first());
    case Op::Binary: return IsPair(first()) && !IsFloat(first()) && !Machine::ComputesOnPairs(instruction.operation);
    case Op::Math: return instruction.function == MathFunction::Floor && !Machine::HasFloor();
    default: return false;
  }
}

inline bool MakesCall(const Body& body, const Instruction& instruction) {
  return Has(instruction.op, kIsCall) || NeedsHelper(body, instruction);
}

// A plain function of the host's knows nothing of the engine, so only Runtime::FailCallerOfHost can fail its script.
inline bool FailsOnlyByCallback(const Callee& callee) { return callee.direct && callee.runtime != nullptr; }

struct Survey {
  // With `catchesCalls`, every host call goes through a C++ function that catches what it throws.
  Survey(const Routine& routine, const Body& body, bool catchesCalls, bool mayLeaveUnchecked) {
    bool callsRoutines = false;
    for (const Instruction& instruction : body.code) {
      const OperandRange operands = body.OperandsOf(instruction);
      if (instruction.op == Op::CallHost) {
        callsC = true;
        (instruction.seldom ? lendsDepth : sharesDepth) = true;
        ++hostCalls;
        uncheckedCalls += FailsOnlyByCallback(*instruction.callee) ? 1 : 0;
        if (catchesCalls || !instruction.callee->direct) {
          thunkSlots = std::max(thunkSlots, catchesCalls ? 2 * operands.count + kCallerSlots : operands.count);
        } else if (!Machine::kPushesArguments && operands.count > kSurelyInRegisters) {
          stackArguments = std::max(stackArguments, operands.count - kSurelyInRegisters);
        }
      } else if (instruction.op == Op::Load || instruction.op == Op::Store) {
        const std::uint32_t base = instruction.op == Op::Store ? 1 : 0;
        indexes |= operands.count > base + 1;
      } else {
        hasSeldom |= instruction.seldom;
        callsRoutines |= instruction.op == Op::Call;
        callsScripts |= instruction.op == Op::Call || instruction.op == Op::EnterCall;
        callsC |= NeedsHelper(body, instruction);
        indexes |= instruction.op == Op::Switch;
        traps |= instruction.polls || instruction.op == Op::Poll || instruction.op == Op::CheckIndex ||
                 MayDivideByZero(body, instruction);
      }
    }
    // A routine that it called would take over RunState::uncheckedCaller.
    if (!mayLeaveUnchecked || catchesCalls || callsRoutines) uncheckedCalls = 0;
    keepsDepth = sharesDepth && routine.isEntryOnly && !callsScripts;
  }

  bool IsLeaf() const { return !callsC && !callsScripts && !traps && !sharesDepth; }

  bool callsC = false;
  bool callsScripts = false;  // Or counts the depth of one that has been inlined.
  bool traps = false;
  bool indexes = false;
  bool sharesDepth = false;  // The host may look at RunState::depthLeft, so while this runs the count is kept there.
  bool lendsDepth = false;   // A seldom call may, and if nothing else does, it puts the count there itself.
  bool keepsDepth = false;   // It shares the count, but both copies are equal from its start to its end.
  bool hasSeldom = false;
  std::uint32_t hostCalls = 0;
  std::uint32_t uncheckedCalls = 0;  // Those among them that no test follows. See CodeMap::Diverted.
  std::uint32_t thunkSlots = 0;
  std::uint32_t stackArguments = 0;

 private:
  // Win64's four, less one for a closure.
  static constexpr std::uint32_t kSurelyInRegisters = 3;
};

}  // namespace scriptengine::detail::jit
