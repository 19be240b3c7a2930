// Rewrites one instruction whose operands have become constants, or that has a cheaper form.
#pragma once

#include <cmath>
#include <cstdint>
#include <utility>

#include "ir/opt/editing.h"

namespace scriptengine::detail::opt {

class Folding {
 public:
  Folding(Body& body, Instruction& instruction) : instruction_(instruction), operands_(OperandsIn(body, instruction)) {}

  // Gives false if nothing is left of the instruction.
  bool Run() {
    const Scalar type = instruction_.type;
    if (IsAccess(instruction_.op)) FoldIndex();
    switch (instruction_.op) {
      case Op::Binary: Binary(); break;
      case Op::Negate:
        if (AreConstant()) Becomes(Constant(type, Negate(type, operands_[0].bits)));
        break;
      case Op::Math:
        if (AreConstant())
          Becomes(Constant(type, Evaluate(instruction_.function, type, operands_[0].bits, operands_[1].bits)));
        break;
      case Op::Convert:
        if (AreConstant()) Becomes(Constant(type, Convert(type, operands_[0].type, operands_[0].bits)));
        break;
      case Op::Compare:
        if (AreConstant()) Becomes(Constant<std::int32_t>(Holds()));
        PutConstantLast();
        break;
      case Op::Branch: return Branch();
      case Op::CheckIndex: return !AreConstant() || FromSlot<std::uint32_t>(operands_[0].bits) >= operands_[1].bits;
      default: break;
    }
    return true;
  }

  // A larger index, or a negative one, would not fit into the offset. Its access is hardly ever reached.
  static bool IsSmallIndex(const Operand& index) { return index.bits < Slot{1} << 20; }

 private:
  bool AreConstant() const {
    return operands_[0].IsConstant() && operands_[instruction_.operandCount - 1].IsConstant();
  }
  bool Holds() const {
    return Evaluate(instruction_.condition, operands_[0].type, operands_[0].bits, operands_[1].bits);
  }

  void Becomes(Operand value) {
    instruction_.op = Op::Move;
    instruction_.operandCount = 1;
    operands_[0] = value;
  }

  void PutConstantLast() {
    if (instruction_.op == Op::Move || operands_[0].isRegister) return;
    std::swap(operands_[0], operands_[1]);
    operands_[0].type = operands_[1].type;
    instruction_.condition = Mirrored(instruction_.condition);
  }

  bool Branch() {
    if (!AreConstant()) {
      PutConstantLast();
      return true;
    }
    if (!Holds()) return false;
    instruction_.op = Op::Jump;
    instruction_.type = Scalar::Void;
    instruction_.operandCount = 0;
    return true;
  }

  void FoldIndex() {
    const std::uint32_t place = AddressPlace(instruction_.op) + 1;
    if (instruction_.operandCount == place || operands_[place].isRegister) return;
    instruction_.offset = static_cast<std::int32_t>(static_cast<Slot>(instruction_.offset) +
                                                    operands_[place].bits * SizeOf(instruction_.type));
    --instruction_.operandCount;
  }

  void Binary() {
    const Scalar type = instruction_.type;
    const Operator operation = instruction_.operation;
    if (AreConstant()) {
      if (!DividesByZero(operation, type, operands_[1].bits))
        Becomes(Constant(type, Evaluate(operation, type, operands_[0].bits, operands_[1].bits)));
      return;
    }
    const bool commutes = operation == Operator::Add || operation == Operator::Multiply ||
                          (operation >= Operator::And && operation <= Operator::Xor);
    if (commutes && operands_[0].IsConstant() && !IsNan(operands_[0])) std::swap(operands_[0], operands_[1]);
    if (operands_[1].isRegister) return;
    if (IsFloat(type)) {
      if (operation == Operator::Divide) DivideByConstant();
      if (instruction_.operation == Operator::Multiply) MultiplyByConstant();
      return;
    }
    const bool scales = operation == Operator::Multiply || operation == Operator::Divide;
    const bool hasNeutral = operation != Operator::Modulo && operation != Operator::And;
    if (hasNeutral && operands_[1].bits == (scales ? 1 : 0)) Becomes(operands_[0]);
  }

  // Of two NaNs, a processor gives the first.
  static bool IsNan(const Operand& constant) {
    return Evaluate(Condition::NotEqual, constant.type, constant.bits, constant.bits);
  }

  // The reciprocal of a power of two is exact, so multiplying by it gives the same.
  void DivideByConstant() {
    const Scalar type = instruction_.type;
    int exponent = 0;
    const double fraction = std::frexp(FromSlot<double>(Convert(Scalar::F64, type, operands_[1].bits)), &exponent);
    if (fraction != 0.5 || exponent < -100 || exponent > 100) return;
    instruction_.operation = Operator::Multiply;
    operands_[1] = Constant(type, Convert(type, Scalar::F64, ToSlot(std::ldexp(1.0, 1 - exponent))));
  }

  // An addition takes less time, and rounds alike.
  void MultiplyByConstant() {
    if (FromSlot<double>(Convert(Scalar::F64, instruction_.type, operands_[1].bits)) != 2 || !operands_[0].isRegister)
      return;
    instruction_.operation = Operator::Add;
    operands_[1] = operands_[0];
  }

  Instruction& instruction_;
  Operand* operands_;
};

}  // namespace scriptengine::detail::opt
