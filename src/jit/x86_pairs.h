// Arithmetic on 64-bit integers on x86-32, where each is a pair of 32-bit halves. The operands lie in memory or are
// constants, and the work is done in edx:eax.
#pragma once

#include <utility>

#include "jit/x86_jumps.h"
#include "jit/x86_moves.h"

#if !defined(__aarch64__)

namespace scriptengine::detail::jit {

class X86Pairs {
 public:
  X86Pairs(Assembler& out, X86Moves& moves) : out_(out), moves_(moves) {}

  // Division and shifts are left to a helper.
  static constexpr bool Computes(Operator operation) {
    return operation <= Operator::Multiply || (operation >= Operator::And && operation <= Operator::Xor);
  }

  void Binary(Operator operation, const Location& to, const Location& left, const Location& right) {
    switch (operation) {
      case Operator::Add: Combine(Inst::kIdAdd, Inst::kIdAdc, left, right); break;
      case Operator::Subtract: Combine(Inst::kIdSub, Inst::kIdSbb, left, right); break;
      case Operator::And: Combine(Inst::kIdAnd, Inst::kIdAnd, left, right); break;
      case Operator::Or: Combine(Inst::kIdOr, Inst::kIdOr, left, right); break;
      case Operator::Xor: Combine(Inst::kIdXor, Inst::kIdXor, left, right); break;
      default: Multiply(left, right);
    }
    moves_.Move(to, InRegister(to.type, kAx));
  }

  // Sets the flags, and gives those that mean the condition.
  Flags Test(Condition condition, Location left, Location right) {
    if (condition <= Condition::NotEqual) {
      Combine(Inst::kIdXor, Inst::kIdXor, left, right);
      out_.Put(Inst::kIdOr, Word(kAx), Word(kDx));
      return condition == Condition::Equal ? kEqual : kNotEqual;
    }
    // After a subtraction of both halves the zero flag speaks only of the high ones. So only `<` and `>=` can be
    // tested.
    const bool isSigned = IsSigned(left.type);
    if (condition == Condition::Greater || condition == Condition::LessEqual) {
      std::swap(left, right);
      condition = Mirrored(condition);
    }
    Combine(Inst::kIdSub, Inst::kIdSbb, left, right);
    if (condition == Condition::Less) return isSigned ? kLess : kBelow;
    return isSigned ? kGreaterEqual : kAboveEqual;
  }

 private:
  // Both halves are loaded first, since loading a zero would change the carry flag.
  void Combine(Inst low, Inst high, const Location& left, const Location& right) {
    moves_.Loaded(left, kAx);
    out_.Put(low, Word(kAx), moves_.Encode(Half(right, 0)));
    out_.Put(high, Word(kDx), moves_.Encode(Half(right, 1)));
  }

  // The whole product of the low halves, with the two crosswise products added to its high half.
  SCRIPTENGINE_COLD void Multiply(const Location& left, const Location& right) {
    moves_.Loaded(Half(left, 1), kCx);
    out_.Put(Inst::kIdImul, Word(kCx), moves_.Encode(Half(right, 0)));
    moves_.Loaded(Half(left, 0), kAx);
    out_.Put(Inst::kIdImul, Word(kAx), moves_.Encode(Half(right, 1)));
    out_.Put(Inst::kIdAdd, Word(kCx), Word(kAx));
    moves_.Loaded(Half(left, 0), kAx);
    moves_.Loaded(Half(right, 0), kDx);
    out_.Put(Inst::kIdMul, Word(kDx));
    out_.Put(Inst::kIdAdd, Word(kDx), Word(kCx));
  }

  Assembler& out_;
  X86Moves& moves_;
};

}  // namespace scriptengine::detail::jit

#endif
