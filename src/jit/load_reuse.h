// Load reuse: a load of what was last stored or loaded becomes a move. That is known only along code with no other
// way in, and it is given up at a call, round which it would have to be saved.
#pragma once

#include <algorithm>
#include <cstdint>

#include "jit/survey.h"

namespace scriptengine::detail::jit {

class LoadReuse {
 public:
  explicit LoadReuse(Body& body) : body_(body), ways_(body.labelCount, body.code.get_allocator()) {}

  void Run() {
    for (const Instruction& instruction : body_.code) {
      if (instruction.op == Op::Jump || instruction.op == Op::Branch) ++ways_[instruction.label].count;
    }
    for (const LabelId label : body_.entries) ++ways_[label].count;
    bool fallsIn = true;
    for (Instruction& instruction : body_.code) {
      Visit(instruction, fallsIn);
      fallsIn = FallsThrough(instruction);
    }
  }

 private:
  // The memory at base + offset holds the value, unless that is empty.
  struct Fact {
    Operand base;
    Operand value;
    std::int32_t offset = 0;
    std::uint32_t calls = 0;  // How many stand before it.
  };

  // The jumps to one label, and what was known at the latest.
  struct Ways {
    std::uint32_t count = 0;
    Fact known;
  };

  static bool Writes(const Instruction& instruction, const Operand& operand) {
    return operand.isRegister && operand.Register() == instruction.result;
  }

  // Narrow values are widened as they are loaded, so they differ from what was stored.
  static bool IsPlain(const Instruction& access) {
    return access.operandCount == (access.op == Op::Store ? 2 : 1) && SizeOf(access.type) >= 4;
  }

  void Visit(Instruction& instruction, bool fallsIn) {
    Operand* const operands = body_.operands.data() + instruction.firstOperand;
    if (MakesCall(body_, instruction)) ++calls_;
    if (instruction.op == Op::Label) {
      const Ways& ways = ways_[instruction.label];
      known_ = !fallsIn && ways.count == 1 ? ways.known : Fact();
    } else if (instruction.op == Op::Jump || instruction.op == Op::Branch) {
      ways_[instruction.label].known = known_;
    } else if (instruction.op == Op::Store) {
      known_ = IsPlain(instruction) ? Fact{operands[1], operands[0], instruction.offset, calls_} : Fact();
    } else if (instruction.op == Op::Load && IsPlain(instruction)) {
      if (!IsKnown(instruction, operands[0])) return Learn(instruction, operands[0]);
      instruction.op = Op::Move;
      operands[0] = known_.value;
    }
    if (Writes(instruction, known_.base) || Writes(instruction, known_.value)) known_ = {};
  }

  bool IsKnown(const Instruction& load, const Operand& base) const {
    return known_.calls == calls_ && known_.value.type == load.type && known_.offset == load.offset &&
           known_.base.isRegister == base.isRegister && known_.base.bits == base.bits;
  }

  void Learn(const Instruction& load, const Operand& base) {
    known_ = Writes(load, base) ? Fact() : Fact{base, {load.result, load.type, true}, load.offset, calls_};
  }

  Body& body_;
  Vector<Ways> ways_;
  Fact known_;
  std::uint32_t calls_ = 0;
};

inline void ReuseLoads(Body& body) {
  const auto loads = [](const Instruction& instruction) { return instruction.op == Op::Load; };
  if (std::any_of(body.code.begin(), body.code.end(), loads)) LoadReuse(body).Run();
}

}  // namespace scriptengine::detail::jit
