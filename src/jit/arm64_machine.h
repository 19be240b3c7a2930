// The layer for AArch64, with the same interface as that for x86. x13 to x17, v30 and v31 are never allocated.
// Operands and results may be in any place, and a result may share its place with an operand.
#pragma once

#include <cstdint>

#include "jit/code_buffer.h"

#if defined(__aarch64__)

namespace scriptengine::detail::jit {

class Machine : public CodeBuffer {
 public:
  static constexpr Reg kResult = 0, kScratch = 15, kBaseScratch = 16, kIndexScratch = 13;
  static constexpr Reg kFloatScratch = kFirstFloat + 31;
  static constexpr Reg kDepth = 27, kState = 28, kFrame = 29, kStack = 31;
  static constexpr RegSet kCallerSaved =
      Range(0, 12) | Range(kFirstFloat, kFirstFloat + 7) | Range(kFirstFloat + 16, kFirstFloat + 29);
  static constexpr RegSet kCalleeSaved = Range(19, 28);
  static constexpr bool kPushesArguments = false;
  static constexpr bool kHasFixedReturnSlot = false;
  static constexpr bool kHasMemoryOperands = false;
  static constexpr std::uint32_t kCallBytes = 4;
  static constexpr std::uint32_t kPushBytes = 4;  // The first instruction of OpenFrame.

  static constexpr std::uint32_t kScriptArgumentCount = 6;
  static constexpr Reg ScriptArgument(std::uint32_t index) { return static_cast<Reg>(index); }
  static constexpr Reg IntegerArgument(std::uint32_t index) { return static_cast<Reg>(index); }
  static constexpr bool ConvertsToFloat(Scalar) { return true; }
  static constexpr bool ComputesOnPairs(Operator) { return true; }

  using CodeBuffer::CodeBuffer;

  bool Link(std::uintptr_t address) const {
    return CodeBuffer::Link(address, [](std::uint8_t* end, std::int64_t distance) {
      const Slot code = LoadAs<std::uint32_t>(end - 4);
      const bool conditional = (code & 0xFF000000) == kBranchIf;
      const std::int64_t words = distance / 4 + 1;
      const std::int64_t most = std::int64_t{1} << (conditional ? 18 : 25);
      StoreAs<std::uint32_t>(end - 4, code | static_cast<Slot>(words & (2 * most - 1)) << (conditional ? 5 : 0));
      return words >= -most && words < most;
    });
  }

  SCRIPTENGINE_NOINLINE void Move(Location to, Location from) {
    if (to.SameAs(from)) return;
    from.type = Promoted(to.type);
    if (to.IsMemory()) {
      const std::size_t size = SizeOf(to.type);
      const Encoded value = Use(from, kScratch);
      return out_.Put(size == 1                ? Inst::kIdStrb
                      : size == 2              ? Inst::kIdStrh
                      : from.IsFloatRegister() ? Inst::kIdStr_v
                                               : Inst::kIdStr,
                      value, EncodeMemory(to));
    }
    if (from.IsMemory())
      return out_.Put(to.IsFloatRegister() ? Inst::kIdLdr_v : Inst::kIdLdr, Encode(to), EncodeMemory(from));
    if (to.IsFloatRegister() || from.IsFloatRegister())
      return out_.Put(Inst::kIdFmov_v, Encode(to), Use(from, kScratch));
    if (from.IsRegister()) return out_.Put(Inst::kIdMov, Encode(to), Encode(from));
    if (from.IsConstant())
      return MoveConstant(to.reg, SizeOf(to.type) == 8 ? from.bits : Extended(Scalar::U32, from.bits));
    AddOffset(to.reg, from.reg, from.Signed());
  }

  SCRIPTENGINE_NOINLINE void Extend(const Location& to, const Location& from) {
    const Location work = WorkFor(to);
    const std::size_t size = SizeOf(from.type);
    const bool spreads = IsSigned(from.type) && size < SizeOf(to.type);
    constexpr Inst kLoads[][3] = {{Inst::kIdLdrb, Inst::kIdLdrh, Inst::kIdLdr},
                                  {Inst::kIdLdrsb, Inst::kIdLdrsh, Inst::kIdLdrsw}};
    constexpr Inst kMoves[][3] = {{Inst::kIdUxtb, Inst::kIdUxth, Inst::kIdMov},
                                  {Inst::kIdSxtb, Inst::kIdSxth, Inst::kIdSxtw}};
    out_.Put((from.IsMemory() ? kLoads : kMoves)[spreads][Lowest(size)], Encode(spreads ? work : work.As(Scalar::U32)),
             from.IsMemory() ? EncodeMemory(from) : Encode(from));
    Move(to, work);
  }

