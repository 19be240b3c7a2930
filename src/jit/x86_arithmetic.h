// Arithmetic and comparisons on x86-32 and x64, with SSE2 for floats. Operands and results may be in any location, and
// a result may share its location with an operand.
#pragma once

#include <cstdint>
#include <utility>

#include "jit/x86_jumps.h"
#include "jit/x86_moves.h"
#include "jit/x86_pairs.h"

#if !defined(__aarch64__)

namespace scriptengine::detail::jit {

class X86Arithmetic {
 public:
  X86Arithmetic(CodeBuffer& code, X86Moves& moves) : code_(code), out_(code.GetAssembler()), moves_(moves) {}

  // An integer divisor is not zero.
  SCRIPTENGINE_COLD void Binary(Operator operation, const Location& to, const Location& left, const Location& right) {
    if (IsFloat(to.type)) return FloatBinary(operation, to, left, right);
    if (IsPair(to.type)) return X86Pairs(out_, moves_).Binary(operation, to, left, right);
    switch (operation) {
      case Operator::Add: return Add(to, left, right);
      case Operator::Subtract:
        if (right.IsConstant()) return Add(to, left, Immediate(to.type, 0 - right.bits));
        return Combine(Inst::kIdSub, to, left, right);
      case Operator::Multiply: return Multiply(to, left, right);
      case Operator::Divide:
      case Operator::Modulo: return Divide(operation == Operator::Modulo, to, left, right);
      case Operator::And: return Combine(Inst::kIdAnd, to, left, right);
      case Operator::Or: return Combine(Inst::kIdOr, to, left, right);
      case Operator::Xor: return Combine(Inst::kIdXor, to, left, right);
      case Operator::ShiftLeft: return Shift(Inst::kIdShl, to, left, right);
      case Operator::ShiftRight: return Shift(IsSigned(to.type) ? Inst::kIdSar : Inst::kIdShr, to, left, right);
    }
  }

  void Negate(const Location& to, const Location& value) {
    if (IsPair(to.type) && !IsFloat(to.type)) return Binary(Operator::Subtract, to, Immediate(to.type, 0), value);
    const Location work = moves_.Loaded(value, WorkFor(to).reg);
    if (IsFloat(to.type)) {
      const Location sign = moves_.Loaded(Immediate(to.type, detail::Negate(to.type, 0)), kSecondFloatScratch);
      out_.Put(Inst::kIdXorps, moves_.Encode(work), moves_.Encode(sign));
    } else {
      out_.Put(Inst::kIdNeg, moves_.Encode(work));
    }
    moves_.Move(to, work);
  }

  SCRIPTENGINE_COLD void ConvertToFloat(const Location& to, Location from) {
    const Location work = WorkFor(to);
    if (IsFloat(from.type)) {
      out_.Put(ForFloat(to.type, Inst::kIdCvtsd2ss, Inst::kIdCvtss2sd), moves_.Encode(work),
               moves_.Encode(moves_.Loaded(from, work.reg)));
    } else {
      if (from.type == Scalar::U32) from = moves_.Loaded(from, kAx).As(Scalar::I64);
      moves_.Move(work, Immediate(0));  // The conversion would wait for the register's old value.
      out_.Put(ForFloat(to.type, Inst::kIdCvtsi2ss, Inst::kIdCvtsi2sd), moves_.Encode(work), moves_.Encode(from));
    }
    moves_.Move(to, work);
  }

  // The processor gives the lowest integer for whatever does not fit, so only that result needs a second look.
  SCRIPTENGINE_COLD void ConvertToInteger(const Location& to, const Location& from) {
    const Location value = from.IsRegister() ? from : moves_.Loaded(from, X86Registers::kFloatScratch);
    const Location work = InRegister(to.type, kAx);
    const Location lowest = Immediate(to.type, Only(8 * static_cast<unsigned>(SizeOf(to.type)) - 1));
    const LabelId done = code_.NewLabel();
    out_.Put(ForFloat(from.type, Inst::kIdCvttss2si, Inst::kIdCvttsd2si), moves_.Encode(work), moves_.Encode(value));
    Branch(Condition::NotEqual, true, work, lowest, done);
    Branch(Condition::GreaterEqual, true, moves_.Loaded(Immediate(from.type, 0), kSecondFloatScratch), value, done);
    moves_.Move(work, Immediate(to.type, 0));
    Branch(Condition::NotEqual, true, value, value, done);
    moves_.Move(work, Immediate(to.type, lowest.bits - 1));
    code_.Bind(done);
    moves_.Move(to, work);
  }

