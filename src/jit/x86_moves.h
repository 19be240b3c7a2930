// Moves between any two locations on x86-32 and x64. A move uses only rax, unless it must reach a far address, which
// takes rcx.
#pragma once

#include <cstdint>

#include "jit/code_buffer.h"
#include "jit/x86_registers.h"

#if !defined(__aarch64__)

namespace scriptengine::detail::jit {

using Inst = isa::Inst::Id;

constexpr bool FitsImmediate(std::int64_t value) { return value == static_cast<std::int32_t>(value); }
inline bool IsImmediate(const Location& location) { return location.IsConstant() && FitsImmediate(location.Signed()); }
inline isa::Gp Word(Reg reg) { return kIs64 ? isa::Gp(isa::gpq(reg)) : isa::Gp(isa::gpd(reg)); }
inline Encoded Number(std::int64_t value) { return asmjit::Imm(value); }
inline Inst ForFloat(Scalar type, Inst single, Inst twice) { return type == Scalar::F32 ? single : twice; }

// The register in which to compute a value that is bound for `to`.
inline Location WorkFor(const Location& to) {
  if (IsFloat(to.type)) return to.IsFloatRegister() ? to : InRegister(to.type, X86Registers::kFloatScratch);
  return to.IsRegister() ? to : InRegister(to.type, kAx);
}

// One 32-bit half of a pair.
inline Location Half(Location location, unsigned which) {
  location.type = Scalar::U32;
  if (which == 0) return location;
  if (location.IsRegister()) location.reg = kDx;
  if (location.IsMemory()) location.bits += 4;
  if (location.IsConstant()) location.bits >>= 32;
  return location;
}

class X86Moves {
 public:
  explicit X86Moves(const CodeBuffer& code) : out_(code.GetAssembler()), surroundings_(code.GetSurroundings()) {}

