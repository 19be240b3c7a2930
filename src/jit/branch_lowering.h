// Lowers jumps, branches and polls, taking the fewest jumps that the order of the code allows.
#pragma once

#include <cstdint>

#include "jit/value_lowering.h"

namespace scriptengine::detail::jit {

class BranchLowering {
 public:
  BranchLowering(LoweringContext& context, ValueLowering& values, CallLowering& calls)
      : labels(SurveyLabels(context.body, context.frame.liveness)),
        context_(context),
        machine_(context.machine),
        values_(values),
        calls_(calls) {}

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
    while (index < context_.body.code.size() && context_.body.code[index].seldom != writesSeldom) ++index;
    return index;
  }

  void StepOverOtherPart(LabelId start) {
    if (context_.index == 0 || FallsThrough(context_.body.code[context_.index - 1])) machine_.Jump(start);
    context_.index = InThisPart(context_.index) - 1;
  }

  bool IsLastRound() const { return unrolled.round + 1 == kUnrolledRounds; }

  // Early return: if the body opens by testing its arguments and returning one or a constant, as the base case of
  // a recursion does, that comes before the frame is made.
  SCRIPTENGINE_COLD void ReturnEarly() {
    if (!context_.Uses(Optimisation::EarlyReturn)) return;
    const Instruction& branch = context_.body.code[0];
    if (context_.options.caller != Caller::Script || branch.op != Op::Branch) return;
    if (context_.Next().op != Op::Return || !IsLabelAt(branch.label, 2) || context_.Next(2).seldom) return;
    const auto arrival = [&](const Instruction& instruction, std::uint32_t index) {
      const Operand& operand = context_.body.OperandsOf(instruction)[index];
      return operand.isRegister ? ScriptArgumentLocation(Promoted(operand.type), operand.Register(), context_.state)
                                : context_.frame.LocationOf(operand);
    };
    if (IsFloat(branch.type)) return;
    const LabelId rest = machine_.NewLabel();
    machine_.Branch(branch.condition, true, arrival(branch, 0), arrival(branch, 1), rest);
    if (context_.Next().operandCount > 0) calls_.GiveResult(arrival(context_.Next(), 0));
    machine_.Return();
    machine_.Bind(rest);
    context_.index = 2;
  }

  // Compare-and-branch fusion: a comparison that only decides a branch makes no 0 or 1.
  bool FuseWithBranch(const Instruction& comparison) {
    if (!context_.Uses(Optimisation::BranchFusion)) return false;
    if (!context_.FeedsOnlyNext(comparison, Op::Branch)) return false;
    const Instruction& branch = context_.Next();
    const Operand& other = context_.body.OperandsOf(branch)[1];
    if (branch.condition > Condition::NotEqual || !other.IsConstant() || other.bits != 0) return false;
    ++context_.index;
    context_.position = branch.position;
    Branch({comparison, branch.condition == Condition::NotEqual}, branch);
    return true;
  }

  SCRIPTENGINE_COLD void Branch(const Test& test, const Instruction& branch) {
    if (&branch == unrolled.foot) {
      EndRound(&test);
    } else if (branch.polls) {
      const LabelId past = machine_.NewLabel();
      JumpIf({test.comparison, !test.holds}, past);
      Jump(branch);
      machine_.Bind(past);
    } else if (StepsOverJump(branch) && context_.Uses(Optimisation::BranchInversion)) {
      // Branch inversion: one jump instead of a branch round a jump.
      JumpIf({test.comparison, !test.holds}, TargetOf(context_.Next().label));
      ++context_.index;
    } else if (context_.Next().seldom != writesSeldom && LabelFollows(branch.label, 1)) {
      JumpIf({test.comparison, !test.holds}, context_.Next().label);
      context_.index = InThisPart(context_.index + 1) - 1;
    } else if (!IsLabelAt(branch.label, context_.index + 2) || !MoveUnless(test, context_.Next())) {
      JumpIf(test, TargetOf(branch.label));
    }
  }

  SCRIPTENGINE_COLD void Jump(const Instruction& jump) {
    if (&jump == unrolled.foot) return EndRound(nullptr);
    if (jump.polls) return PollAndJump(jump.label);
    if (!LabelFollows(jump.label, 1)) JumpOrReturn(jump.label);
  }

