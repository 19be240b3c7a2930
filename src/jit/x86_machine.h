// Arithmetic and comparisons on x86-32 and x64, with SSE2 for floats. Operands and results may be in any place, and
// a result may share its place with an operand.
#pragma once

#include <cstdint>
#include <utility>

#include "jit/x86_control.h"

#if !defined(__aarch64__)

namespace scriptengine::detail::jit {

class Machine : public X86Control {
 public:
  using X86Control::X86Control;

  // Whether ConvertToFloat can take that type. The processor converts only signed numbers that fit a register.
  static constexpr bool ConvertsToFloat(Scalar from) { return from <= (kIs64 ? Scalar::I64 : Scalar::I32); }

  // An integer divisor is not zero.
  SCRIPTENGINE_NOINLINE void Binary(Operator operation, const Place& to, const Place& left, const Place& right) {
    if (IsFloat(to.type)) return FloatBinary(operation, to, left, right);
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

  void Negate(const Place& to, const Place& value) {
    const Place work = Loaded(value, WorkFor(to).reg);
    if (IsFloat(to.type)) {
      const Place sign = Loaded(Immediate(to.type, detail::Negate(to.type, 0)), kSecondFloatScratch);
      out_.Put(Inst::kIdXorps, Encode(work), Encode(sign));
    } else {
      out_.Put(Inst::kIdNeg, Encode(work));
    }
    Move(to, work);
  }

  void ConvertToFloat(const Place& to, Place from) {
    const Place work = WorkFor(to);
    if (IsFloat(from.type)) {
      out_.Put(ForFloat(to.type, Inst::kIdCvtsd2ss, Inst::kIdCvtss2sd), Encode(work), Encode(Loaded(from, work.reg)));
    } else {
      if (from.type == Scalar::U32) from = Loaded(from, kAx).As(Scalar::I64);
      Move(work, Immediate(0));  // The conversion would wait for the register's old value.
      out_.Put(ForFloat(to.type, Inst::kIdCvtsi2ss, Inst::kIdCvtsi2sd), Encode(work), Encode(from));
    }
    Move(to, work);
  }

  SCRIPTENGINE_NOINLINE void Compare(Condition condition, const Place& to, const Place& left, const Place& right) {
    const Flags flags = Test(condition, left, right);
    Set(flags, kAx);
    if (IsFloat(left.type) && condition <= Condition::NotEqual) {
      Set(flags == kEqual ? kNoParity : kParity, kCx);
      out_.Put(flags == kEqual ? Inst::kIdAnd : Inst::kIdOr, isa::al, isa::cl);
    }
    Extend(to, InRegister(Scalar::U8, kAx));
  }

  // Jumps if whether the condition holds is as `holds` says.
  SCRIPTENGINE_NOINLINE void Branch(Condition condition, bool holds, const Place& left, const Place& right,
                                    LabelId label) {
    const unsigned flags = Test(condition, left, right) ^ (holds ? 0U : 1U);
    if (!IsFloat(left.type) || condition > Condition::NotEqual) return JumpIf(flags, label);
    const LabelId unordered = flags == kEqual ? NewLabel() : label;
    JumpIf(kParity, unordered);
    JumpIf(flags, label);
    if (unordered != label) Bind(unordered);
  }

  // Moves between integer registers if whether a condition on integers holds is as `holds` says.
  void MoveIf(Condition condition, bool holds, const Place& left, const Place& right, const Place& to,
              const Place& from) {
    constexpr Inst kMoves[] = {Inst::kIdCmovb, Inst::kIdCmovae, Inst::kIdCmove,  Inst::kIdCmovne, Inst::kIdCmovbe,
                               Inst::kIdCmova, Inst::kIdCmovs,  Inst::kIdCmovns, Inst::kIdCmovp,  Inst::kIdCmovnp,
                               Inst::kIdCmovl, Inst::kIdCmovge, Inst::kIdCmovle, Inst::kIdCmovg};
    out_.Put(kMoves[(Test(condition, left, right) ^ (holds ? 0U : 1U)) - kBelow], Encode(to), Encode(from));
  }

 private:
  // The value as an instruction's last operand.
  Encoded Source(const Place& value) {
    return Encode(value.IsConstant() && !IsImmediate(value) ? Loaded(value, kDx) : value);
  }
  Encoded FloatSource(const Place& value) {
    return Encode(value.IsConstant() ? Loaded(value, kSecondFloatScratch) : value);
  }

  SCRIPTENGINE_NOINLINE void Combine(Inst id, const Place& to, Place left, Place right) {
    if (id != Inst::kIdSub && to.SameAs(right)) std::swap(left, right);
    if (to.SameAs(left) && (to.IsRegister() || (id != Inst::kIdImul && !right.IsMemory()))) {
      return out_.Put(id, Encode(to), Source(right));
    }
    const Place work = Loaded(left, to.SameAs(right) ? Reg{kAx} : WorkFor(to).reg);
    out_.Put(id, Encode(work), Source(right));
    Move(to, work);
  }

  // Three-address addition: lea spares the copy.
  void Add(const Place& to, const Place& left, const Place& right) {
    if (!to.IsRegister() || !left.IsRegister() || to.SameAs(left) || !(right.IsRegister() || IsImmediate(right))) {
      return Combine(Inst::kIdAdd, to, left, right);
    }
    out_.Put(Inst::kIdLea, Encode(to),
             right.IsRegister() ? isa::ptr(Word(left.reg), Word(right.reg))
                                : isa::ptr(Word(left.reg), static_cast<std::int32_t>(right.Signed())));
  }

  // Multiplication by a constant: a shift for a power of two, and lea for 3, 5 and 9.
  void Multiply(const Place& to, Place left, const Place& right) {
    if (!IsImmediate(right)) return Combine(Inst::kIdImul, to, left, right);
    const auto factor = static_cast<Slot>(right.Signed());
    if (IsPowerOfTwo(factor)) return Shift(Inst::kIdShl, to, left, Immediate(to.type, Lowest(factor)));
    const Place work = WorkFor(to);
    if (left.IsConstant()) left = Loaded(left, work.reg);
    if (left.IsRegister() && (factor == 3 || factor == 5 || factor == 9)) {
      out_.Put(Inst::kIdLea, Encode(work), isa::ptr(Word(left.reg), Word(left.reg), Lowest(factor - 1)));
    } else {
      out_.Put(Inst::kIdImul, Encode(work), Encode(left), Encode(right));
    }
    Move(to, work);
  }

  SCRIPTENGINE_NOINLINE void Shift(Inst id, const Place& to, const Place& value, const Place& count) {
    if (!count.IsConstant()) Loaded(count, kCx);
    const Place work = Loaded(value, WorkFor(to).reg);
    const auto mask = static_cast<std::int64_t>(8 * SizeOf(to.type) - 1);
    out_.Put(id, Encode(work), count.IsConstant() ? Number(count.Signed() & mask) : Encoded(isa::cl));
    Move(to, work);
  }

  void Divide(bool remainder, const Place& to, const Place& left, const Place& right) {
    const bool isSigned = IsSigned(to.type);
    if (kIs64 && to.type == Scalar::I32 && right.IsConstant() && right.Signed() > 1 && !left.IsConstant()) {
      return DivideByReciprocal(remainder, to, left, right);
    }
    const Place divisor = Loaded(right, kCx);
    const Place quotient = Loaded(left, kAx);
    const Place rest = Loaded(Immediate(to.type, 0), kDx);
    const LabelId done = NewLabel();
    if (isSigned && (!right.IsConstant() || right.Signed() == -1)) {
      // The lowest number over -1 would fault.
      const LabelId ordinary = NewLabel();
      Branch(Condition::NotEqual, true, divisor, Immediate(to.type, ~Slot{0}), ordinary);
      out_.Put(Inst::kIdNeg, Encode(quotient));
      Jump(done);
      Bind(ordinary);
    }
    if (isSigned) out_.Put(SizeOf(to.type) == 8 ? Inst::kIdCqo : Inst::kIdCdq);
    out_.Put(isSigned ? Inst::kIdIdiv : Inst::kIdDiv, Encode(divisor));
    Bind(done);
    Move(to, remainder ? rest : quotient);
  }

  // Division by a constant. With 2^bits >= d, the factor is 2^(31 + bits) / d rounded up; its error times any 32-bit
  // number stays under 1/d, so the shifted product is the quotient rounded down, and one short for a negative number.
  void DivideByReciprocal(bool remainder, const Place& to, const Place& left, const Place& right) {
    const auto divisor = static_cast<Slot>(right.Signed());
    unsigned bits = 1;
    while (Only(bits) < divisor) ++bits;
    const Place product = InRegister(Scalar::I64, kDx);
    const Place quotient = product.As(Scalar::I32);
    const Place sign = InRegister(Scalar::I32, kCx);
    Extend(product, left);
    Combine(Inst::kIdImul, product, product, Loaded(Immediate(Only(31 + bits) / divisor + 1), kAx));
    Shift(Inst::kIdSar, product, product, Immediate(31 + bits));
    Shift(Inst::kIdSar, sign, left, Immediate(31));
    Combine(Inst::kIdSub, quotient, quotient, sign);
    if (!remainder) return Move(to, quotient);
    Multiply(quotient, quotient, right);
    Combine(Inst::kIdSub, to, left, quotient);
  }

  void FloatBinary(Operator operation, const Place& to, const Place& left, const Place& right) {
    constexpr Inst kSingle[] = {Inst::kIdAddss, Inst::kIdSubss, Inst::kIdMulss, Inst::kIdDivss};
    constexpr Inst kDouble[] = {Inst::kIdAddsd, Inst::kIdSubsd, Inst::kIdMulsd, Inst::kIdDivsd};
    const auto which = static_cast<std::size_t>(operation);
    const Place work = Loaded(left, to.SameAs(right) ? kFloatScratch : WorkFor(to).reg);
    out_.Put(ForFloat(to.type, kSingle[which], kDouble[which]), Encode(work), FloatSource(right));
    Move(to, work);
  }

  // Sets the flags, and gives those that mean the condition. Equality of floats must look at the parity flag too.
  Flags Test(Condition condition, Place left, Place right) {
    constexpr Flags kSigned[] = {kEqual, kNotEqual, kLess, kLessEqual, kGreater, kGreaterEqual};
    constexpr Flags kUnsigned[] = {kEqual, kNotEqual, kBelow, kBelowEqual, kAbove, kAboveEqual};
    if (IsFloat(left.type)) {
      // A NaN reads as "below", so only "above" can be trusted.
      if (condition == Condition::Less || condition == Condition::LessEqual) {
        std::swap(left, right);
        condition = Mirrored(condition);
      }
      if (!left.IsRegister()) left = Loaded(left, kFloatScratch);
      out_.Put(ForFloat(left.type, Inst::kIdUcomiss, Inst::kIdUcomisd), Encode(left), FloatSource(right));
    } else if (left.IsRegister() && right.IsConstant() && right.bits == 0) {
      out_.Put(Inst::kIdTest, Encode(left), Encode(left));
    } else {
      if (left.IsConstant() || (left.IsMemory() && right.IsMemory())) left = Loaded(left, kAx);
      out_.Put(Inst::kIdCmp, Encode(left), Source(right));
    }
    return (IsSigned(left.type) ? kSigned : kUnsigned)[static_cast<std::size_t>(condition)];
  }

  void Set(Flags flags, Reg reg) {
    constexpr Inst kSets[] = {Inst::kIdSetb, Inst::kIdSetae, Inst::kIdSete,  Inst::kIdSetne, Inst::kIdSetbe,
                              Inst::kIdSeta, Inst::kIdSets,  Inst::kIdSetns, Inst::kIdSetp,  Inst::kIdSetnp,
                              Inst::kIdSetl, Inst::kIdSetge, Inst::kIdSetle, Inst::kIdSetg};
    out_.Put(kSets[flags - kBelow], isa::gpb(reg));
  }
};

}  // namespace scriptengine::detail::jit

#endif