  SCRIPTENGINE_NOINLINE void Binary(Operator operation, const Location& to, const Location& left,
                                    const Location& right) {
    constexpr Inst kFloats[] = {Inst::kIdFadd_v, Inst::kIdFsub_v, Inst::kIdFmul_v, Inst::kIdFdiv_v};
    const Inst divide = IsSigned(to.type) ? Inst::kIdSdiv : Inst::kIdUdiv;
    const Inst integers[] = {
        Inst::kIdAdd, Inst::kIdSub, Inst::kIdMul, divide,        divide,
        Inst::kIdAnd, Inst::kIdOrr, Inst::kIdEor, Inst::kIdLslv, IsSigned(to.type) ? Inst::kIdAsrv : Inst::kIdLsrv};
    const Inst id = (IsFloat(to.type) ? kFloats : integers)[static_cast<std::size_t>(operation)];
    const Location work = WorkFor(to);
    const Encoded a = First(left);
    const Encoded b = operation <= Operator::Subtract ? SecondOrImmediate(right) : Second(right);
    if (operation == Operator::Modulo) {
      const Encoded quotient = Encode(InRegister(to.type, kBaseScratch));
      out_.Put(id, quotient, a, b);
      out_.Put(Inst::kIdMsub, Encode(work), quotient, b, a);
    } else {
      out_.Put(id, Encode(work), a, b);
    }
    Move(to, work);
  }

  void Negate(const Location& to, const Location& value) {
    Unary(IsFloat(to.type) ? Inst::kIdFneg_v : Inst::kIdNeg, to, value);
  }

  void ConvertToFloat(const Location& to, const Location& from) {
    Unary(IsFloat(from.type) ? Inst::kIdFcvt_v : IsSigned(from.type) ? Inst::kIdScvtf_v : Inst::kIdUcvtf_v, to, from);
  }

  void ConvertToInteger(const Location& to, const Location& from) { Unary(Inst::kIdFcvtzs_v, to, from); }

  static constexpr bool HasFloor() { return true; }

  SCRIPTENGINE_COLD void Math(MathFunction function, const Location& to, const Location& left, const Location& right) {
    constexpr Inst kIds[] = {Inst::kIdFsqrt_v, Inst::kIdFabs_v, Inst::kIdFrintm_v, Inst::kIdFmin_v, Inst::kIdFmax_v};
    const Inst id = kIds[static_cast<std::size_t>(function)];
    if (function < MathFunction::Minimum) return Unary(id, to, left);
    const Encoded first = First(left);
    out_.Put(id, Encode(WorkFor(to)), first, Second(right));
    Move(to, WorkFor(to));
  }

  SCRIPTENGINE_NOINLINE void Compare(Condition condition, const Location& to, const Location& left,
                                     const Location& right) {
    out_.Put(Inst::kIdCset, Encode(WorkFor(to)), EncodeFlags(Test(condition, left, right)));
    Move(to, WorkFor(to));
  }

  SCRIPTENGINE_NOINLINE void Branch(Condition condition, bool holds, const Location& left, const Location& right,
                                    LabelId label) {
    JumpIf(Test(condition, left, right) ^ (holds ? 0U : 1U), label);
  }

  void MoveIf(Condition condition, bool holds, const Location& left, const Location& right, const Location& to,
              const Location& from) {
    const unsigned flags = Test(condition, left, right) ^ (holds ? 0U : 1U);
    out_.Put(Inst::kIdCsel, Encode(to), Encode(from), Encode(to), EncodeFlags(flags));
  }

  void Jump(LabelId label) {
    out_.PutBytes(kBranch, 4);
    ReferToLabel("b L", label);
  }
  void JumpTo(Reg target) { out_.Put(Inst::kIdBr, isa::x(target)); }

  void JumpOnStack(bool below, const Location& limit, LabelId label) {
    const Location stack = InRegister(kPointerScalar, kScratch);
    AddOffset(kScratch, kStack, 0);
    Branch(Condition::Less, below, stack, limit, label);
  }

  // Leaves by a way of its own if a bool of the run state is true. See CodeBuffer::NoteCheck.
  void Check(const Location& flag) {
    const unsigned isSet = Test(Condition::NotEqual, flag, Immediate(0));
    constexpr std::uint32_t kOverNext = 2 << 5;
    if (surroundings_.longReach) out_.PutBytes(kBranchIf | kOverNext | (isSet ^ 1), 4);
    out_.PutBytes(surroundings_.longReach ? kBranch : kBranchIf | isSet, 4);
    NoteCheck("b.ne C");
  }
  std::uint32_t EndChecks(LabelId target) { return WriteCheckCalls(kBranchAndLink, kCallBytes, target); }

