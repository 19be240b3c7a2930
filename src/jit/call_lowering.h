// Lowers returns, and calls of the host, of helpers and of other routines.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include "jit/helpers.h"
#include "jit/lowering_context.h"
#include "jit/patterns.h"

namespace scriptengine::detail::jit {

class CallLowering {
 public:
  explicit CallLowering(LoweringContext& context) : context_(context), machine_(context.machine) {}

  // For a computation that the processor has no short code for.
  SCRIPTENGINE_COLD void CallHelper(const Instruction& instruction, const Location& to) {
    context_.frame.ExchangeRoundCall(Direction::Save, context_.index);
    ArgumentList arguments;
    arguments.Add(Immediate(Recipe(instruction, context_.In(instruction, 0).type)));
    arguments.Add(context_.In(instruction, 0), Scalar::U64);
    arguments.Add(instruction.operandCount > 1 ? context_.In(instruction, 1) : Immediate(0), Scalar::U64);
    arguments.Call(machine_, CodeOf(Compute));
    machine_.Move(to, ResultRegister(to.type));
    RestoreAfterCall(to);
  }

  void CallHost(const Instruction& call, const Location& to) {
    const Callee& callee = *call.callee;
    const bool direct = callee.direct && !context_.options.caughtCalls;
    if (!context_.survey.sharesDepth) ExchangeDepth(machine_, Direction::Save, context_.state);
    context_.frame.ExchangeRoundCall(Direction::Save, context_.index);
    if (direct) {
      CallDirectly(call);
    } else {
      CallThroughSlots(call);
    }
    context_.MarkSite();
    if (direct && IsFloat(call.type)) {
      machine_.TakeFloatResult(to);
    } else if (to && IsFloat(call.type)) {
      machine_.Move(to, ResultRegister(call.type));
    } else if (to) {
      context_.Widen(to, ResultRegister(call.type));
    }
    RestoreAfterCall(to);
    if (!callee.fallible && !context_.options.caughtCalls) return;
    if (context_.survey.uncheckedCalls != 0 && FailsOnlyByCallback(callee)) return;
    machine_.Check(InMemory(Scalar::U8, &context_.state.failed));
    context_.translation.checks.push_back(context_.position);
  }

  SCRIPTENGINE_NOINLINE void Poll() {
    machine_.JumpOnStack(true, context_.StackLimit(), context_.ExitFor(Trap::StackLimit));
    if (context_.HasBudget()) machine_.CountDown(context_.Budget(), true, context_.ExitFor(Trap::Budget));
  }

  // For an EnterCall or a LeaveCall.
  SCRIPTENGINE_COLD void CountInlinedCall(bool enters) {
    context_.frame.ShareDepth(Direction::Restore);
    if (enters) {
      machine_.CountDown(Depth(), true, context_.ExitFor(Trap::CallDepth));
    } else {
      machine_.Binary(Operator::Add, Depth(), Depth(), Immediate(1));
    }
    context_.frame.ShareDepth(Direction::Save);
  }

  SCRIPTENGINE_COLD void Call(const Instruction& call, const Location& to) {
    const Location depth = Depth();
    Poll();
    if (!std::exchange(holdsDepth_, false)) {
      context_.frame.ShareDepth(Direction::Restore);
      machine_.CountDown(depth, true, context_.ExitFor(Trap::CallDepth));
    }
    context_.frame.ExchangeRoundCall(Direction::Save, context_.index);
    ParallelMove moves(machine_);
    for (std::uint32_t index = 0; index < call.operandCount; ++index) {
      const Location value = context_.In(call, index);
      const bool isRoutine = !call.routine && index + 1 == call.operandCount;
      moves.Add(isRoutine ? IndirectRoutine() : ScriptArgumentLocation(value.type, index, context_.state), value);
    }
    moves.Finish();
    if (call.routine) {
      CallRoutine(*call.routine);
    } else {
      CallThroughCell(IndirectRoutine());
    }
    context_.MarkSite();
    if (to) machine_.Move(to, ScriptResultLocation(to.type));
    holdsDepth_ = context_.Uses(Optimisation::DepthMerging) && !context_.survey.sharesDepth &&
                  CallFollows(context_.body, context_.index);
    if (!holdsDepth_) {
      machine_.Binary(Operator::Add, depth, depth, Immediate(1));
      context_.frame.ShareDepth(Direction::Save);
    }
    RestoreAfterCall(to);
  }

  void GiveResult(const Location& value) {
    if (context_.options.caller == Caller::C && IsFloat(value.type)) return machine_.GiveFloatResult(value);
    machine_.Move(ScriptResultLocation(value.type), value);
    machine_.Move(ResultRegister(value.type), ScriptResultLocation(value.type));
  }

