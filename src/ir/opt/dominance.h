// Tells a pass that walks a body from its start which of the blocks behind it have certainly run. A block dominates
// another if every path to that one leads through it. The loops must be nested, so jumps back change nothing of that.
#pragma once

#include <cstdint>

#include "ir/ir.h"

namespace scriptengine::detail::opt {

class Dominance {
 public:
  using BlockId = std::uint32_t;

  explicit Dominance(const Body& body)
      : blocks_(1, Block{0, true}, body.code.get_allocator()),
        ways_(body.labelCount, kNoBlock, body.code.get_allocator()) {}

  BlockId Current() const { return Count(blocks_) - 1; }
  bool Dominates(BlockId block) const { return blocks_[block].dominatesCurrent; }
  bool IsReached() const { return isReached_; }

  // For a label. It gives whether anything leads there.
  bool Enter(LabelId label) {
    if (isReached_) AddWay(label);
    isReached_ = ways_[label] != kNoBlock;
    if (isReached_) Begin(ways_[label]);
    return isReached_;
  }

  // For any other instruction that is reached.
  void Pass(const Instruction& instruction) {
    if (Has(instruction.op, kHasTarget)) AddWay(instruction.label);
    isReached_ = FallsThrough(instruction);
    if (instruction.op == Op::Branch) Begin(Current());
  }

 private:
  static constexpr BlockId kNoBlock = ~BlockId{0};

  struct Block {
    BlockId dominator;  // The nearest.
    bool dominatesCurrent;
  };

  // The nearest block that dominates both this one and the current one.
  BlockId Shared(BlockId block) const {
    while (!Dominates(block)) block = blocks_[block].dominator;
    return block;
  }

  void AddWay(LabelId label) { ways_[label] = ways_[label] == kNoBlock ? Current() : Shared(ways_[label]); }

  void Begin(BlockId dominator) {
    const BlockId shared = Shared(dominator);
    for (BlockId block = Current(); block != shared; block = blocks_[block].dominator)
      blocks_[block].dominatesCurrent = false;
    for (BlockId block = dominator; block != shared; block = blocks_[block].dominator)
      blocks_[block].dominatesCurrent = true;
    blocks_.push_back({dominator, true});
  }

  Vector<Block> blocks_;
  Vector<BlockId> ways_;  // For each label, the nearest block that dominates all the jumps to it so far.
  bool isReached_ = true;
};

}  // namespace scriptengine::detail::opt