  void CountDown(const Location& counter, bool negative, LabelId label) {
    const Location work = WorkFor(counter);
    out_.Put(Inst::kIdSubs, Encode(work), First(counter), asmjit::Imm(1));
    Move(counter, work);
    JumpIf(negative ? kMinus : kPlus, label);
  }

  void AlignLoop() {
    for (std::uint32_t left = -Offset() % 16; left > 0; left -= 4) out_.Put(Inst::kIdNop);
  }

  void OpenFrame() {
    out_.Put(Inst::kIdStp, isa::x29, isa::x30, isa::ptr_pre(isa::sp, -16));
    AddOffset(kFrame, kStack, 0);
  }
  void Reserve(std::int32_t bytes) {
    if (bytes != 0) AddOffset(kStack, kStack, -bytes);
  }
  void AlignStack() {}
  void CloseFrame() {
    AddOffset(kStack, kFrame, 0);
    out_.Put(Inst::kIdLdp, isa::x29, isa::x30, isa::ptr_post(isa::sp, 16));
  }
  void CloseFrame(std::int32_t) { CloseFrame(); }
  void Return() { out_.Put(Inst::kIdRet, isa::x30); }
  void EndRoutine() {}

  void BeginArguments(std::uint32_t) {}
  void PassOnStack(std::uint32_t offset, const Location& value) { Move(InMemory(value.type, kStack, offset), value); }
  void AnnounceVariadic(std::uint32_t) {}
  void EndArguments(std::uint32_t) {}
  void SettleStack() {}

  SCRIPTENGINE_NOINLINE void Call(const Location& target) {
    if (!target.IsConstant() || !IsWithinReach(target.bits)) return out_.Put(Inst::kIdBlr, Use(target, kBaseScratch));
    out_.PutBytes(kBranchAndLink, 4);
    ReferToAddress("bl ", target.bits);
  }
  void Call(LabelId label) {
    out_.PutBytes(kBranchAndLink, 4);
    ReferToLabel("bl L", label);
  }

  void TakeFloatResult(const Location& to) {
    if (to) Move(to, InRegister(to.type, kFirstFloat));
  }
  void GiveFloatResult(const Location& value) { Move(InRegister(value.type, kFirstFloat), value); }

 private:
  using Inst = isa::Inst::Id;

  // The processor's condition codes. Flipping the lowest bit gives the opposite.
  enum Flags : std::uint8_t {
    kEqual,
    kNotEqual,
    kAboveEqual,
    kBelow,
    kMinus,
    kPlus,
    kAbove = 8,
    kBelowEqual,
    kGreaterEqual,
    kLess,
    kGreater,
    kLessEqual,
  };

  static constexpr Reg kSecondScratch = 14, kAddressScratch = 17, kSecondFloatScratch = kFirstFloat + 30;
  static constexpr std::uint32_t kBranch = 0x14000000, kBranchAndLink = 0x94000000, kBranchIf = 0x54000000;
  static constexpr std::int64_t kImmediateLimit = 4096;

  static Location WorkFor(const Location& to) {
    if (IsFloat(to.type)) return to.IsFloatRegister() ? to : InRegister(to.type, kFloatScratch);
    return to.IsRegister() ? to : InRegister(to.type, kScratch);
  }

  // asmjit numbers the conditions two higher than the processor.
  static Encoded EncodeFlags(unsigned flags) { return asmjit::Imm(flags + 2); }

  // A register.
  SCRIPTENGINE_NOINLINE static Encoded Encode(const Location& location) {
    const bool wide = SizeOf(location.type) == 8;
    const std::uint32_t id = location.reg % kFirstFloat;
    if (location.IsFloatRegister()) return wide ? Encoded(isa::d(id)) : Encoded(isa::s(id));
    return wide ? Encoded(isa::x(id)) : Encoded(isa::w(id));
  }

