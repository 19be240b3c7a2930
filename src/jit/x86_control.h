// Jumps, frames and calls on x86-32 and x64. The stack is 16-byte aligned at every call. On x86-32 arguments are
// pushed, and what a call leaves on the stack stays there until the next call or SettleStack.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>

#include "jit/x86_moves.h"

#if !defined(__aarch64__)

namespace scriptengine::detail::jit {

class X86Control : public X86Moves {
 public:
  static constexpr bool kPushesArguments = !kIs64;
  static constexpr std::uint32_t kCallBytes = 5;
  static constexpr std::uint32_t kPushBytes = 1;  // The first instruction of OpenFrame.

  using X86Moves::X86Moves;

  bool Link(std::uintptr_t address) const {
    return CodeBuffer::Link(address, [](std::uint8_t* end, std::int64_t distance) {
      StoreAs<std::uint32_t>(end - 4, static_cast<Slot>(distance));
      return FitsImmediate(distance);
    });
  }

  void Jump(LabelId label) { JumpIf(kEver, label); }
  void JumpTo(Reg target) { out_.Put(Inst::kIdJmp, Word(target)); }

  // Jumps if whether the stack pointer is below the limit is as `below` says.
  void JumpOnStack(bool below, const Place& limit, LabelId label) {
    out_.Put(Inst::kIdCmp, Word(kSp), Encode(limit));
    JumpIf(below ? kBelow : kAboveEqual, label);
  }

  // Leaves by a way of its own if a bool of the run state is true. See CodeBuffer::NoteCheck.
  void Check(const Place& flag) {
    const Slot offset = flag.bits - ToSlot(surroundings_.state);
    if (kIs64 && offset < 128 && !out_.IsListing()) {
      out_.PutBytes(0x7F8041 | offset << 24, 5);  // cmp byte [r15 + offset], 0
    } else {
      out_.Put(Inst::kIdCmp, Encode(flag), Number(0));
    }
    out_.PutBytes(0x800FU + (kNotEqual << 8), 6);
    NoteCheck("jne C");
  }
  std::uint32_t EndChecks(LabelId target) { return WriteCheckCalls(0xE8, kCallBytes, target); }

  // Subtracts one, and jumps if whether that went below zero is as `negative` says.
  void CountDown(const Place& counter, bool negative, LabelId label) {
    out_.Put(Inst::kIdSub, Encode(IsPair(counter.type) ? Half(counter, 0) : counter), Number(1));
    if (IsPair(counter.type)) out_.Put(Inst::kIdSbb, Encode(Half(counter, 1)), Number(0));
    JumpIf(negative ? kSign : kNoSign, label);
  }

  void AlignLoop() {
    constexpr std::uint32_t kAlignment = 32;
    constexpr std::uint64_t kNops[] = {0x90, 0x9066, 0x1F0F, 0x401F0F, 0x441F0F, 0x441F0F66, 0x801F0F, 0x841F0F};
    for (std::uint32_t left = -Offset() % kAlignment; left > 0;) {
      const std::uint32_t size = std::min<std::uint32_t>(left, 8);
      out_.PutBytes(kNops[size - 1], size);
      left -= size;
    }
  }

  void OpenFrame() {
    out_.Put(Inst::kIdPush, Word(kBp));
    out_.Put(Inst::kIdMov, Word(kBp), Word(kSp));
  }
  void Reserve(std::int32_t bytes) { MoveStack(-bytes); }
  // For the stubs, which may be entered with the stack in any state.
  void AlignStack() { out_.Put(Inst::kIdAnd, Word(kSp), Number(-16)); }
  // Windows takes "pop rbp; ret" after a call for an epilogue and tells no handler of the frame; "leave" it does not.
  void CloseFrame() {
    out_.Put(Inst::kIdLeave);
    slack_ = 0;
  }
  void Return() { out_.Put(Inst::kIdRet); }
  // The unwinder reads the instruction at a return address, so even a call that never returns is followed by one.
  void EndRoutine() { out_.PutBytes(0xCC, 1); }

