// Removes what the other passes have left without a use: results that nothing reads, needless jumps and labels, and
// copies of what has just been computed.
#pragma once

#include <cstdint>

#include "ir/opt/editing.h"

namespace scriptengine::detail::opt {

class Cleanup {
 public:
  static void Run(Body& body) {
    Cleanup cleanup(body);
    cleanup.RemoveUnread();
    // Two instructions may become neighbours only when a label between them has gone.
    cleanup.JoinNeighbours();
    cleanup.JoinNeighbours();
  }

 private:
  explicit Cleanup(Body& body)
      : body_(body), uses_(CountUses(body)), jumps_(body.labelCount, 0, body.code.get_allocator()) {
    for (const Instruction& instruction : body.code) {
      if (Has(instruction.op, kHasTarget)) ++jumps_[instruction.label];
    }
    for (const LabelId entry : body.entries) ++jumps_[entry];
  }

  void RemoveUnread() {
    Vector<std::uint8_t> isRemoved(body_.code.size(), 0, body_.code.get_allocator());
    for (std::size_t index = body_.code.size(); index-- > 0;) {
      const Instruction& instruction = body_.code[index];
      if (instruction.result == kNoRegister || uses_[instruction.result].reads > 0) continue;
      if (Has(instruction.op, kIsCall) || MayDivideByZero(body_, instruction)) continue;
      isRemoved[index] = 1;
      for (const Operand& operand : body_.OperandsOf(instruction)) {
        if (operand.isRegister) --uses_[operand.Register()].reads;
      }
    }
    RemoveMarked(body_, isRemoved);
  }

  void JoinNeighbours() {
    Vector<Instruction>& code = body_.code;
    for (const Instruction& next : TakeCode(body_)) {
      if (next.op == Op::Label) ShortenWayTo(next.label);
      if (code.empty() || !IsAbsorbed(code.back(), next)) code.push_back(next);
    }
  }

  // The label is about to be appended.
  void ShortenWayTo(LabelId label) {
    Vector<Instruction>& code = body_.code;
    if (code.empty() || !Has(code.back().op, kHasTarget) || code.back().polls) return;
    if (code.back().label != label) {
      // A branch that only steps over a jump becomes the opposite branch.
      Instruction* branch = code.size() > 1 ? &code.back() - 1 : nullptr;
      if (code.back().op != Op::Jump || !branch || branch->op != Op::Branch || branch->label != label) return;
      if (!HasOpposite(branch->condition, branch->type)) return;
      branch->condition = Negated(branch->condition);
      branch->label = code.back().label;
    }
    code.pop_back();
    --jumps_[label];
  }

  // A NaN fails both `<` and `>=`.
  static bool HasOpposite(Condition condition, Scalar type) {
    return !IsFloat(type) || condition <= Condition::NotEqual;
  }

  // Gives whether `last`, which it may change, does the work of both.
  bool IsAbsorbed(Instruction& last, const Instruction& next) {
    if (next.op == Op::Label) return jumps_[next.label] == 0 && last.seldom == next.seldom && FallsThrough(last);
    const OperandRange operands = body_.OperandsOf(next);
    const bool feedsOnlyNext = operands.count > 0 && operands[0].isRegister && operands[0].Register() == last.result &&
                               uses_[last.result].reads == 1;
    if (!feedsOnlyNext) return false;
    if (next.op == Op::Move) {
      if (body_.BaseOf(last.result) != kNoRegister || body_.BaseOf(next.result) != kNoRegister) return false;
      last.result = next.result;
      return true;
    }
    if (next.op != Op::Branch || last.op != Op::Compare || next.condition > Condition::NotEqual) return false;
    const Scalar type = body_.OperandsOf(last)[0].type;
    const bool negates = next.condition == Condition::Equal;
    if (operands[1].isRegister || operands[1].bits != 0 || (negates && !HasOpposite(last.condition, type)))
      return false;
    Instruction branch = next;
    branch.type = type;
    branch.condition = negates ? Negated(last.condition) : last.condition;
    branch.firstOperand = last.firstOperand;
    last = branch;
    return true;
  }

  Body& body_;
  Vector<Uses> uses_;
  Vector<std::uint32_t> jumps_;  // To each label.
};

}  // namespace scriptengine::detail::opt