  void Switch(const Location& entry) {
    if (context_.body.entries.size() == 1) {
      if (!LabelFollows(context_.body.entries[0], 1)) machine_.Jump(context_.body.entries[0]);
      return;
    }
    Location cell = InMemory(kPointerScalar, context_.translation.switchTable.data());
    cell.index = context_.InSomeRegister(entry.As(Scalar::U32), Machine::kIndexScratch).reg;
    machine_.JumpTo(context_.InSomeRegister(cell, Machine::kScratch).reg);
  }

  Vector<Label> labels;
  UnrolledLoop unrolled;
  bool writesSeldom = false;

 private:
  bool IsLabelAt(LabelId label, std::uint32_t index) const {
    return index < context_.body.code.size() && context_.body.code[index].op == Op::Label &&
           context_.body.code[index].label == label;
  }

  bool LabelFollows(LabelId label, std::uint32_t ahead) const {
    return IsLabelAt(label, InThisPart(context_.index + ahead));
  }

  bool StepsOverJump(const Instruction& branch) const {
    return context_.Next().op == Op::Jump && !context_.Next().polls && LabelFollows(branch.label, 2);
  }

  // The machine's label for a jump to that one.
  LabelId TargetOf(LabelId label) const {
    return labels[context_.Uses(Optimisation::JumpThreading) ? labels[label].onward : label].target;
  }

  // The first round polls, and so does any that calls, so an interrupt is met where the interpreter meets it.
  void EndRound(const Test* repeats) {
    const LabelId head = unrolled.foot->label;
    const bool polls = unrolled.round == 0 || unrolled.calls;
    if (IsLastRound() && !polls) return repeats ? JumpIf(*repeats, head) : machine_.Jump(head);
    if (repeats) JumpIf({repeats->comparison, !repeats->holds}, unrolled.after);
    if (IsLastRound()) return PollAndJump(head);
    if (polls) machine_.JumpOnStack(true, context_.StackLimit(), context_.ExitFor(Trap::StackLimit));
  }

  void JumpIf(const Test& test, LabelId label) {
    const Instruction& comparison = test.comparison;
    machine_.Branch(comparison.condition, test.holds, context_.In(comparison, 0), context_.In(comparison, 1), label);
  }

  // Conditional move: a cheap assignment that a branch would step over is always computed, and kept or not.
  SCRIPTENGINE_COLD bool MoveUnless(const Test& test, const Instruction& assignment) {
    if (!context_.Uses(Optimisation::ConditionalMove)) return false;
    const auto isCheap = [](Operator operation) {
      return operation <= Operator::Subtract || (operation >= Operator::And && operation <= Operator::Xor);
    };
    if (assignment.op != Op::Move && (assignment.op != Op::Binary || !isCheap(assignment.operation))) return false;
    const Location to = context_.frame.LocationOf(assignment.result, assignment.type);
    const Location left = context_.In(test.comparison, 0);
    if (!to.IsRegister() || IsFloat(to.type) || IsFloat(left.type) || IsPair(left.type)) return false;
    // A value that is held to a fixed limit seldom reaches it. The branch is then foreseen, and nothing waits for it.
    const Location right = context_.In(test.comparison, 1);
    if (left.SameAs(to) && right.IsConstant() && right.bits != 0) return false;
    const Location value = InRegister(to.type, Machine::kBaseScratch);
    values_.Produce(assignment, value);
    machine_.MoveIf(test.comparison.condition, !test.holds, left, right, to, value);
    ++context_.index;
    return true;
  }

  // A poll is folded into its jump: the loop's one taken branch is the test that passes.
  SCRIPTENGINE_COLD void PollAndJump(LabelId label) {
    if (!context_.HasBudget()) {
      machine_.JumpOnStack(false, context_.StackLimit(), label);
      return context_.Fail(Trap::StackLimit);
    }
    machine_.JumpOnStack(true, context_.StackLimit(), context_.ExitFor(Trap::StackLimit));
    machine_.CountDown(context_.Budget(), false, label);
    context_.Fail(Trap::Budget);
  }

  // Return copying: a jump to the return of a constant, or of nothing, is that return.
  void JumpOrReturn(LabelId label) {
    const Instruction* returns = context_.Uses(Optimisation::ReturnCopying) ? labels[label].returns : nullptr;
    if (!returns || (returns->operandCount > 0 && !context_.In(*returns, 0).IsConstant()))
      return machine_.Jump(TargetOf(label));
    calls_.Return(returns->operandCount > 0 ? context_.In(*returns, 0) : Location());
  }

  LoweringContext& context_;
  Machine& machine_;
  ValueLowering& values_;
  CallLowering& calls_;
};

}  // namespace scriptengine::detail::jit