  SCRIPTENGINE_NOINLINE void Compare(Condition condition, const Location& to, const Location& left,
                                     const Location& right) {
    const Flags flags = Test(condition, left, right);
    Set(flags, kAx);
    if (IsFloat(left.type) && condition <= Condition::NotEqual) {
      Set(flags == kEqual ? kNoParity : kParity, kCx);
      out_.Put(flags == kEqual ? Inst::kIdAnd : Inst::kIdOr, isa::al, isa::cl);
    }
    moves_.Extend(to, InRegister(Scalar::U8, kAx));
  }

  // Jumps if whether the condition holds is as `holds` says.
  SCRIPTENGINE_NOINLINE void Branch(Condition condition, bool holds, const Location& left, const Location& right,
                                    LabelId label) {
    const unsigned flags = Test(condition, left, right) ^ (holds ? 0U : 1U);
    if (!IsFloat(left.type) || condition > Condition::NotEqual) return JumpIf(code_, flags, label);
    const LabelId unordered = flags == kEqual ? code_.NewLabel() : label;
    JumpIf(code_, kParity, unordered);
    JumpIf(code_, flags, label);
    if (unordered != label) code_.Bind(unordered);
  }

  // Moves between integer registers if whether a condition on integers holds is as `holds` says.
  void MoveIf(Condition condition, bool holds, const Location& left, const Location& right, const Location& to,
              const Location& from) {
    constexpr Inst kMoves[] = {Inst::kIdCmovb, Inst::kIdCmovae, Inst::kIdCmove,  Inst::kIdCmovne, Inst::kIdCmovbe,
                               Inst::kIdCmova, Inst::kIdCmovs,  Inst::kIdCmovns, Inst::kIdCmovp,  Inst::kIdCmovnp,
                               Inst::kIdCmovl, Inst::kIdCmovge, Inst::kIdCmovle, Inst::kIdCmovg};
    out_.Put(kMoves[(Test(condition, left, right) ^ (holds ? 0U : 1U)) - kBelow], moves_.Encode(to),
             moves_.Encode(from));
  }

 private:
  // The value as an instruction's last operand.
  Encoded Source(const Location& value) {
    return moves_.Encode(value.IsConstant() && !IsImmediate(value) ? moves_.Loaded(value, kDx) : value);
  }
  Encoded FloatSource(const Location& value) {
    return moves_.Encode(value.IsConstant() ? moves_.Loaded(value, kSecondFloatScratch) : value);
  }

  SCRIPTENGINE_COLD void Combine(Inst id, const Location& to, Location left, Location right) {
    if (id != Inst::kIdSub && to.SameAs(right)) std::swap(left, right);
    if (to.SameAs(left) && (to.IsRegister() || (id != Inst::kIdImul && !right.IsMemory()))) {
      return out_.Put(id, moves_.Encode(to), Source(right));
    }
    const Location work = moves_.Loaded(left, to.SameAs(right) ? kAx : WorkFor(to).reg);
    out_.Put(id, moves_.Encode(work), Source(right));
    moves_.Move(to, work);
  }

  // Three-address addition: lea spares the copy.
  void Add(const Location& to, const Location& left, const Location& right) {
    const bool fits = to.IsRegister() && left.IsRegister() && (right.IsRegister() || IsImmediate(right));
    if (!fits || to.SameAs(left) || !code_.Uses(Optimisation::ThreeAddressAddition)) {
      return Combine(Inst::kIdAdd, to, left, right);
    }
    out_.Put(Inst::kIdLea, moves_.Encode(to),
             right.IsRegister() ? isa::ptr(Word(left.reg), Word(right.reg))
                                : isa::ptr(Word(left.reg), static_cast<std::int32_t>(right.Signed())));
  }

