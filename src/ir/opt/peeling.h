// Loop peeling: the first round of an innermost loop is written out before it. Value numbering then finds that the loop
// repeats what that round has done, and removes it there. So whatever is the same in each round leaves the loop, even a
// check that may fail or a load that is safe only after one, and it still happens at its proper time.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "ir/opt/editing.h"
#include "ir/opt/loops.h"
#include "support/ranges.h"

namespace scriptengine::detail::opt {

class Peeling {
 public:
  static void Run(Body& body, const Loops& loops) {
    if (!loops.all.empty()) Peeling(body).PeelAll(loops);
  }

 private:
  static constexpr std::uint32_t kLongest = 300;

  // The first and the last instruction that uses a register, or a pointer that is derived from it.
  struct Extent {
    std::uint32_t first = ~std::uint32_t{0};
    std::uint32_t last = 0;
  };

  explicit Peeling(Body& body)
      : body_(body),
        old_(TakeCode(body)),
        extents_(body.registers.size(), old_.get_allocator()),
        writtenIn_(body.registers.size(), nullptr, old_.get_allocator()),
        registers_(body.registers.size(), kNoRegister, old_.get_allocator()),
        labels_(body.labelCount, 0, old_.get_allocator()) {
    for (std::uint32_t index = 0; index < Count(old_); ++index) {
      for (const Operand& operand : body.OperandsOf(old_[index])) {
        if (operand.isRegister) NoteUse(operand.Register(), index);
      }
      NoteUse(old_[index].result, index);
    }
  }

  void NoteUse(RegisterId id, std::uint32_t index) {
    for (const RegisterId used : {id, body_.BaseOf(id)}) {
      if (used != kNoRegister) extents_[used] = {std::min(extents_[used].first, index), index};
    }
  }

  void PeelAll(const Loops& loops) {
    for (std::uint32_t index = 0; index < Count(old_); ++index) {
      const Loops::Loop* loop = loops.At(index);
      if (!loop || !IsWorthPeeling(*loop)) {
        body_.code.push_back(old_[index]);
        continue;
      }
      Peel(*loop);
      index = loop->foot;
    }
  }

  bool IsWorthPeeling(const Loops::Loop& loop) {
    if (!loop.isInnermost || loop.isJumpedTo || loop.jumpsBack > 1 || loop.foot - loop.head > kLongest) return false;
    if (old_[loop.head].seldom || old_[loop.foot].seldom || (loop.head > 0 && old_[loop.head - 1].seldom)) return false;
    std::array<bool, kAliasClasses> isStored = {};
    isStored[kHostMemory] = true;
    bool calls = false;
    for (const Instruction* inner = &old_[loop.head]; inner != &old_[loop.foot]; ++inner) {
      if (inner->result != kNoRegister) writtenIn_[inner->result] = &loop;
      if (IsAccess(inner->op) && inner->op != Op::Load) isStored[inner->alias] = true;
      calls |= MayDoAnything(*inner);
    }
    return std::any_of(&old_[loop.head], &old_[loop.foot], [&](const Instruction& inner) {
      const OperandRange operands = body_.OperandsOf(inner);
      const auto varies = [&](const Operand& operand) {
        return operand.isRegister && writtenIn_[operand.Register()] == &loop;
      };
      if (inner.seldom || AnyOf(operands, varies)) return false;
      if (inner.op == Op::Load)
        return !calls && !isStored[kAnyMemory] && inner.alias != kAnyMemory && !isStored[inner.alias];
      if (inner.op == Op::Poll || inner.op == Op::EnterCall || inner.op == Op::CheckIndex) return true;
      return Has(inner.op, kGivesResult) && !Has(inner.op, kIsCall) && inner.op != Op::Move;
    });
  }

  // A register that only the loop uses is written before it is read in each round. So the first round can have its own.
  RegisterId InFirstRound(RegisterId id, const Loops::Loop& loop) {
    if (id == kNoRegister || id < body_.parameterCount || extents_[id].first < loop.head ||
        extents_[id].last > loop.foot)
      return id;
    if (registers_[id] == kNoRegister) {
      registers_[id] = AddRegister(body_, body_.registers[id]);
      SetBase(body_, registers_[id], InFirstRound(body_.BaseOf(id), loop));
    }
    return registers_[id];
  }

  void Peel(const Loops::Loop& loop) {
    const Instruction& foot = old_[loop.foot];
    const LabelId firstLabel = body_.labelCount;
    const LabelId after = body_.labelCount++;
    for (std::uint32_t index = loop.head; index < loop.foot; ++index) {
      if (old_[index].op == Op::Label) labels_[old_[index].label] = body_.labelCount++;
    }
    for (std::uint32_t index = loop.head + 1; index <= loop.foot; ++index) {
      Instruction& copy = AppendCopy(body_, body_, old_[index], [&](RegisterId id) { return InFirstRound(id, loop); });
      const bool hasLabel = copy.op == Op::Label || Has(copy.op, kHasTarget);
      if (hasLabel && labels_[copy.label] > firstLabel) copy.label = labels_[copy.label];
      copy.polls = false;
    }
    // The jump back has become one forward, so its poll stands by itself.
    if (FallsThrough(foot)) Append(body_, foot, Op::Jump).label = after;
    Append(body_, foot, Op::Label).label = labels_[foot.label];
    if (foot.polls) Append(body_, foot, Op::Poll);
    for (std::uint32_t index = loop.head; index <= loop.foot; ++index) body_.code.push_back(old_[index]);
    if (FallsThrough(foot)) Append(body_, foot, Op::Label).label = after;
  }

  Body& body_;
  const Vector<Instruction> old_;
  Vector<Extent> extents_;
  Vector<const Loops::Loop*> writtenIn_;  // For each register, the latest loop that is known to write it.
  Vector<RegisterId> registers_;          // The twin of each in the first round,
  Vector<LabelId> labels_;                // and that of each label.
};

}  // namespace scriptengine::detail::opt
