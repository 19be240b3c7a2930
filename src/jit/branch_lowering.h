// Lowers jumps, branches and polls, taking the fewest jumps that the order of the code allows.
#pragma once

#include <cstdint>

#include "jit/value_lowering.h"

namespace scriptengine::detail::jit {

class BranchLowering : public ValueLowering {
 public:
  using ValueLowering::ValueLowering;

 protected:
  static constexpr std::uint32_t kUnrolledRounds = 4;

  struct UnrolledLoop {
    const Instruction* foot = nullptr;
    LabelId after = 0;
    bool calls = false;
    std::uint32_t round = 0;
  };

  // A comparison, and whether it is to hold or not.
  struct Test {
    const Instruction& comparison;
    bool holds;
  };

  // Seldom code last: the body is written in two parts. This gives the first instruction from there on in this one.
  std::uint32_t InThisPart(std::uint32_t index) const {
    while (index < body_.code.size() && body_.code[index].seldom != writesSeldom_) ++index;
    return index;
  }

  void StepOverOtherPart(LabelId start) {
    if (index_ == 0 || FallsThrough(body_.code[index_ - 1])) machine_.Jump(start);
    index_ = InThisPart(index_) - 1;
  }

  bool IsLastRound() const { return unrolled_.round + 1 == kUnrolledRounds; }

  // Early return: if the body opens by testing its arguments and returning one or a constant, as the base case of
  // a recursion does, that comes before the frame is made.
  void ReturnEarly() {
    const Instruction& branch = body_.code[0];
    if (options_.caller != Caller::Script || branch.op != Op::Branch || NeedsHelper(body_, branch)) return;
    if (Next().op != Op::Return || !IsLabelAt(branch.label, 2) || Next(2).seldom) return;
    const auto arrival = [&](const Instruction& instruction, std::uint32_t index) {
      const Operand& operand = body_.OperandsOf(instruction)[index];
      return operand.isRegister ? ScriptArgumentPlace(Promoted(operand.type), operand.Register(), state_)
                                : frame_.PlaceOf(operand);
    };
    if (IsFloat(branch.type)) return;
    const LabelId rest = machine_.NewLabel();
    machine_.Branch(branch.condition, true, arrival(branch, 0), arrival(branch, 1), rest);
    if (Next().operandCount > 0) machine_.Move(Result(Promoted(Next().type)), arrival(Next(), 0));
    machine_.Return();
    machine_.Bind(rest);
    index_ = 2;
  }

  // Compare-and-branch fusion: a comparison that only decides a branch makes no 0 or 1.
  bool FuseWithBranch(const Instruction& comparison) {
    if (!FeedsOnlyNext(comparison, Op::Branch) || NeedsHelper(body_, comparison)) return false;
    const Instruction& branch = Next();
    const Operand& other = body_.OperandsOf(branch)[1];
    if (branch.condition > Condition::NotEqual || !other.IsConstant() || other.bits != 0) return false;
    ++index_;
    position_ = branch.position;
    Branch({comparison, branch.condition == Condition::NotEqual}, branch);
    return true;
  }

  void Branch(const Test& test, const Instruction& branch) {
    if (&branch == unrolled_.foot) {
      EndRound(&test);
    } else if (branch.polls) {
      const LabelId past = machine_.NewLabel();
      JumpIf({test.comparison, !test.holds}, past);
      Jump(branch);
      machine_.Bind(past);
    } else if (Next().op == Op::Jump && !Next().polls && LabelFollows(branch.label, 2)) {
      // Branch inversion: one jump instead of a branch round a jump.
      JumpIf({test.comparison, !test.holds}, TargetOf(Next().label));
      ++index_;
    } else if (Next().seldom != writesSeldom_ && LabelFollows(branch.label, 1)) {
      JumpIf({test.comparison, !test.holds}, Next().label);
      index_ = InThisPart(index_ + 1) - 1;
    } else if (!IsLabelAt(branch.label, index_ + 2) || !MoveUnless(test, Next())) {
      JumpIf(test, TargetOf(branch.label));
    }
  }