  // Multiplication by a constant: a shift for a power of two, and lea for 3, 5 and 9.
  SCRIPTENGINE_COLD void Multiply(const Location& to, Location left, const Location& right) {
    if (!IsImmediate(right)) return Combine(Inst::kIdImul, to, left, right);
    const auto factor = static_cast<Slot>(right.Signed());
    const bool mayShift = code_.Uses(Optimisation::MultiplicationByShift);
    if (mayShift && IsPowerOfTwo(factor)) return Shift(Inst::kIdShl, to, left, Immediate(to.type, Lowest(factor)));
    const Location work = WorkFor(to);
    if (left.IsConstant()) left = moves_.Loaded(left, work.reg);
    if (mayShift && left.IsRegister() && (factor == 3 || factor == 5 || factor == 9)) {
      out_.Put(Inst::kIdLea, moves_.Encode(work), isa::ptr(Word(left.reg), Word(left.reg), Lowest(factor - 1)));
    } else {
      out_.Put(Inst::kIdImul, moves_.Encode(work), moves_.Encode(left), moves_.Encode(right));
    }
    moves_.Move(to, work);
  }

  SCRIPTENGINE_COLD void Shift(Inst id, const Location& to, const Location& value, const Location& count) {
    if (!count.IsConstant()) moves_.Loaded(count, kCx);
    const Location work = moves_.Loaded(value, WorkFor(to).reg);
    const auto mask = static_cast<std::int64_t>(8 * SizeOf(to.type) - 1);
    out_.Put(id, moves_.Encode(work), count.IsConstant() ? Number(count.Signed() & mask) : Encoded(isa::cl));
    moves_.Move(to, work);
  }

  SCRIPTENGINE_COLD void Divide(bool remainder, const Location& to, const Location& left, const Location& right) {
    const bool isSigned = IsSigned(to.type);
    const bool isByConstant = to.type == Scalar::I32 && right.IsConstant() && right.Signed() > 1 && !left.IsConstant();
    if (kIs64 && isByConstant && code_.Uses(Optimisation::DivisionByReciprocal)) {
      return DivideByReciprocal(remainder, to, left, right);
    }
    const Location divisor = moves_.Loaded(right, kCx);
    const Location quotient = moves_.Loaded(left, kAx);
    const Location rest = moves_.Loaded(Immediate(to.type, 0), kDx);
    const LabelId done = code_.NewLabel();
    if (isSigned && (!right.IsConstant() || right.Signed() == -1)) {
      // The lowest number over -1 would fault.
      const LabelId ordinary = code_.NewLabel();
      Branch(Condition::NotEqual, true, divisor, Immediate(to.type, ~Slot{0}), ordinary);
      out_.Put(Inst::kIdNeg, moves_.Encode(quotient));
      JumpIf(code_, kAlways, done);
      code_.Bind(ordinary);
    }
    if (isSigned) out_.Put(SizeOf(to.type) == 8 ? Inst::kIdCqo : Inst::kIdCdq);
    out_.Put(isSigned ? Inst::kIdIdiv : Inst::kIdDiv, moves_.Encode(divisor));
    code_.Bind(done);
    moves_.Move(to, remainder ? rest : quotient);
  }