  // Copies as many bits as the type of `to` has. Only memory may be narrower than 32 bits.
  SCRIPTENGINE_NOINLINE void Move(Location to, Location from) {
    if (to.SameAs(from)) return;
    // An address keeps its own type, which scales its index.
    if (from.kind == Location::Kind::Address && to.IsRegister())
      return out_.Put(Inst::kIdLea, Encode(to), Encode(from));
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
  SCRIPTENGINE_NOINLINE void Extend(Location to, Location from) {
    const std::size_t size = SizeOf(from.type);
    if (IsPair(to.type)) {
      Move(InRegister(Scalar::U32, kAx), from);
      if (IsSigned(from.type)) {
        out_.Put(Inst::kIdCdq);
      } else {
        Move(InRegister(Scalar::U32, kDx), Immediate(0));
      }
      return Move(to, InRegister(to.type, kAx));
    }
    if (size == 1 && from.IsRegister() && !HasLowByte(from.reg)) from = Loaded(from.As(Scalar::U32), kAx).As(from.type);
    const Location work = WorkFor(to);
    if (size < 4) {
      out_.Put(IsSigned(from.type) ? Inst::kIdMovsx : Inst::kIdMovzx, Encode(work), Encode(from));
    } else if (SizeOf(to.type) == 8 && IsSigned(from.type)) {
      out_.Put(Inst::kIdMovsxd, Encode(work), Encode(from));
    } else {
      out_.Put(Inst::kIdMov, Encode(work.As(Scalar::U32)), Encode(from));
    }
    Move(to, work);
  }

  // Copies the value to that register, and gives the copy.
  Location Loaded(const Location& value, Reg reg) {
    const Location location = InRegister(value.type, reg);
    Move(location, value);
    return location;
  }

  SCRIPTENGINE_NOINLINE Encoded Encode(const Location& location) {
    if (location.IsConstant()) return Number(location.Signed());
    if (!location.IsRegister()) return EncodeMemory(location);
    if (location.reg >= kFirstFloat) return isa::xmm(static_cast<std::uint32_t>(location.reg - kFirstFloat));
    switch (SizeOf(location.type)) {
      case 1: return isa::gpb(location.reg);
      case 2: return isa::gpw(location.reg);
      case 4: return isa::gpd(location.reg);
      default: return isa::gpq(location.reg);
    }
  }

  // On x86-32.
  SCRIPTENGINE_NOINLINE void Push(const Location& value) {
    if (value.IsFloatRegister()) {
      MoveStack(-static_cast<std::int32_t>(SizeOf(value.type)));
      return Move(InMemory(value.type, kSp, 0), value);
    }
    if (IsPair(value.type)) Push(Half(value, 1));
    out_.Put(Inst::kIdPush, Encode(value.kind == Location::Kind::Address ? Loaded(value, kAx) : Half(value, 0)));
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

  Encoded EncodeMemory(Location location) {
    const auto size = static_cast<std::uint32_t>(SizeOf(location.type));
    const std::uint32_t shift = Lowest(size);
    if (location.reg == kNoReg) {
      if (!kIs64) {
        const auto address = static_cast<std::uint32_t>(location.bits);
        return location.index == kNoReg ? isa::ptr(address, size)
                                        : isa::ptr(address, Word(location.index), shift, size);
      }
      const bool nearState = IsNearState(location.bits);
      if (!nearState) MoveConstant(InRegister(kPointerScalar, kCx), Immediate(location.bits));
      location.reg = nearState ? X86Registers::kState : kCx;
      location.bits = nearState ? location.bits - ToSlot(surroundings_.state) : 0;
    }
    const auto offset = static_cast<std::int32_t>(location.bits);
    if (location.index == kNoReg) return isa::ptr(Word(location.reg), offset, size);
    return isa::ptr(Word(location.reg), Word(location.index), shift, offset, size);
  }

  void MoveConstant(const Location& to, const Location& from) {
    const Slot bits = SizeOf(to.type) == 8 ? from.bits : Extended(Scalar::U32, from.bits);
    if (bits == 0) return out_.Put(Inst::kIdXor, isa::gpd(to.reg), isa::gpd(to.reg));
    if (bits >> 32 == 0) return MoveNarrowConstant(to.reg, bits);
    if (IsNearState(bits))
      return out_.Put(Inst::kIdLea, Word(to.reg), EncodeMemory({bits, Location::Kind::Memory, to.type}));
    out_.Put(Inst::kIdMov, Word(to.reg), Number(from.Signed()));
  }

  // Most instructions of a call sequence are this one, so it is worth encoding here.
  void MoveNarrowConstant(Reg to, Slot bits) {
    if (out_.IsListing()) return out_.Put(Inst::kIdMov, isa::gpd(to), Number(static_cast<std::int64_t>(bits)));
    const Slot code = (0xB8U + to % 8U) | bits << 8;
    if (to < 8) {
      out_.PutBytes(code, 5);
    } else {
      out_.PutBytes(0x41 | code << 8, 6);
    }
  }

  void Store(const Location& to, Location from) {
    const std::size_t size = SizeOf(to.type);
    if (IsImmediate(from)) {
      from.bits = Extended(size == 1 ? Scalar::I8 : size == 2 ? Scalar::I16 : Scalar::I64, from.bits);
    } else if (!from.IsRegister() || (size == 1 && !HasLowByte(from.reg))) {
      from = Loaded(from.As(Promoted(to.type)), kAx).As(to.type);
    }
    out_.Put(Inst::kIdMov, Encode(to), Encode(from));
  }

  void MoveToFloat(const Location& to, const Location& from) {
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

  void MoveFromFloat(const Location& to, const Location& from) {
    const bool wide = SizeOf(to.type) == 8;
    if (to.IsMemory()) return out_.Put(wide ? Inst::kIdMovsd : Inst::kIdMovss, Encode(to), Encode(from));
    if (!IsPair(to.type)) return out_.Put(wide ? Inst::kIdMovq : Inst::kIdMovd, Encode(to), Encode(from));
    Push(from);
    out_.Put(Inst::kIdPop, Word(kAx));
    out_.Put(Inst::kIdPop, Word(kDx));
  }

  Assembler& out_;
  const Surroundings& surroundings_;
};

}  // namespace scriptengine::detail::jit

#endif
