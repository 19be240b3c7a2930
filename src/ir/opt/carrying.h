// Carrying: a product or quotient that the test at the foot of a loop has just computed is kept for the next round,
// where that would compute it again. Value numbering cannot see this, since it knows nothing at the head of a loop.
//
//                                  c = x * x
//   top: a = x * x            top: a = c
//        x = ...        =>         x = ...
//        b = x * x                 c = x * x;  b = c
//        if b < 4 goto top         if b < 4 goto top
#pragma once

#include <algorithm>
#include <cstdint>

#include "ir/opt/editing.h"
#include "ir/opt/loops.h"
#include "support/ranges.h"

namespace scriptengine::detail::opt {

class Carrying {
 public:
  static void Run(Body& body, const Loops& loops) {
    Carrying carrying(body);
    for (std::uint32_t index = 0; index < Count(carrying.old_); ++index) {
      const Loops::Loop* loop = loops.At(index);
      if (loop && loop->isInnermost && loop->jumpsBack == 1 && !loop->isJumpedTo && index > 0) carrying.Carry(*loop);
      carrying.Copy(index);
    }
  }

 private:
  // How far it looks from each end of a loop.
  static constexpr std::uint32_t kReach = 32;

  explicit Carrying(Body& body)
      : body_(body), old_(TakeCode(body)), carriers_(old_.size(), kNoRegister, old_.get_allocator()) {}

  // It cannot fail, so it may be computed before the loop.
  static bool IsWorthARegister(const Instruction& instruction) {
    if (instruction.op != Op::Binary || instruction.seldom) return false;
    return instruction.operation == Operator::Multiply ||
           (instruction.operation == Operator::Divide && IsFloat(instruction.type));
  }

  bool ComputeTheSame(const Instruction& one, const Instruction& other) const {
    const auto same = [](const Operand& a, const Operand& b) {
      return a.isRegister == b.isRegister && a.bits == b.bits;
    };
    const OperandRange operands = body_.OperandsOf(one);
    return other.op == Op::Binary && other.operation == one.operation && other.type == one.type &&
           std::equal(operands.begin(), operands.end(), body_.OperandsOf(other).begin(), same);
  }

  bool ChangesOperandOf(const Instruction& writer, const Instruction& reader) const {
    const OperandRange operands = body_.OperandsOf(reader);
    return AnyOf(operands, [&](const Operand& read) { return read.isRegister && read.Register() == writer.result; });
  }

  // The loop's head is about to be appended. Every way to its foot leads through all that follows the last label.
  void Carry(const Loops::Loop& loop) {
    for (std::uint32_t last = loop.foot - 1; old_[last].op != Op::Label && loop.foot - last <= kReach; --last) {
      const Instruction late = old_[last];
      const auto changesOperand = [&](const Instruction& writer) { return ChangesOperandOf(writer, late); };
      if (!IsWorthARegister(late) || std::any_of(&old_[last], &old_[loop.foot], changesOperand)) continue;
      const std::uint32_t end = std::min(last, loop.head + kReach);
      for (std::uint32_t first = loop.head + 1; first < end; ++first) {
        const bool isLastChance = changesOperand(old_[first]);
        if (ComputeTheSame(late, old_[first]) && carriers_[first] == kNoRegister) Reuse(loop, first, last);
        if (isLastChance) break;
      }
    }
  }

  void Reuse(const Loops::Loop& loop, std::uint32_t first, std::uint32_t last) {
    const Instruction& late = old_[last];
    if (carriers_[last] == kNoRegister) {
      carriers_[last] = AddRegister(body_, late.type);
      Instruction& before = AppendCopy(body_, body_, late, [](RegisterId id) { return id; });
      before.result = carriers_[last];
      before.seldom = old_[loop.head - 1].seldom;
    }
    Instruction& early = old_[first];
    early.op = Op::Move;
    early.operandCount = 1;
    *OperandsIn(body_, early) = {carriers_[last], late.type, true};
  }

  void Copy(std::uint32_t index) {
    const Instruction& instruction = old_[index];
    body_.code.push_back(instruction);
    const RegisterId carrier = carriers_[index];
    if (carrier == kNoRegister) return;
    body_.code.back().result = carrier;
    Append(body_, instruction, Op::Move, instruction.type, {{carrier, instruction.type, true}}).result =
        instruction.result;
  }

  Body& body_;
  Vector<Instruction> old_;
  Vector<RegisterId> carriers_;  // For each instruction whose result is kept for the next round, where.
};

}  // namespace scriptengine::detail::opt
