// Finds the loops of a body. The optimiser relies on the order in which the front ends write code: a loop is one run of
// instructions, from a label to the last jump back to it, and nothing jumps into its middle.
#pragma once

#include <cstdint>

#include "ir/ir.h"

namespace scriptengine::detail::opt {

class Loops {
 public:
  static constexpr std::uint32_t kNone = ~std::uint32_t{0};

  struct Loop {
    std::uint32_t head;  // The index of its label,
    std::uint32_t foot;  // and that of the last jump back.
    std::uint32_t jumpsBack;
    bool isInnermost;
    bool isJumpedTo;  // From before it, and not only fallen into.
  };

  explicit Loops(const Body& body)
      : all(body.code.get_allocator()),
        areNested(body.entries.empty()),
        around_(body.code.size(), kNone, body.code.get_allocator()) {
    Vector<Loop> ofLabel(body.labelCount, Loop{kNone, 0, 0, true, false}, all.get_allocator());
    for (std::uint32_t index = 0; index < Count(body.code); ++index) {
      const Instruction& instruction = body.code[index];
      if (instruction.op == Op::Label) ofLabel[instruction.label].head = index;
      if (!Has(instruction.op, kHasTarget)) continue;
      Loop& target = ofLabel[instruction.label];
      if (target.head == kNone) {
        target.isJumpedTo = true;
      } else {
        target.foot = index;
        ++target.jumpsBack;
      }
    }
    Nest(body, ofLabel);
    for (std::uint32_t index = 0; index < Count(body.code); ++index) {
      if (!Has(body.code[index].op, kHasTarget)) continue;
      const Loop* entered = Around(ofLabel[body.code[index].label].head);
      if (entered && (index < entered->head || index > entered->foot)) areNested = false;
    }
  }

  // The innermost loop that the instruction lies in, or null. A head counts as lying outside its own loop.
  const Loop* Around(std::uint32_t index) const { return around_[index] == kNone ? nullptr : &all[around_[index]]; }

  // The loop that starts at the instruction, or null.
  const Loop* At(std::uint32_t index) const {
    const Loop* loop = index + 1 < around_.size() ? Around(index + 1) : nullptr;
    return loop && loop->head == index ? loop : nullptr;
  }

  Vector<Loop> all;  // In the order of their heads.
  bool areNested;    // Each is entered only at its head. A Switch may go anywhere, so a task's are not.

 private:
  void Nest(const Body& body, const Vector<Loop>& ofLabel) {
    Vector<std::uint32_t> open(all.get_allocator());
    for (std::uint32_t index = 0; index < Count(body.code); ++index) {
      while (!open.empty() && all[open.back()].foot < index) open.pop_back();
      if (!open.empty()) around_[index] = open.back();
      const Instruction& instruction = body.code[index];
      if (instruction.op != Op::Label || ofLabel[instruction.label].jumpsBack == 0) continue;
      if (!open.empty()) all[open.back()].isInnermost = false;
      open.push_back(Count(all));
      all.push_back(ofLabel[instruction.label]);
    }
  }

  Vector<std::uint32_t> around_;
};

}  // namespace scriptengine::detail::opt
