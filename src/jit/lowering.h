// Turns a body into machine code, for any processor. It walks the instructions, and hands each to the part that writes
// its kind: values, branches or calls.
#pragma once

#include <cstdint>
#include <utility>

#include "jit/branch_lowering.h"

namespace scriptengine::detail::jit {

class Lowering {
 public:
  Lowering(Machine& machine, const Body& body, Translation& translation, const LoweringOptions& options)
      : context_(machine, body, translation, options),
        machine_(machine),
        calls_(context_),
        values_(context_, calls_),
        branches_(context_, values_, calls_) {}

  // Leaves offsets in the switch table. It stops short if memory is refused.
  void Run() {
    Translation& translation = context_.translation;
    const Survey& survey = context_.survey;
    Frame& frame = context_.frame;
    translation.isLeaf = survey.IsLeaf() && !frame.ChecksStack();
    translation.sites.clear();
    translation.checks.clear();
    translation.sites.reserve(survey.hostCalls + 1);
    translation.checks.reserve(survey.hostCalls - survey.uncheckedCalls);
    machine_.ExpectCalls(survey.hostCalls + 1, survey.hostCalls - survey.uncheckedCalls);
    translation.switchTable.resize(context_.body.entries.size());
    machine_.Bind(context_.start);
    context_.position = context_.body.code[0].position;
    branches_.ReturnEarly();
    translation.pushedAt = frame.Exists() ? machine_.Offset() + Machine::kPushBytes : Translation::kNoFrame;
    frame.Open(frame.ChecksStack() ? context_.ExitFor(Trap::StackLimit) : 0);
    LowerRest();
    if (survey.hasSeldom && !context_.options.memoryWatch.IsExhausted()) {
      branches_.writesSeldom = true;
      frame.progress = {};
      context_.index = branches_.InThisPart(0);
      LowerRest();
    }
    if (context_.options.memoryWatch.IsExhausted()) return;
    context_.WriteExits();
    if (survey.uncheckedCalls != 0) WriteDiversion();
    if (!translation.checks.empty()) WriteCheckExits();
    machine_.EndRoutine();
    for (std::size_t entry = 0; entry < context_.body.entries.size(); ++entry) {
      translation.switchTable[entry] = machine_.OffsetOf(context_.body.entries[entry]);
    }
  }

 private:
  SCRIPTENGINE_NOINLINE void LowerRest() {
    for (; context_.index < context_.body.code.size() && !context_.options.memoryWatch.IsExhausted(); ++context_.index)
      Lower(context_.body.code[context_.index]);
  }

  void WriteDiversion() {
    machine_.EndRoutine();  // So that it does not start at the return address of another site.
    context_.translation.diversionAt = machine_.Offset();
    machine_.Call(Immediate(context_.options.stubs.fail));
    context_.MarkSite();
  }

  void WriteCheckExits() {
    const LabelId shared = machine_.NewLabel();
    machine_.Bind(shared);
    machine_.Move(InRegister(kPointerScalar, Machine::kScratch), Immediate(context_.options.stubs.fail));
    machine_.JumpTo(Machine::kScratch);
    context_.translation.checkCallsAt = machine_.EndChecks(shared);
  }

