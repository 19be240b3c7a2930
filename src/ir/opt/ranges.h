// What is known of the counters of loops, so that their index checks can go. A counter starts at 0 or above and below a
// limit, goes up by one at the foot of its loop, and comes back only while it is still below that limit.
#pragma once

#include <cstdint>

#include "ir/opt/facts.h"
#include "ir/opt/loops.h"

namespace scriptengine::detail::opt {

inline bool IsIncrement(const Body& body, const Instruction& instruction) {
  if (instruction.op != Op::Binary || instruction.operation != Operator::Add || instruction.type != Scalar::I32)
    return false;
  const Operand& step = body.OperandsOf(instruction)[1];
  return step.IsConstant() && step.bits == 1;
}

// The branch at the foot of a loop that has the shape of a counted one, or null. It compares the counter and the limit.
inline const Instruction* CountingBranchOf(const Body& body, const Loops::Loop& loop) {
  const Instruction& branch = body.code[loop.foot];
  const Instruction& step = body.code[loop.foot - 1];
  if (loop.jumpsBack > 1 || branch.op != Op::Branch || branch.type != Scalar::I32 ||
      branch.condition != Condition::Less)
    return nullptr;
  const OperandRange tested = body.OperandsOf(branch);
  const auto isRegister = [](const Operand& operand, RegisterId id) {
    return operand.isRegister && operand.Register() == id;
  };
  if (!IsIncrement(body, step) || !isRegister(tested[0], step.result) ||
      !isRegister(body.OperandsOf(step)[0], step.result) || isRegister(tested[1], step.result))
    return nullptr;
  for (const Instruction* inner = &body.code[loop.head]; inner != &step; ++inner) {
    if (isRegister(tested[0], inner->result) || isRegister(tested[1], inner->result)) return nullptr;
  }
  return &branch;
}

class Ranges {
 public:
  explicit Ranges(VectorStorage::Owner memory) : ranges_(memory) {}

  void NoteCounter(ValueId counter, ValueId limit) { Of(counter) = {true, limit}; }
  // A counter is below something, so one more does not wrap round.
  void NoteIncrement(ValueId result, ValueId before) {
    if (LimitOf(before) != 0) Of(result).isNatural = true;
  }

  bool IsNatural(ValueId value) const { return value < ranges_.size() && ranges_[value].isNatural; }
  // 0 for a value that is no counter.
  ValueId LimitOf(ValueId value) const { return value < ranges_.size() ? ranges_[value].limit : 0; }

 private:
  struct Range {
    bool isNatural = false;  // It is 0 or more.
    ValueId limit = 0;
  };

  Range& Of(ValueId value) {
    while (ranges_.size() <= value) ranges_.emplace_back();
    return ranges_[value];
  }

  Vector<Range> ranges_;
};

}  // namespace scriptengine::detail::opt
