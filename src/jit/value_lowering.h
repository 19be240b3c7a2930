// Lowers arithmetic, conversions and loads.
#pragma once

#include <cstdint>

#include "jit/call_lowering.h"

namespace scriptengine::detail::jit {

class ValueLowering : public CallLowering {
 public:
  using CallLowering::CallLowering;

 protected:
  void Produce(const Instruction& instruction, const Place& to) {
    if (NeedsHelper(body_, instruction)) return CallHelper(instruction, to);
    if (instruction.op == Op::Load) return Load(to, MemoryOf(instruction, 0));
    const Place first = In(instruction, 0);
    switch (instruction.op) {
      case Op::Binary: return Binary(instruction.operation, to, first.As(to.type), In(instruction, 1).As(to.type));
      case Op::Negate: return machine_.Negate(to, first);
      case Op::Compare: return machine_.Compare(instruction.condition, to, first, In(instruction, 1));
      case Op::Convert:
        if (IsFloat(to.type)) return machine_.ConvertToFloat(to, first);
        return Widen(to, SizeOf(instruction.type) < SizeOf(first.type) ? first.As(instruction.type) : first);
      default: return machine_.Move(to, first);
    }
  }

  // False if the divisor is the constant 0.
  bool CheckDivisor(const Place& divisor) {
    const LabelId exit = ExitFor(Trap::DivisionByZero);
    if (divisor.IsConstant()) return machine_.Jump(exit), false;
    Place tested = divisor;
    if (IsPair(divisor.type)) {
      tested = InRegister(Scalar::U32, Machine::kScratch);
      machine_.Binary(Operator::Or, tested, divisor.As(Scalar::U32),
                      InMemory(Scalar::U32, divisor.reg, divisor.Signed() + 4));
    }
    machine_.Branch(Condition::Equal, true, tested, Immediate(tested.type, 0), exit);
    return true;
  }

  // The memory that a Load or Store names from that operand on.
  Place MemoryOf(const Instruction& instruction, std::uint32_t first) {
    const Place base = In(instruction, first);
    Place memory = InMemory(instruction.type, kNoReg, instruction.offset);
    if (base.IsConstant()) {
      memory.bits += base.bits;
    } else {
      memory.reg = InSomeRegister(base, Machine::kBaseScratch).reg;
    }
    if (instruction.operandCount == first + 1) return memory;
    memory.index = InSomeRegister(In(instruction, first + 1), Machine::kIndexScratch).reg;
    if (!IsPair(memory.type)) return memory;
    // The halves of a pair are reached apart, and an index would then be scaled by the size of a half.
    const Place address = InRegister(kPointerScalar, Machine::kBaseScratch);
    machine_.Move(address, {memory.bits, Place::Kind::Address, memory.type, memory.reg, memory.index});
    return InMemory(memory.type, address.reg, 0);
  }

 private:
  // Unsigned division by a power of two is a shift or a mask.
  void Binary(Operator operation, const Place& to, const Place& left, Place right) {
    const bool divides = operation == Operator::Divide || operation == Operator::Modulo;
    if (divides && !IsFloat(to.type) && !IsSigned(to.type) && right.IsConstant()) {
      const Slot divisor = Extended(to.type, right.bits);
      if (IsPowerOfTwo(divisor)) {
        right.bits = operation == Operator::Divide ? Lowest(divisor) : divisor - 1;
        operation = operation == Operator::Divide ? Operator::ShiftRight : Operator::And;
      }
    }
    machine_.Binary(operation, to, left, right);
  }

  void Load(const Place& to, const Place& memory) {
    if (memory.type != Scalar::Bool) return Widen(to, memory);
    const Place byte = InRegister(Scalar::U32, Machine::kScratch);
    machine_.Extend(byte, memory);
    machine_.Compare(Condition::NotEqual, to, byte, Immediate(0));
  }
};

}  // namespace scriptengine::detail::jit