  void Lower(const Instruction& instruction) {
    if (machine_.GetAssembler().IsListing()) ListSource(instruction.position);
    context_.position = instruction.position;
    if (instruction.op != Op::CallHost && instruction.op != Op::Store && instruction.op != Op::Load)
      machine_.SettleStack();
    Location to = context_.frame.LocationOf(instruction.result, instruction.type);
    // Result forwarding: a value that is only returned is computed where the caller wants it.
    const bool forwards = context_.Uses(Optimisation::ResultForwarding) && to && !IsFloat(to.type) &&
                          !IsPair(to.type) && context_.FeedsOnlyNext(instruction, Op::Return);
    if (forwards) to = ResultRegister(to.type);
    switch (instruction.op) {
      case Op::Label:
        return instruction.seldom == branches_.writesSeldom ? Bind(branches_.labels[instruction.label])
                                                            : branches_.StepOverOtherPart(instruction.label);
      case Op::Compare:
        if (branches_.FuseWithBranch(instruction)) return;
        [[fallthrough]];
      case Op::Move:
      case Op::Binary:
      case Op::Negate:
      case Op::Math:
      case Op::Convert:
      case Op::Load:
        if (instruction.op == Op::Load && values_.FuseWithArithmetic(instruction)) return;
        if (MayDivideByZero(context_.body, instruction) && !values_.CheckDivisor(context_.In(instruction, 1))) break;
        if (to) values_.Produce(instruction, to);
        break;
      case Op::Store: return machine_.Move(values_.MemoryOf(instruction, 1), context_.In(instruction, 0));
      case Op::CheckIndex:
        return machine_.Branch(Condition::Less, false, context_.In(instruction, 0).As(Scalar::U32),
                               context_.In(instruction, 1), context_.ExitFor(Trap::IndexOutOfRange));
      case Op::StoreReference: return SCRIPTENGINE_ASSERT(false);  // ReferenceLowering has removed it.
      case Op::Poll: return calls_.Poll();
      case Op::EnterCall:
      case Op::LeaveCall: return calls_.CountInlinedCall(instruction.op == Op::EnterCall);
      case Op::Jump: return branches_.Jump(instruction);
      case Op::Branch: return branches_.Branch({instruction, true}, instruction);
      case Op::Switch: return branches_.Switch(context_.In(instruction, 0));
      case Op::CallHost: calls_.CallHost(instruction, to); break;
      case Op::Call: calls_.Call(instruction, to); break;
      case Op::Return: return calls_.Return(instruction.operandCount > 0 ? context_.In(instruction, 0) : Location());
    }
    if (!forwards) return;
    ++context_.index;
    calls_.Return(to);
  }

  SCRIPTENGINE_COLD void Bind(const Label& label) {
    if (label.foot != 0) machine_.AlignLoop();
    machine_.Bind(label.target);
    // A budget must count every round.
    const bool mayUnroll = label.foot != 0 && !context_.HasBudget() && context_.Uses(Optimisation::Unrolling);
    if (mayUnroll && IsWorthUnrolling(context_.body, branches_.labels, context_.index)) Unroll(label.foot);
  }

  // Unrolling: several rounds in a row share one taken jump and, unless they call the host, one poll.
  SCRIPTENGINE_COLD void Unroll(std::uint32_t foot) {
    const std::uint32_t first = context_.index + 1;
    const Frame::Progress atHead = context_.frame.progress;
    for (branches_.unrolled = {&context_.body.code[foot], machine_.NewLabel()};
         branches_.unrolled.round < BranchLowering::kUnrolledRounds; ++branches_.unrolled.round) {
      context_.frame.progress = atHead;
      for (const Instruction* inner = &context_.body.code[first]; inner != branches_.unrolled.foot; ++inner) {
        branches_.unrolled.calls |= inner->op == Op::CallHost;
        if (inner->op == Op::Label)
          branches_.labels[inner->label].target = branches_.IsLastRound() ? inner->label : machine_.NewLabel();
      }
      for (context_.index = first; context_.index <= foot; ++context_.index) Lower(context_.body.code[context_.index]);
    }
    context_.index = foot;
    machine_.Bind(branches_.unrolled.after);
  }

  SCRIPTENGINE_COLD void ListSource(Position position) {
    const Program& program = *context_.translation.routine->program;
    if (const Program::Inlined* inner = program.InlinedAt(position)) position = inner->position;
    if (position == kNowhere) return;
    const Sources& sources = program.sources;
    const int line = sources.LineAt(position);
    if (std::exchange(listedLine_, line) != line)
      machine_.GetAssembler().Note(Join("; ", sources.FileAt(position).name, ":", line));
  }

  LoweringContext context_;
  Machine& machine_;
  CallLowering calls_;
  ValueLowering values_;
  BranchLowering branches_;
  int listedLine_ = 0;
};

}  // namespace scriptengine::detail::jit
