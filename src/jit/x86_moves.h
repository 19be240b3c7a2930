// The registers of x86-32 and x64, and moves between any two places. rax, rcx, rdx and two SSE registers are never
// allocated. A move uses only rax, unless it must reach a far address, which takes rcx.
#pragma once

#include <cstdint>

#include "jit/code_buffer.h"

#if !defined(__aarch64__)

namespace scriptengine::detail::jit {

class X86Moves : public CodeBuffer {
 protected:
  enum : Reg { kAx, kCx, kDx, kBx, kSp, kBp, kSi, kDi };
  using Inst = isa::Inst::Id;

  static constexpr bool kIs64 = kWord == 8;
  // Win64 has only six SSE registers that a function need not keep.
  static constexpr Reg kLastFloat = kFirstFloat + (kAbi == Abi::Win64 ? 5 : kIs64 ? 15 : 7);
  static constexpr Reg kSecondFloatScratch = kLastFloat - 1;

 public:
  static constexpr Reg kResult = kAx, kScratch = kAx, kBaseScratch = kCx, kIndexScratch = kDx;
  static constexpr Reg kFloatScratch = kLastFloat;
  static constexpr Reg kFrame = kBp, kStack = kSp;
  static constexpr Reg kState = kIs64 ? 15 : kNoReg;
  static constexpr Reg kDepth = kIs64 ? 14 : kNoReg;

  static constexpr RegSet kCallerSaved =
      (kIs64 ? Range(8, 11) : 0) | (kAbi == Abi::SysV ? Range(kSi, kDi) : 0) | Range(kFirstFloat, kLastFloat - 2);
  static constexpr RegSet kCalleeSaved =
      Only(kBx) | (kIs64 ? Range(12, 15) : 0) | (kAbi == Abi::SysV ? 0 : Range(kSi, kDi));

  static constexpr std::uint32_t kScriptArgumentCount = kAbi == Abi::SysV ? 5 : kIs64 ? 3 : 0;
  static constexpr Reg ScriptArgument(std::uint32_t index) {
    return static_cast<Reg>(index < 3 ? 8 + index : 3 + index);
  }
  static constexpr Reg IntegerArgument(std::uint32_t index) {
    constexpr Reg kSysV[] = {kDi, kSi, kDx, kCx, 8, 9};
    constexpr Reg kOthers[] = {kCx, kDx, 8, 9};
    return kAbi == Abi::SysV ? kSysV[index] : kOthers[index];
  }

  using CodeBuffer::CodeBuffer;

  // Copies as many bits as the type of `to` has. Only memory may be narrower than 32 bits.
  SCRIPTENGINE_NOINLINE void Move(Place to, Place from) {
    if (to.SameAs(from)) return;
    // An address keeps its own type, which scales its index.
    if (from.kind == Place::Kind::Address && to.IsRegister()) return out_.Put(Inst::kIdLea, Encode(to), Encode(from));
    from.type = to.type;
    if (to.IsFloatRegister()) return MoveToFloat(to, from);
    if (from.IsFloatRegister()) return MoveFromFloat(to, from);
    if (IsPair(to.type)) {
      Move(Half(to, 0), Half(from, 0));
      return Move(Half(to, 1), Half(from, 1));
    }
    if (to.IsMemory()) return Store(to, from);
    if (from.IsConstant()) return MoveConstant(to, from);
    out_.Put(Inst::kIdMov, Encode(to), Encode(from));
  }