  void Jump(const Instruction& jump) {
    if (&jump == unrolled_.foot) return EndRound(nullptr);
    if (!jump.polls) return LabelFollows(jump.label, 1) ? void() : JumpOrReturn(jump.label);
    PollAndJump(jump.label);
  }

  void Switch(const Place& entry) {
    if (body_.entries.size() == 1) return LabelFollows(body_.entries[0], 1) ? void() : machine_.Jump(body_.entries[0]);
    Place cell = InMemory(kPointerScalar, translation_.switchTable.data());
    cell.index = InSomeRegister(entry.As(Scalar::U32), Machine::kIndexScratch).reg;
    machine_.JumpTo(InSomeRegister(cell, Machine::kScratch).reg);
  }

  Vector<Label> labels_ = SurveyLabels(body_, frame_.liveness);
  UnrolledLoop unrolled_;
  bool writesSeldom_ = false;

 private:
  bool IsLabelAt(LabelId label, std::uint32_t index) const {
    return index < body_.code.size() && body_.code[index].op == Op::Label && body_.code[index].label == label;
  }

  bool LabelFollows(LabelId label, std::uint32_t ahead) const { return IsLabelAt(label, InThisPart(index_ + ahead)); }
  LabelId TargetOf(LabelId label) const { return labels_[labels_[label].onward].target; }

  // The first round polls, and so does any that calls, so an interrupt is met where the interpreter meets it.
  void EndRound(const Test* repeats) {
    const LabelId head = unrolled_.foot->label;
    const bool polls = unrolled_.round == 0 || unrolled_.calls;
    if (IsLastRound() && !polls) return repeats ? JumpIf(*repeats, head) : machine_.Jump(head);
    if (repeats) JumpIf({repeats->comparison, !repeats->holds}, unrolled_.after);
    if (IsLastRound()) return PollAndJump(head);
    if (polls) machine_.JumpOnStack(true, StackLimit(), ExitFor(Trap::StackLimit));
  }

  void JumpIf(const Test& test, LabelId label) {
    const Instruction& comparison = test.comparison;
    if (!NeedsHelper(body_, comparison)) {
      return machine_.Branch(comparison.condition, test.holds, In(comparison, 0), In(comparison, 1), label);
    }
    CallHelper(comparison, Result(Scalar::I32));
    machine_.SettleStack();
    machine_.Branch(Condition::NotEqual, test.holds, Result(Scalar::I32), Immediate(0), label);
  }

  // Conditional move: a cheap assignment that a branch would step over is always computed, and kept or not.
  bool MoveUnless(const Test& test, const Instruction& assignment) {
    const auto isCheap = [](Operator operation) {
      return operation <= Operator::Subtract || (operation >= Operator::And && operation <= Operator::Xor);
    };
    if (assignment.op != Op::Move && (assignment.op != Op::Binary || !isCheap(assignment.operation))) return false;
    const Place to = frame_.PlaceOf(assignment.result, assignment.type);
    const Place left = In(test.comparison, 0);
    if (!to.IsRegister() || IsFloat(to.type) || IsFloat(left.type) || IsPair(left.type)) return false;
    const Place value = InRegister(to.type, Machine::kBaseScratch);
    Produce(assignment, value);
    machine_.MoveIf(test.comparison.condition, !test.holds, left, In(test.comparison, 1), to, value);
    ++index_;
    return true;
  }

  // A poll is folded into its jump: the loop's one taken branch is the test that passes.
  void PollAndJump(LabelId label) {
    if (runtime_.options.budget == 0) {
      machine_.JumpOnStack(false, StackLimit(), label);
      return Fail(Trap::StackLimit);
    }
    machine_.JumpOnStack(true, StackLimit(), ExitFor(Trap::StackLimit));
    machine_.CountDown(Budget(), false, label);
    Fail(Trap::Budget);
  }

  // A jump to the return of a constant, or of nothing, is that return.
  void JumpOrReturn(LabelId label) {
    const Instruction* returns = labels_[label].returns;
    if (!returns || (returns->operandCount > 0 && !In(*returns, 0).IsConstant())) return machine_.Jump(TargetOf(label));
    Return(returns->operandCount > 0 ? In(*returns, 0) : Place());
  }
};

}  // namespace scriptengine::detail::jit