  // The value in a register: its own, or else the scratch.
  SCRIPTENGINE_NOINLINE Encoded Use(const Location& value, Reg scratch) {
    if (value.IsRegister()) return Encode(value);
    const Location location = InRegister(Promoted(value.type), scratch);
    if (value.IsMemory() && SizeOf(value.type) < 4) {
      Extend(location, value);
    } else {
      Move(location, value);
    }
    return Encode(location);
  }
  Encoded First(const Location& value) { return Use(value, IsFloat(value.type) ? kFloatScratch : kScratch); }
  Encoded Second(const Location& value) {
    return Use(value, IsFloat(value.type) ? kSecondFloatScratch : kSecondScratch);
  }
  Encoded SecondOrImmediate(const Location& value) {
    const bool fits =
        value.IsConstant() && !IsFloat(value.type) && value.Signed() >= 0 && value.Signed() < kImmediateLimit;
    return fits ? Encoded(asmjit::Imm(value.Signed())) : Second(value);
  }

  void Unary(Inst id, const Location& to, const Location& value) {
    out_.Put(id, Encode(WorkFor(to)), First(value));
    Move(to, WorkFor(to));
  }

  void MoveConstant(Reg to, Slot bits) { out_.Put(Inst::kIdMov, isa::x(to), asmjit::Imm(bits)); }

  // The stack pointer takes only small offsets.
  SCRIPTENGINE_NOINLINE void AddOffset(Reg to, Reg base, std::int64_t offset) {
    if (offset > -kImmediateLimit && offset < kImmediateLimit) {
      return out_.Put(offset < 0 ? Inst::kIdSub : Inst::kIdAdd, isa::x(to), isa::x(base),
                      asmjit::Imm(offset < 0 ? -offset : offset));
    }
    MoveConstant(kAddressScratch, static_cast<Slot>(offset));
    out_.Put(Inst::kIdAdd, isa::x(to), isa::x(base), isa::x(kAddressScratch));
  }

  SCRIPTENGINE_NOINLINE Encoded EncodeMemory(const Location& location) {
    const auto size = static_cast<std::int64_t>(SizeOf(location.type));
    Reg base = location.reg;
    auto offset = static_cast<std::int64_t>(location.bits);
    if (base == kNoReg && surroundings_.state && location.bits - ToSlot(surroundings_.state) < kImmediateLimit) {
      base = kState;
      offset = static_cast<std::int64_t>(location.bits - ToSlot(surroundings_.state));
    }
    const bool fits = location.index == kNoReg && offset >= -256 &&
                      (offset < 256 || (offset % size == 0 && offset < kImmediateLimit * size));
    if (base == kNoReg || (offset != 0 && !fits)) {
      if (base == kNoReg) {
        MoveConstant(kAddressScratch, location.bits);
      } else {
        AddOffset(kAddressScratch, base, offset);
      }
      base = kAddressScratch;
      offset = 0;
    }
    if (location.index == kNoReg) return isa::ptr(isa::x(base), static_cast<std::int32_t>(offset));
    return isa::ptr(isa::x(base), isa::x(location.index), isa::lsl(Lowest(static_cast<Slot>(size))));
  }

  // Sets the flags, and gives those that mean the condition. For floats they are ones that a NaN fails.
  Flags Test(Condition condition, const Location& left, const Location& right) {
    constexpr Flags kSigned[] = {kEqual, kNotEqual, kLess, kLessEqual, kGreater, kGreaterEqual};
    constexpr Flags kUnsigned[] = {kEqual, kNotEqual, kBelow, kBelowEqual, kAbove, kAboveEqual};
    constexpr Flags kFloat[] = {kEqual, kNotEqual, kMinus, kBelowEqual, kGreater, kGreaterEqual};
    const Encoded first = First(left);
    out_.Put(IsFloat(left.type) ? Inst::kIdFcmp_v : Inst::kIdCmp, first, SecondOrImmediate(right));
    return (IsFloat(left.type)    ? kFloat
            : IsSigned(left.type) ? kSigned
                                  : kUnsigned)[static_cast<std::size_t>(condition)];
  }

  // A conditional branch spans 1 MiB, so in longer code it steps over a plain one.
  SCRIPTENGINE_NOINLINE void JumpIf(unsigned flags, LabelId label) {
    static constexpr char kNames[][7] = {"b.eq L", "b.ne L", "b.hs L", "b.lo L", "b.mi L", "b.pl L", "b.vs L",
                                         "b.vc L", "b.hi L", "b.ls L", "b.ge L", "b.lt L", "b.gt L", "b.le L"};
    const LabelId target = surroundings_.longReach ? NewLabel() : label;
    if (target != label) flags ^= 1;
    out_.PutBytes(kBranchIf | flags, 4);
    ReferToLabel(kNames[flags], target);
    if (target == label) return;
    Jump(label);
    Bind(target);
  }
};

}  // namespace scriptengine::detail::jit

#endif
