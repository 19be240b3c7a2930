// Inlining: a call of a small routine becomes a copy of its code. The copy still polls and counts as a call, and its
// instructions get sites from which a backtrace learns of the call:
//
//   r2 = Call Twice, r1      =>      Poll;  EnterCall;  r7 = r1;  r8 = r7 + r7;  r2 = r8;  LeaveCall
#pragma once

#include <algorithm>
#include <cstdint>

#include "ir/opt/editing.h"
#include "ir/opt/loops.h"
#include "ir/program.h"
#include "support/ranges.h"

namespace scriptengine::detail::opt {

// Gives the bodies of routines as the front end has written them.
class BodySource {
 public:
  // False, with no failure pending, if it cannot.
  virtual bool WriteForInlining(Routine& routine, Body& body) = 0;

 protected:
  ~BodySource() = default;
};

class Inlining {
 public:
  // Each round goes one call deeper. Only the first copies a routine into itself, and only for the JIT: such a copy
  // must still poll and count the depth, which takes the interpreter longer than the call.
  static void Run(Routine& routine, Body& body, BodySource& source) {
    constexpr int kRounds = 3;
    bool mayRecurse = routine.program->executor.Kind() == Backend::Jit;
    for (int round = 0; round < kRounds && Inlining(routine, body, source).Round(mayRecurse); ++round)
      mayRecurse = false;
  }

 private:
  // These are in instructions, where seldom ones count for nothing.
  static constexpr std::uint32_t kMostCost = 32;
  static constexpr std::uint32_t kMostCostInLoop = 96;
  static constexpr std::uint32_t kCostOfCall = 4;
  // Inlining stops once a round has added this many, and no longer body is copied.
  static constexpr std::size_t kFullBody = 600;

  Inlining(Routine& routine, Body& body, BodySource& source) : routine_(routine), body_(body), source_(source) {}

  // Gives whether it has changed anything.
  bool Round(bool mayRecurse) {
    const auto isCandidate = [&](const Instruction& call) {
      return call.op == Op::Call && call.routine && !call.seldom && (mayRecurse || call.routine != &routine_);
    };
    if (!AnyOf(body_.code, isCandidate)) return false;
    const Loops loops(body_);
    const Vector<Instruction> old = TakeCode(body_);
    std::size_t growth = 0;
    for (std::uint32_t index = 0; index < Count(old); ++index) {
      const std::size_t before = body_.code.size();
      if (isCandidate(old[index]) && growth < kFullBody &&
          TryToInline(old[index], loops.Around(index) ? kMostCostInLoop : kMostCost)) {
        growth += body_.code.size() - before;
      } else {
        body_.code.push_back(old[index]);
      }
    }
    return growth > 0 && growth < kFullBody;
  }

  bool TryToInline(const Instruction& call, std::uint32_t mostCost) {
    Routine& callee = *call.routine;
    if (callee.inliningCost > mostCost) return false;
    Body code(routine_.program->runtime.heap.GetMemory());
    callee.inliningCost = source_.WriteForInlining(callee, code) ? CostOf(code) : UINT8_MAX;
    if (callee.inliningCost > mostCost || !Fits(call, code)) return false;
    Copy(call, code);
    return true;
  }

  static std::uint8_t CostOf(const Body& code) {
    if (!code.entries.empty() || code.code.size() > kFullBody) return UINT8_MAX;
    std::uint32_t cost = 0;
    for (const Instruction& instruction : code.code) {
      if (!instruction.seldom && instruction.op != Op::Label) cost += Has(instruction.op, kIsCall) ? kCostOfCall : 1;
    }
    return static_cast<std::uint8_t>(std::min<std::uint32_t>(cost, UINT8_MAX));
  }

  // Whether the arguments and the result can become moves. The collector could not follow a derived pointer through
  // one.
  bool Fits(const Instruction& call, const Body& code) const {
    const auto mayMove = [](const Body& owner, const Operand& value, bool toReference) {
      if (!value.isRegister || owner.BaseOf(value.Register()) == kNoRegister) return true;
      return toReference && owner.IsReference(value.Register());
    };
    for (RegisterId id = 0; id < call.operandCount; ++id) {
      if (!mayMove(body_, body_.OperandsOf(call)[id], code.IsReference(id))) return false;
    }
    return call.result == kNoRegister || AllOf(code.code, [&](const Instruction& last) {
             return last.op != Op::Return ||
                    (last.operandCount > 0 && mayMove(code, code.OperandsOf(last)[0], body_.IsReference(call.result)));
           });
  }

  void Copy(const Instruction& call, const Body& code) {
    const RegisterId firstRegister = Count(body_.registers);
    const auto rename = [&](RegisterId id) { return id == kNoRegister ? id : firstRegister + id; };
    for (RegisterId id = 0; id < Count(code.registers); ++id)
      SetBase(body_, AddRegister(body_, code.registers[id]), rename(code.BaseOf(id)));
    const LabelId firstLabel = body_.labelCount;
    const LabelId done = firstLabel + code.labelCount;
    body_.labelCount = done + 1;
    body_.storesReferences |= code.storesReferences;

    Append(body_, call, Op::Poll);
    Append(body_, call, Op::EnterCall);
    for (RegisterId id = 0; id < call.operandCount; ++id)
      Append(body_, call, Op::Move, code.registers[id], {body_.OperandsOf(call)[id]}).result = rename(id);
    Program::Inlined place = {call.routine, kNowhere, call.position};
    Position site = kNowhere;
    for (Instruction instruction : code.code) {
      if (site == kNowhere || instruction.position != place.position) {
        place.position = instruction.position;
        site = routine_.program->InlinedSite(place);
      }
      instruction.position = site;
      if (instruction.op == Op::Label || Has(instruction.op, kHasTarget)) instruction.label += firstLabel;
      if (instruction.op != Op::Return) {
        AppendCopy(body_, code, instruction, rename);
        continue;
      }
      if (call.result != kNoRegister) {
        instruction.op = Op::Move;
        instruction.type = call.type;
        AppendCopy(body_, code, instruction, rename).result = call.result;
      }
      Append(body_, instruction, Op::Jump).label = done;
    }
    Append(body_, call, Op::Label).label = done;
    Append(body_, call, Op::LeaveCall);
  }

  Routine& routine_;
  Body& body_;
  BodySource& source_;
};

}  // namespace scriptengine::detail::opt