  // Division by a constant. With 2^bits >= d, the factor is 2^(31 + bits) / d rounded up; its error times any 32-bit
  // number stays under 1/d, so the shifted product is the quotient rounded down, and one short for a negative number.
  SCRIPTENGINE_COLD void DivideByReciprocal(bool remainder, const Location& to, const Location& left,
                                            const Location& right) {
    const auto divisor = static_cast<Slot>(right.Signed());
    unsigned bits = 1;
    while (Only(bits) < divisor) ++bits;
    const Location product = InRegister(Scalar::I64, kDx);
    const Location quotient = product.As(Scalar::I32);
    const Location sign = InRegister(Scalar::I32, kCx);
    moves_.Extend(product, left);
    Combine(Inst::kIdImul, product, product, moves_.Loaded(Immediate(Only(31 + bits) / divisor + 1), kAx));
    Shift(Inst::kIdSar, product, product, Immediate(31 + bits));
    Shift(Inst::kIdSar, sign, left, Immediate(31));
    Combine(Inst::kIdSub, quotient, quotient, sign);
    if (!remainder) return moves_.Move(to, quotient);
    Multiply(quotient, quotient, right);
    Combine(Inst::kIdSub, to, left, quotient);
  }

  void FloatBinary(Operator operation, const Location& to, Location left, Location right) {
    constexpr Inst kSingle[] = {Inst::kIdAddss, Inst::kIdSubss, Inst::kIdMulss, Inst::kIdDivss};
    constexpr Inst kDouble[] = {Inst::kIdAddsd, Inst::kIdSubsd, Inst::kIdMulsd, Inst::kIdDivsd};
    const auto which = static_cast<std::size_t>(operation);
    if (FloatsCommute(operation) && (to.SameAs(right) || (left.IsMemory() && right.IsRegister())))
      std::swap(left, right);
    const bool isInTheWay = to.SameAs(right) && !to.SameAs(left);
    const Location work = moves_.Loaded(left, isInTheWay ? X86Registers::kFloatScratch : WorkFor(to).reg);
    out_.Put(ForFloat(to.type, kSingle[which], kDouble[which]), moves_.Encode(work), FloatSource(right));
    moves_.Move(to, work);
  }

  // Sets the flags, and gives those that mean the condition. Equality of floats must look at the parity flag too.
  SCRIPTENGINE_COLD Flags Test(Condition condition, Location left, Location right) {
    constexpr Flags kSigned[] = {kEqual, kNotEqual, kLess, kLessEqual, kGreater, kGreaterEqual};
    constexpr Flags kUnsigned[] = {kEqual, kNotEqual, kBelow, kBelowEqual, kAbove, kAboveEqual};
    if (IsPair(left.type) && !IsFloat(left.type))
      return X86Pairs(out_, moves_).Test(condition, left, right.As(left.type));
    if (IsFloat(left.type)) {
      // A NaN reads as "below", so only "above" can be trusted.
      if (condition == Condition::Less || condition == Condition::LessEqual) {
        std::swap(left, right);
        condition = Mirrored(condition);
      }
      if (!left.IsRegister()) left = moves_.Loaded(left, X86Registers::kFloatScratch);
      out_.Put(ForFloat(left.type, Inst::kIdUcomiss, Inst::kIdUcomisd), moves_.Encode(left), FloatSource(right));
    } else if (left.IsRegister() && right.IsConstant() && right.bits == 0) {
      out_.Put(Inst::kIdTest, moves_.Encode(left), moves_.Encode(left));
    } else {
      if (left.IsConstant() || (left.IsMemory() && right.IsMemory())) left = moves_.Loaded(left, kAx);
      out_.Put(Inst::kIdCmp, moves_.Encode(left), Source(right));
    }
    return (IsSigned(left.type) ? kSigned : kUnsigned)[static_cast<std::size_t>(condition)];
  }

  void Set(Flags flags, Reg reg) {
    constexpr Inst kSets[] = {Inst::kIdSetb, Inst::kIdSetae, Inst::kIdSete,  Inst::kIdSetne, Inst::kIdSetbe,
                              Inst::kIdSeta, Inst::kIdSets,  Inst::kIdSetns, Inst::kIdSetp,  Inst::kIdSetnp,
                              Inst::kIdSetl, Inst::kIdSetge, Inst::kIdSetle, Inst::kIdSetg};
    out_.Put(kSets[flags - kBelow], isa::gpb(reg));
  }

  CodeBuffer& code_;
  Assembler& out_;
  X86Moves& moves_;
};

}  // namespace scriptengine::detail::jit

#endif