  void Return(const Location& value) {
    if (value) GiveResult(value);
    context_.frame.Close();
    machine_.Return();
  }

 private:
  Location Depth() const {
    return Machine::kDepth == kNoReg ? InMemory(Scalar::I32, &context_.state.depthLeft)
                                     : InRegister(Scalar::I32, Machine::kDepth);
  }

  // No constant can be in another's way, so each goes straight to its register. The general way gives the same code,
  // but takes longer, and a sequence script is mostly such calls.
  bool CallWithConstants(const Callee& callee, OperandRange operands) {
    if (Machine::kPushesArguments || callee.signature->variadic || callee.closure) return false;
    for (const Operand& operand : operands) {
      if (operand.isRegister) return false;
    }
    ArgumentPlacer placer;
    for (const Operand& operand : operands) {
      const Location value = Immediate(Promoted(operand.type), operand.bits);
      const Placement placement = placer.Next(value.type);
      if (placement.kind == Placement::Kind::Stack) {
        machine_.PassOnStack(placement.index, value);
      } else {
        machine_.Move(InRegister(value.type, RegisterFor(placement)), value);
      }
    }
    machine_.Call(Immediate(callee.address));
    return true;
  }

  void CallDirectly(const Instruction& call) {
    const Callee& callee = *call.callee;
    if (CallWithConstants(callee, context_.body.OperandsOf(call))) return;
    ArgumentList arguments(*callee.signature);
    if (callee.PassesClosure()) arguments.Add(Immediate(callee.closure));
    for (const Operand& operand : context_.body.OperandsOf(call)) arguments.Add(context_.frame.LocationOf(operand));
    arguments.Call(machine_, callee.holdsPlainMember ? FromSlot<CodeAddress>(LoadScalar(kPointerScalar, callee.closure))
                                                     : callee.address);
  }

  SCRIPTENGINE_COLD void CallThroughSlots(const Instruction& call) {
    const bool withTypes = context_.options.caughtCalls && call.callee->signature->variadic;
    for (std::uint32_t index = 0; index < call.operandCount; ++index) {
      const Location value = context_.In(call, index);
      machine_.Move(context_.frame.ThunkSlot(index, value.type), value);
      if (withTypes)
        machine_.Move(context_.frame.ThunkSlot(call.operandCount + index, Scalar::U32), Immediate(value.type));
    }
    ArgumentList arguments;
    arguments.Add(Immediate(call.callee));
    arguments.Add(AddressOf(context_.frame.ThunkSlot(0, Scalar::U64)));
    if (context_.options.caughtCalls) {
      arguments.Add(Immediate(call.operandCount));
      arguments.Add(Immediate(context_.options.caughtCalls));
      std::uint32_t slot = 2 * call.operandCount;
      for (const Location& part : {InRegister(kPointerScalar, Machine::kFrame), Immediate(context_.translation.routine),
                                   Immediate(context_.position)}) {
        machine_.Move(context_.frame.ThunkSlot(slot++, part.type), part);
      }
    }
    arguments.Call(machine_, context_.options.caughtCalls ? CodeOf(CallCatching) : CodeOf(call.callee->thunk));
  }

  // Direct calls: only a routine that has no code yet is reached through its cell.
  void CallRoutine(Routine& routine) {
    if (context_.Uses(Optimisation::DirectCalls)) {
      if (&routine == context_.translation.routine) return machine_.Call(context_.start);
      if (routine.translation) return machine_.Call(Immediate(routine.code));
    }
    if (!routine.translation) routine.code = context_.options.stubs.translate;
    CallThroughCell(Immediate(&routine));
  }

  Location IndirectRoutine() const { return InMemory(kPointerScalar, &context_.state.arguments[kMostSlots]); }

  void CallThroughCell(const Location& routine) {
    machine_.Move(InRegister(kPointerScalar, Machine::kScratch), routine);
    machine_.Call(InMemory(kPointerScalar, Machine::kScratch, offsetof(Routine, code)));
  }

  // Nothing needs restoring on the way to a Return, and a forwarded result must not be overwritten.
  void RestoreAfterCall(const Location& to) {
    if (!to.IsIn(Machine::kResult) || context_.Next().op != Op::Return ||
        !context_.FeedsOnlyNext(context_.body.code[context_.index], Op::Return)) {
      context_.frame.ExchangeRoundCall(Direction::Restore, context_.index);
    }
  }

  LoweringContext& context_;
  Machine& machine_;
  bool holdsDepth_ = false;  // The call before has left the depth counted down.
};

}  // namespace scriptengine::detail::jit