  void BeginArguments(std::uint32_t stackBytes) {
    if (kIs64) return;
    const auto padding = static_cast<std::int32_t>(-stackBytes % 16);
    MoveStack(slack_ - padding);
    slack_ = padding + static_cast<std::int32_t>(stackBytes);
  }
  // From the last argument to the first.
  void PassOnStack(std::uint32_t offset, const Place& value) {
    kIs64 ? Move(InMemory(value.type, kSp, kShadowBytes + offset), value) : Push(value);
  }
  void AnnounceVariadic(std::uint32_t floatRegisters) {
    if (kAbi == Abi::SysV) Move(InRegister(Scalar::U32, kAx), Immediate(floatRegisters));
  }
  void EndArguments(std::uint32_t poppedBytes) { slack_ -= static_cast<std::int32_t>(poppedBytes); }
  // Before control flow parts or joins.
  void SettleStack() { MoveStack(std::exchange(slack_, 0)); }

  SCRIPTENGINE_NOINLINE void Call(Place target) {
    if (!target.IsConstant()) return out_.Put(Inst::kIdCall, Encode(target));
    if (!IsWithinReach(target.bits)) return out_.Put(Inst::kIdCall, Encode(Loaded(target, 11)));
    out_.PutBytes(0xE8, 5);
    ReferToAddress("call ", target.bits);
  }
  void Call(LabelId label) {
    out_.PutBytes(0xE8, 5);
    ReferToLabel("call L", label);
  }

  // After a C function that returns a float or double. The x87's stack is popped even if `to` is nowhere.
  void TakeFloatResult(const Place& to) {
    if (kIs64) return to ? Move(to, InRegister(to.type, kFirstFloat)) : void();
    if (!to) return out_.Put(Inst::kIdFstp, isa::st0);
    if (to.IsMemory()) return out_.Put(Inst::kIdFstp, Encode(to));
    const Place top = InMemory(to.type, kSp, 0);
    MoveStack(-8);
    slack_ += 8;
    out_.Put(Inst::kIdFstp, Encode(top));
    Move(to, top);
  }

  void GiveFloatResult(const Place& value) {
    if (kIs64) return Move(InRegister(value.type, kFirstFloat), value);
    Push(value);
    out_.Put(Inst::kIdFld, Encode(InMemory(value.type, kSp, 0)));
    MoveStack(static_cast<std::int32_t>(SizeOf(value.type)));
  }

 protected:
  // The processor's condition codes. Flipping the lowest bit gives the opposite.
  enum Flags : std::uint8_t {
    kBelow = 2,
    kAboveEqual,
    kEqual,
    kNotEqual,
    kBelowEqual,
    kAbove,
    kSign,
    kNoSign,
    kParity,
    kNoParity,
    kLess,
    kGreaterEqual,
    kLessEqual,
    kGreater,
    kEver,
  };

  SCRIPTENGINE_NOINLINE void JumpIf(unsigned flags, LabelId label) {
    static constexpr char kNames[][6] = {"jb L", "jae L", "je L", "jne L", "jbe L", "ja L", "js L", "jns L",
                                         "jp L", "jnp L", "jl L", "jge L", "jle L", "jg L", "jmp L"};
    const char* name = kNames[flags - kBelow];
    if (IsBound(label) && Offset() + 2 - OffsetOf(label) <= 128) {
      const auto distance = static_cast<std::uint8_t>(OffsetOf(label) - Offset() - 2);
      out_.PutBytes((flags == kEver ? 0xEBU : 0x70U + flags) | unsigned{distance} << 8, 2);
      if (out_.IsListing()) List(name, label, "");
      return;
    }
    flags == kEver ? out_.PutBytes(0xE9, 5) : out_.PutBytes(0x800FU + (flags << 8), 6);
    ReferToLabel(name, label);
  }

 private:
  std::int32_t slack_ = 0;  // How far the stack pointer is below where the prologue left it.
};

}  // namespace scriptengine::detail::jit

#endif
