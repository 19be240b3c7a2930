// Lowers returns, and calls of the host, of helpers and of other routines.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include "jit/helpers.h"
#include "jit/lowering_base.h"
#include "jit/patterns.h"

namespace scriptengine::detail::jit {

class CallLowering : public LoweringBase {
 public:
  using LoweringBase::LoweringBase;

 protected:
  void CallHelper(const Instruction& instruction, const Place& to) {
    frame_.ExchangeRoundCall(Direction::Save, index_);
    ArgumentList arguments;
    arguments.Add(Immediate(Recipe(instruction, In(instruction, 0).type)));
    arguments.Add(In(instruction, 0), Scalar::U64);
    arguments.Add(instruction.operandCount > 1 ? In(instruction, 1) : Immediate(0), Scalar::U64);
    arguments.Call(machine_, CodeOf(Compute));
    machine_.Move(to, Result(to.type));
    RestoreAfterCall(to);
  }

  void CallHost(const Instruction& call, const Place& to) {
    const Callee& callee = *call.callee;
    const bool direct = callee.direct && !options_.catchesCalls;
    if (!survey_.sharesDepth) ExchangeDepth(machine_, Direction::Save, state_);
    frame_.ExchangeRoundCall(Direction::Save, index_);
    direct ? CallDirectly(call) : CallThroughSlots(call);
    MarkSite();
    if (direct && IsFloat(call.type)) {
      machine_.TakeFloatResult(to);
    } else if (to && IsFloat(call.type)) {
      machine_.Move(to, Result(call.type));
    } else if (to) {
      Widen(to, Result(call.type));
    }
    RestoreAfterCall(to);
    if (!callee.fallible && !options_.catchesCalls) return;
    machine_.Check(InMemory(Scalar::U8, &state_.failed));
    translation_.checks.push_back(position_);
  }

  void Call(const Instruction& call, const Place& to) {
    const Place depth =
        Machine::kDepth == kNoReg ? InMemory(Scalar::I32, &state_.depthLeft) : InRegister(Scalar::I32, Machine::kDepth);
    machine_.JumpOnStack(true, StackLimit(), ExitFor(Trap::StackLimit));
    if (runtime_.options.budget != 0) machine_.CountDown(Budget(), true, ExitFor(Trap::Budget));
    if (!std::exchange(holdsDepth_, false)) {
      frame_.ShareDepth(Direction::Restore);
      machine_.CountDown(depth, true, ExitFor(Trap::CallDepth));
    }
    frame_.ExchangeRoundCall(Direction::Save, index_);
    ParallelMove moves(machine_);
    for (std::uint32_t index = 0; index < call.operandCount; ++index) {
      const Place value = In(call, index);
      moves.Add(ScriptArgumentPlace(value.type, index, state_), value);
    }
    moves.Finish();
    CallRoutine(*call.routine);
    MarkSite();
    if (to) machine_.Move(to, Result(to.type));
    holdsDepth_ = !survey_.sharesDepth && CallFollows(body_, index_);
    if (!holdsDepth_) {
      machine_.Binary(Operator::Add, depth, depth, Immediate(1));
      frame_.ShareDepth(Direction::Save);
    }
    RestoreAfterCall(to);
  }

  void Return(const Place& value) {
    if (options_.caller == Caller::C && IsFloat(value.type)) {
      machine_.GiveFloatResult(value);
    } else if (value) {
      machine_.Move(Result(value.type), value);
    }
    frame_.Close();
    machine_.Return();
  }

 private:
  // Constant arguments: none can be in another's way, so each goes straight to its place.
  bool CallWithConstants(const Callee& callee, OperandRange operands) {
    if (Machine::kPushesArguments || callee.signature->variadic || callee.closure) return false;
    for (const Operand& operand : operands) {
      if (operand.isRegister) return false;
    }
    ArgumentPlacer placer;
    for (const Operand& operand : operands) {
      const Place value = Immediate(Promoted(operand.type), operand.bits);
      const Placement placement = placer.Next(value.type);
      placement.kind == Placement::Kind::Stack ? machine_.PassOnStack(placement.index, value)
                                               : machine_.Move(InRegister(value.type, RegisterFor(placement)), value);
    }
    machine_.Call(Immediate(callee.address));
    return true;
  }

  void CallDirectly(const Instruction& call) {
    if (CallWithConstants(*call.callee, body_.OperandsOf(call))) return;
    ArgumentList arguments(*call.callee->signature);
    if (call.callee->closure) arguments.Add(Immediate(call.callee->closure));
    for (const Operand& operand : body_.OperandsOf(call)) arguments.Add(frame_.PlaceOf(operand));
    arguments.Call(machine_, call.callee->address);
  }

  void CallThroughSlots(const Instruction& call) {
    const bool withTypes = options_.catchesCalls && call.callee->signature->variadic;
    for (std::uint32_t index = 0; index < call.operandCount; ++index) {
      const Place value = In(call, index);
      machine_.Move(frame_.ThunkSlot(index, value.type), value);
      if (withTypes) machine_.Move(frame_.ThunkSlot(call.operandCount + index, Scalar::U32), Immediate(value.type));
    }
    ArgumentList arguments;
    arguments.Add(Immediate(call.callee));
    arguments.Add(AddressOf(frame_.ThunkSlot(0, Scalar::U64)));
    if (options_.catchesCalls) {
      arguments.Add(Immediate(call.operandCount));
      arguments.Add(Immediate(&runtime_));
    }
    arguments.Call(machine_, options_.catchesCalls ? CodeOf(CallCatching) : CodeOf(call.callee->thunk));
  }

  // Direct calls: only a routine that has no code yet is reached through its cell.
  void CallRoutine(Routine& routine) {
    if (&routine == translation_.routine) return machine_.Call(start_);
    if (routine.translation) return machine_.Call(Immediate(routine.code));
    routine.code = options_.stubs.translate;
    machine_.Move(InRegister(kPointerScalar, Machine::kScratch), Immediate(&routine));
    machine_.Call(InMemory(kPointerScalar, Machine::kScratch, offsetof(Routine, code)));
  }

  // Nothing needs restoring on the way to a Return, and a forwarded result must not be overwritten.
  void RestoreAfterCall(const Place& to) {
    if (!to.IsIn(Machine::kResult) || Next().op != Op::Return || !FeedsOnlyNext(body_.code[index_], Op::Return)) {
      frame_.ExchangeRoundCall(Direction::Restore, index_);
    }
  }

  bool holdsDepth_ = false;  // The call before has left the depth counted down.
};

}  // namespace scriptengine::detail::jit