  // Reads a register or memory as its own integer type, and widens that to the type of `to`.
  SCRIPTENGINE_NOINLINE void Extend(Place to, Place from) {
    const std::size_t size = SizeOf(from.type);
    if (IsPair(to.type)) {
      Move(InRegister(Scalar::U32, kAx), from);
      IsSigned(from.type) ? out_.Put(Inst::kIdCdq) : Move(InRegister(Scalar::U32, kDx), Immediate(0));
      return Move(to, InRegister(to.type, kAx));
    }
    if (size == 1 && from.IsRegister() && !HasLowByte(from.reg)) from = Loaded(from.As(Scalar::U32), kAx).As(from.type);
    const Place work = WorkFor(to);
    if (size < 4) {
      out_.Put(IsSigned(from.type) ? Inst::kIdMovsx : Inst::kIdMovzx, Encode(work), Encode(from));
    } else if (SizeOf(to.type) == 8 && IsSigned(from.type)) {
      out_.Put(Inst::kIdMovsxd, Encode(work), Encode(from));
    } else {
      out_.Put(Inst::kIdMov, Encode(work.As(Scalar::U32)), Encode(from));
    }
    Move(to, work);
  }

 protected:
  static constexpr bool FitsImmediate(std::int64_t value) { return value == static_cast<std::int32_t>(value); }
  static bool IsImmediate(const Place& place) { return place.IsConstant() && FitsImmediate(place.Signed()); }
  static isa::Gp Word(Reg reg) { return kIs64 ? isa::Gp(isa::gpq(reg)) : isa::Gp(isa::gpd(reg)); }
  static Encoded Number(std::int64_t value) { return asmjit::Imm(value); }
  static Inst ForFloat(Scalar type, Inst single, Inst twice) { return type == Scalar::F32 ? single : twice; }

  // The register in which to compute a value that is bound for `to`.
  static Place WorkFor(const Place& to) {
    if (IsFloat(to.type)) return to.IsFloatRegister() ? to : InRegister(to.type, kFloatScratch);
    return to.IsRegister() ? to : InRegister(to.type, kAx);
  }

  Place Loaded(const Place& value, Reg reg) {
    const Place place = InRegister(value.type, reg);
    Move(place, value);
    return place;
  }

  SCRIPTENGINE_NOINLINE Encoded Encode(const Place& place) {
    if (place.IsConstant()) return Number(place.Signed());
    if (!place.IsRegister()) return EncodeMemory(place);
    if (place.reg >= kFirstFloat) return isa::xmm(static_cast<std::uint32_t>(place.reg - kFirstFloat));
    switch (SizeOf(place.type)) {
      case 1: return isa::gpb(place.reg);
      case 2: return isa::gpw(place.reg);
      case 4: return isa::gpd(place.reg);
      default: return isa::gpq(place.reg);
    }
  }

  // One 32-bit half of a pair.
  static Place Half(Place place, unsigned which) {
    place.type = Scalar::U32;
    if (which == 0) return place;
    if (place.IsRegister()) place.reg = kDx;
    if (place.IsMemory()) place.bits += 4;
    if (place.IsConstant()) place.bits >>= 32;
    return place;
  }

  // On x86-32.
  SCRIPTENGINE_NOINLINE void Push(const Place& value) {
    if (value.IsFloatRegister()) {
      MoveStack(-static_cast<std::int32_t>(SizeOf(value.type)));
      return Move(InMemory(value.type, kSp, 0), value);
    }
    if (IsPair(value.type)) Push(Half(value, 1));
    out_.Put(Inst::kIdPush, Encode(value.kind == Place::Kind::Address ? Loaded(value, kAx) : Half(value, 0)));
  }

  void MoveStack(std::int32_t bytes) {
    if (bytes != 0) out_.Put(bytes > 0 ? Inst::kIdAdd : Inst::kIdSub, Word(kSp), Number(bytes > 0 ? bytes : -bytes));
  }

 private:
  static constexpr bool HasLowByte(Reg reg) { return kIs64 || reg <= kBx; }

  // State-relative addressing: what lies within 2 GiB of the run state needs no 64-bit constant.
  bool IsNearState(Slot address) const {
    if (surroundings_.isShared && address - ToSlot(surroundings_.state) >= sizeof(RunState)) return false;
    return kIs64 && surroundings_.state &&
           FitsImmediate(static_cast<std::int64_t>(address - ToSlot(surroundings_.state)));
  }

