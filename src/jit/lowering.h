// Turns a body into machine code, for any processor. It walks the instructions, and its base classes write them.
#pragma once

#include <cstdint>
#include <utility>

#include "jit/branch_lowering.h"

namespace scriptengine::detail::jit {

class Lowering : public BranchLowering {
 public:
  using BranchLowering::BranchLowering;

  // Leaves offsets in the switch table. It stops short if memory is refused.
  void Run() {
    translation_.isLeaf = survey_.IsLeaf() && !frame_.ChecksStack();
    translation_.sites.clear();
    translation_.checks.clear();
    translation_.sites.reserve(survey_.hostCalls);
    translation_.checks.reserve(survey_.hostCalls);
    machine_.ExpectCalls(survey_.hostCalls);
    translation_.switchTable.resize(body_.entries.size());
    machine_.Bind(start_);
    position_ = body_.code[0].position;
    ReturnEarly();
    translation_.pushedAt = frame_.Exists() ? machine_.Offset() + Machine::kPushBytes : Translation::kNoFrame;
    frame_.Open(frame_.ChecksStack() ? ExitFor(Trap::StackLimit) : 0);
    LowerRest();
    if (survey_.hasSeldom && !options_.memoryWatch.IsExhausted()) {
      writesSeldom_ = true;
      frame_.progress = {};
      index_ = InThisPart(0);
      LowerRest();
    }
    if (options_.memoryWatch.IsExhausted()) return;
    translation_.sites.reserve(translation_.sites.size() + exits_.size());
    for (const Exit& exit : exits_) WriteExit(exit);
    if (!translation_.checks.empty()) WriteCheckExits();
    machine_.EndRoutine();
    for (std::size_t entry = 0; entry < body_.entries.size(); ++entry) {
      translation_.switchTable[entry] = machine_.OffsetOf(body_.entries[entry]);
    }
  }

 private:
  SCRIPTENGINE_NOINLINE void LowerRest() {
    for (; index_ < body_.code.size() && !options_.memoryWatch.IsExhausted(); ++index_) Lower(body_.code[index_]);
  }

  void WriteCheckExits() {
    const LabelId shared = machine_.NewLabel();
    machine_.Bind(shared);
    machine_.Move(InRegister(kPointerScalar, Machine::kScratch), Immediate(options_.stubs.fail));
    machine_.JumpTo(Machine::kScratch);
    translation_.checkCallsAt = machine_.EndChecks(shared);
  }

  void Lower(const Instruction& instruction) {
    if (machine_.GetAssembler().IsListing()) ListSource(instruction.position);
    position_ = instruction.position;
    if (instruction.op != Op::CallHost && instruction.op != Op::Store && instruction.op != Op::Load)
      machine_.SettleStack();
    Place to = frame_.PlaceOf(instruction.result, instruction.type);
    // Result forwarding: a value that is only returned is computed where the caller wants it.
    const bool forwards = to && !IsFloat(to.type) && !IsPair(to.type) && FeedsOnlyNext(instruction, Op::Return);
    if (forwards) to = Result(to.type);
    switch (instruction.op) {
      case Op::Label:
        return instruction.seldom == writesSeldom_ ? Bind(labels_[instruction.label])
                                                   : StepOverOtherPart(instruction.label);
      case Op::Compare:
        if (FuseWithBranch(instruction)) return;
        [[fallthrough]];
      case Op::Move:
      case Op::Binary:
      case Op::Negate:
      case Op::Convert:
      case Op::Load:
        if (MayDivideByZero(body_, instruction) && !CheckDivisor(In(instruction, 1))) break;
        if (to) Produce(instruction, to);
        break;
      case Op::Store: return machine_.Move(MemoryOf(instruction, 1), In(instruction, 0));
      case Op::CheckIndex:
        return machine_.Branch(Condition::Less, false, In(instruction, 0).As(Scalar::U32), In(instruction, 1),
                               ExitFor(Trap::IndexOutOfRange));
      case Op::Jump: return Jump(instruction);
      case Op::Branch: return Branch({instruction, true}, instruction);
      case Op::Switch: return Switch(In(instruction, 0));
      case Op::CallHost: CallHost(instruction, to); break;
      case Op::Call: Call(instruction, to); break;
      case Op::Return: return Return(instruction.operandCount > 0 ? In(instruction, 0) : Place());
    }
    if (!forwards) return;
    ++index_;
    Return(to);
  }

  void Bind(const Label& label) {
    if (label.foot != 0) machine_.AlignLoop();
    machine_.Bind(label.target);
    // A budget must count every round.
    if (label.foot != 0 && runtime_.options.budget == 0 && IsWorthUnrolling(body_, labels_, index_)) Unroll(label.foot);
  }

  // Unrolling: several rounds in a row share one taken jump and, unless they call the host, one poll.
  SCRIPTENGINE_NOINLINE void Unroll(std::uint32_t foot) {
    const std::uint32_t first = index_ + 1;
    const Frame::Progress atHead = frame_.progress;
    for (unrolled_ = {&body_.code[foot], machine_.NewLabel()}; unrolled_.round < kUnrolledRounds; ++unrolled_.round) {
      frame_.progress = atHead;
      for (const Instruction* inner = &body_.code[first]; inner != unrolled_.foot; ++inner) {
        unrolled_.calls |= inner->op == Op::CallHost;
        if (inner->op == Op::Label) labels_[inner->label].target = IsLastRound() ? inner->label : machine_.NewLabel();
      }
      for (index_ = first; index_ <= foot; ++index_) Lower(body_.code[index_]);
    }
    index_ = foot;
    machine_.Bind(unrolled_.after);
  }

  SCRIPTENGINE_COLD void ListSource(Position position) {
    if (position == kNowhere) return;
    const Sources& sources = translation_.routine->program->sources;
    const int line = sources.LineAt(position);
    if (std::exchange(listedLine_, line) != line)
      machine_.GetAssembler().Note(Join("; ", sources.FileAt(position).name, ":", line));
  }

  int listedLine_ = 0;
};

}  // namespace scriptengine::detail::jit
