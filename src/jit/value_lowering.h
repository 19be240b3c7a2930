// Lowers arithmetic, conversions and loads.
#pragma once

#include <cstdint>

#include "jit/call_lowering.h"

namespace scriptengine::detail::jit {

class ValueLowering {
 public:
  ValueLowering(LoweringContext& context, CallLowering& calls)
      : context_(context), machine_(context.machine), calls_(calls) {}

  // Computes the result of an instruction that is no call.
  SCRIPTENGINE_COLD void Produce(const Instruction& instruction, const Location& to) {
    if (NeedsHelper(context_.body, instruction)) return calls_.CallHelper(instruction, to);
    if (instruction.op == Op::Load) return Load(to, MemoryOf(instruction, 0));
    const Location first = context_.In(instruction, 0);
    switch (instruction.op) {
      case Op::Binary:
        return Binary(instruction.operation, to, first.As(to.type), context_.In(instruction, 1).As(to.type));
      case Op::Negate: return machine_.Negate(to, first);
      case Op::Math: return machine_.Math(instruction.function, to, first, context_.In(instruction, 1));
      case Op::Compare: return machine_.Compare(instruction.condition, to, first, context_.In(instruction, 1));
      case Op::Convert:
        if (IsFloat(to.type)) return machine_.ConvertToFloat(to, first);
        if (IsFloat(first.type)) return machine_.ConvertToInteger(to, first);
        return context_.Widen(to, SizeOf(instruction.type) < SizeOf(first.type) ? first.As(instruction.type) : first);
      default: return machine_.Move(to, first);
    }
  }

  // Writes the load at hand and the arithmetic after it as one, if it can.
  SCRIPTENGINE_COLD bool FuseWithArithmetic(const Instruction& load) {
    const std::uint32_t place = PlaceOfMemoryOperand(context_.body, context_.frame.liveness.spans, context_.index);
    if (place == kNoPlace || !context_.Uses(Optimisation::MemoryOperands)) return false;
    const Instruction& user = context_.body.code[++context_.index];
    machine_.Binary(user.operation, context_.frame.LocationOf(user.result, user.type), context_.In(user, 1 - place),
                    MemoryOf(load, 0));
    return true;
  }

  // False if the divisor is the constant 0.
  bool CheckDivisor(const Location& divisor) {
    const LabelId exit = context_.ExitFor(Trap::DivisionByZero);
    if (divisor.IsConstant()) {
      machine_.Jump(exit);
      return false;
    }
    Location tested = divisor;
    if (IsPair(divisor.type)) {
      tested = InRegister(Scalar::U32, Machine::kScratch);
      machine_.Binary(Operator::Or, tested, divisor.As(Scalar::U32),
                      InMemory(Scalar::U32, divisor.reg, divisor.Signed() + 4));
    }
    machine_.Branch(Condition::Equal, true, tested, Immediate(tested.type, 0), exit);
    return true;
  }

  // The memory that a Load or Store names from that operand on.
  Location MemoryOf(const Instruction& instruction, std::uint32_t first) {
    const Location base = context_.In(instruction, first);
    Location memory = InMemory(instruction.type, kNoReg, instruction.offset);
    if (base.IsConstant()) {
      memory.bits += base.bits;
    } else {
      memory.reg = context_.InSomeRegister(base, Machine::kBaseScratch).reg;
    }
    if (instruction.operandCount == first + 1) return memory;
    memory.index = context_.InSomeRegister(context_.In(instruction, first + 1), Machine::kIndexScratch).reg;
    if (!IsPair(memory.type)) return memory;
    // The halves of a pair are reached apart, and an index would then be scaled by the size of a half.
    const Location address = InRegister(kPointerScalar, Machine::kBaseScratch);
    machine_.Move(address, {memory.bits, Location::Kind::Address, memory.type, memory.reg, memory.index});
    return InMemory(memory.type, address.reg, 0);
  }

 private:
  // Unsigned division by a power of two is a shift or a mask.
  void Binary(Operator operation, const Location& to, const Location& left, Location right) {
    const bool divides = operation == Operator::Divide || operation == Operator::Modulo;
    if (divides && !IsFloat(to.type) && !IsSigned(to.type) && right.IsConstant()) {
      const Slot divisor = Extended(to.type, right.bits);
      if (IsPowerOfTwo(divisor) && context_.Uses(Optimisation::DivisionByShift)) {
        right.bits = operation == Operator::Divide ? Lowest(divisor) : divisor - 1;
        operation = operation == Operator::Divide ? Operator::ShiftRight : Operator::And;
      }
    }
    machine_.Binary(operation, to, left, right);
  }

  void Load(const Location& to, const Location& memory) {
    if (memory.type != Scalar::Bool) return context_.Widen(to, memory);
    const Location byte = InRegister(Scalar::U32, Machine::kScratch);
    machine_.Extend(byte, memory);
    machine_.Compare(Condition::NotEqual, to, byte, Immediate(0));
  }

  LoweringContext& context_;
  Machine& machine_;
  CallLowering& calls_;
};

}  // namespace scriptengine::detail::jit
