// Constant hoisting: a constant that a back end would have to build in each round of a loop is put into a register
// before the loop.
#pragma once

#include <cstdint>

#include "ir/opt/editing.h"
#include "ir/opt/loops.h"
#include "support/options.h"

namespace scriptengine::detail::opt {

class ConstantHoisting {
 public:
  static void Run(Body& body, Backend backend) {
    const Loops loops(body);
    if (loops.all.empty()) return;
    ConstantHoisting hoisting(body, backend);
    for (std::uint32_t index = 0; index < Count(hoisting.old_); ++index) {
      const Loops::Loop* loop = loops.At(index);
      if (loop && !loop->isJumpedTo && index > 0) hoisting.Hoist(loops, *loop);
      body.code.push_back(hoisting.old_[index]);
    }
  }

 private:
  // The JIT has few integer registers to spare. A float that gets none is still read from the frame at no cost.
  static constexpr std::size_t kMostAddresses = 4;
  static constexpr std::size_t kMostConstants = 24;

  ConstantHoisting(Body& body, Backend backend) : body_(body), old_(TakeCode(body)), backend_(backend) {}

  bool IsCostly(const Instruction& instruction, std::uint32_t place, const Operand& constant) const {
    const bool computes = instruction.op == Op::Binary || instruction.op == Op::Math;
    if (backend_ == Backend::Interpreter) {
      const bool isStored = instruction.op == Op::Store && place == 0 && SizeOf(constant.type) != 4;
      return isStored || instruction.op == Op::Math || (computes && place == 0);
    }
    if (IsFloat(constant.type)) return computes || instruction.op == Op::Branch || instruction.op == Op::Compare;
    // A 32-bit address fits into the access itself.
    return sizeof(void*) == 8 && IsAccess(instruction.op) && place == AddressPlace(instruction.op) &&
           place + 1 < instruction.operandCount;
  }

  void Hoist(const Loops& loops, const Loops::Loop& loop) {
    const std::size_t first = body_.code.size();
    std::size_t addresses = 0;
    for (std::uint32_t index = loop.head + 1; index <= loop.foot; ++index) {
      const Instruction& instruction = old_[index];
      for (std::uint32_t place = 0; place < instruction.operandCount && !instruction.seldom; ++place) {
        const Operand constant = body_.OperandsOf(instruction)[place];
        if (constant.isRegister || !IsCostly(instruction, place, constant)) continue;
        const Instruction* move = Find(constant, first);
        if (!move) {
          const bool isAddress = backend_ == Backend::Jit && !IsFloat(constant.type);
          if (body_.code.size() - first == kMostConstants || (isAddress && ++addresses > kMostAddresses)) continue;
          const RegisterId held = AddRegister(body_, constant.type);
          Append(body_, old_[loop.head - 1], Op::Move, constant.type, {constant}).result = held;
          move = &body_.code.back();
        }
        OperandsIn(body_, instruction)[place] = {move->result, constant.type, true};
      }
      if (const Loops::Loop* inner = loops.At(index)) index = inner->foot;
    }
  }

  // Among the moves from `first` on.
  const Instruction* Find(const Operand& constant, std::size_t first) const {
    for (const Instruction* move = body_.code.data() + first; move != body_.code.end(); ++move) {
      if (move->type == constant.type && body_.OperandsOf(*move)[0].bits == constant.bits) return move;
    }
    return nullptr;
  }

  Body& body_;
  const Vector<Instruction> old_;
  Backend backend_;
};

}  // namespace scriptengine::detail::opt