  Encoded EncodeMemory(Place place) {
    const auto size = static_cast<std::uint32_t>(SizeOf(place.type));
    const std::uint32_t shift = Lowest(size);
    if (place.reg == kNoReg) {
      if (!kIs64) {
        const auto address = static_cast<std::uint32_t>(place.bits);
        return place.index == kNoReg ? isa::ptr(address, size) : isa::ptr(address, Word(place.index), shift, size);
      }
      const bool nearState = IsNearState(place.bits);
      if (!nearState) MoveConstant(InRegister(kPointerScalar, kCx), Immediate(place.bits));
      place.reg = nearState ? kState : Reg{kCx};
      place.bits = nearState ? place.bits - ToSlot(surroundings_.state) : 0;
    }
    const auto offset = static_cast<std::int32_t>(place.bits);
    if (place.index == kNoReg) return isa::ptr(Word(place.reg), offset, size);
    return isa::ptr(Word(place.reg), Word(place.index), shift, offset, size);
  }

  void MoveConstant(const Place& to, const Place& from) {
    const Slot bits = SizeOf(to.type) == 8 ? from.bits : Extended(Scalar::U32, from.bits);
    if (bits == 0) return out_.Put(Inst::kIdXor, isa::gpd(to.reg), isa::gpd(to.reg));
    if (bits >> 32 == 0) return MoveNarrowConstant(to.reg, bits);
    if (IsNearState(bits))
      return out_.Put(Inst::kIdLea, Word(to.reg), EncodeMemory({bits, Place::Kind::Memory, to.type}));
    out_.Put(Inst::kIdMov, Word(to.reg), Number(from.Signed()));
  }

  // Most instructions of a call sequence are this one, so it is worth encoding here.
  void MoveNarrowConstant(Reg to, Slot bits) {
    if (out_.IsListing()) return out_.Put(Inst::kIdMov, isa::gpd(to), Number(static_cast<std::int64_t>(bits)));
    const Slot code = (0xB8U + to % 8U) | bits << 8;
    to < 8 ? out_.PutBytes(code, 5) : out_.PutBytes(0x41 | code << 8, 6);
  }

  void Store(const Place& to, Place from) {
    const std::size_t size = SizeOf(to.type);
    if (IsImmediate(from)) {
      from.bits = Extended(size == 1 ? Scalar::I8 : size == 2 ? Scalar::I16 : Scalar::I64, from.bits);
    } else if (!from.IsRegister() || (size == 1 && !HasLowByte(from.reg))) {
      from = Loaded(from.As(Promoted(to.type)), kAx).As(to.type);
    }
    out_.Put(Inst::kIdMov, Encode(to), Encode(from));
  }

  void MoveToFloat(const Place& to, const Place& from) {
    const bool wide = SizeOf(to.type) == 8;
    if (from.IsFloatRegister()) return out_.Put(Inst::kIdMovaps, Encode(to), Encode(from));
    if (from.IsMemory()) return out_.Put(wide ? Inst::kIdMovsd : Inst::kIdMovss, Encode(to), Encode(from));
    if (from.IsConstant() && from.bits == 0) return out_.Put(Inst::kIdXorps, Encode(to), Encode(to));
    if (IsPair(to.type)) {
      Push(from);
      Move(to, InMemory(to.type, kSp, 0));
      return MoveStack(8);
    }
    out_.Put(wide ? Inst::kIdMovq : Inst::kIdMovd, Encode(to), Encode(from.IsRegister() ? from : Loaded(from, kAx)));
  }

  void MoveFromFloat(const Place& to, const Place& from) {
    const bool wide = SizeOf(to.type) == 8;
    if (to.IsMemory()) return out_.Put(wide ? Inst::kIdMovsd : Inst::kIdMovss, Encode(to), Encode(from));
    if (!IsPair(to.type)) return out_.Put(wide ? Inst::kIdMovq : Inst::kIdMovd, Encode(to), Encode(from));
    Push(from);
    out_.Put(Inst::kIdPop, Word(kAx));
    out_.Put(Inst::kIdPop, Word(kDx));
  }
};

}  // namespace scriptengine::detail::jit

#endif
