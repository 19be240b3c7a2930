// The Machine for x86-32 and x64. It writes jumps, frames and calls, and has parts for moves and arithmetic. The stack
// is 16-byte aligned at every call. On x86-32 arguments are pushed, and what a call leaves on the stack stays there
// until the next call or SettleStack.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>

#include "jit/x86_arithmetic.h"
#include "jit/x86_math.h"

#if !defined(__aarch64__)

namespace scriptengine::detail::jit {

class Machine : public CodeBuffer, public X86Registers {
 public:
  static constexpr bool kPushesArguments = !kIs64;
  // Whether all the calls of a routine leave their return address in one known place.
  static constexpr bool kHasFixedReturnSlot = kIs64;
  static constexpr bool kHasMemoryOperands = true;
  static constexpr std::uint32_t kCallBytes = 5;
  static constexpr std::uint32_t kPushBytes = 1;  // The first instruction of OpenFrame.

  // Whether ConvertToFloat can take that type. The processor converts only signed numbers that fit a register.
  static constexpr bool ConvertsToFloat(Scalar from) { return from <= (kIs64 ? Scalar::I64 : Scalar::I32); }

  static constexpr bool ComputesOnPairs(Operator operation) { return X86Pairs::Computes(operation); }

  static bool HasFloor() { return X86Math::HasFloor(); }

  using CodeBuffer::CodeBuffer;

  void Move(const Location& to, const Location& from) { moves_.Move(to, from); }
  void Extend(const Location& to, const Location& from) { moves_.Extend(to, from); }
  void Negate(const Location& to, const Location& value) { arithmetic_.Negate(to, value); }
  void ConvertToFloat(const Location& to, const Location& from) { arithmetic_.ConvertToFloat(to, from); }
  void ConvertToInteger(const Location& to, const Location& from) { arithmetic_.ConvertToInteger(to, from); }
  SCRIPTENGINE_COLD void Math(MathFunction function, const Location& to, const Location& left, const Location& right) {
    X86Math(*this, moves_).Apply(function, to, left, right);
  }
  void Binary(Operator operation, const Location& to, const Location& left, const Location& right) {
    arithmetic_.Binary(operation, to, left, right);
  }
  void Compare(Condition condition, const Location& to, const Location& left, const Location& right) {
    arithmetic_.Compare(condition, to, left, right);
  }
  void Branch(Condition condition, bool holds, const Location& left, const Location& right, LabelId label) {
    arithmetic_.Branch(condition, holds, left, right, label);
  }
  void MoveIf(Condition condition, bool holds, const Location& left, const Location& right, const Location& to,
              const Location& from) {
    arithmetic_.MoveIf(condition, holds, left, right, to, from);
  }

  bool Link(std::uintptr_t address) const {
    return CodeBuffer::Link(address, [](std::uint8_t* end, std::int64_t distance) {
      StoreAs<std::uint32_t>(end - 4, static_cast<Slot>(distance));
      return FitsImmediate(distance);
    });
  }

  void Jump(LabelId label) { JumpIf(*this, kAlways, label); }
  void JumpTo(Reg target) { out_.Put(Inst::kIdJmp, Word(target)); }

  // Jumps if whether the stack pointer is below the limit is as `below` says.
  void JumpOnStack(bool below, const Location& limit, LabelId label) {
    out_.Put(Inst::kIdCmp, Word(kSp), moves_.Encode(limit));
    JumpIf(*this, below ? kBelow : kAboveEqual, label);
  }

  // Leaves by a way of its own if a bool of the run state is true. See CodeBuffer::NoteCheck.
  void Check(const Location& flag) {
    if (kIs64 && flag.bits == ToSlot(surroundings_.state) && !out_.IsListing()) {
      out_.PutBytes(0x3F8041, 4);  // cmp byte [r15], 0
    } else {
      out_.Put(Inst::kIdCmp, moves_.Encode(flag), Number(0));
    }
    out_.PutBytes(0x800FU + (kNotEqual << 8), 6);
    NoteCheck("jne C");
  }
  std::uint32_t EndChecks(LabelId target) { return WriteCheckCalls(0xE8, kCallBytes, target); }

  // Subtracts one, and jumps if whether that went below zero is as `negative` says.
  void CountDown(const Location& counter, bool negative, LabelId label) {
    out_.Put(Inst::kIdSub, moves_.Encode(IsPair(counter.type) ? Half(counter, 0) : counter), Number(1));
    if (IsPair(counter.type)) out_.Put(Inst::kIdSbb, moves_.Encode(Half(counter, 1)), Number(0));
    JumpIf(*this, negative ? kSign : kNoSign, label);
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
  void Reserve(std::int32_t bytes) { moves_.MoveStack(-bytes); }
  // For the stubs, which may be entered with the stack in any state.
  void AlignStack() { out_.Put(Inst::kIdAnd, Word(kSp), Number(-16)); }
  // Windows takes "pop rbp; ret" after a call for an epilogue and tells no handler of the frame; "leave" it does not.
  void CloseFrame() {
    out_.Put(Inst::kIdLeave);
    slack_ = 0;
  }
  // The same where the stack pointer is that far below the frame pointer. All later use of the stack then need not wait
  // for a frame pointer that has come back from memory.
  void CloseFrame(std::int32_t bytes) {
    if (kAbi != Abi::SysV) return CloseFrame();
    moves_.MoveStack(bytes);
    out_.Put(Inst::kIdPop, Word(kBp));
  }
  void Return() { out_.Put(Inst::kIdRet); }
  // The unwinder reads the instruction at a return address, so even a call that never returns is followed by one.
  void EndRoutine() { out_.PutBytes(0xCC, 1); }

  void BeginArguments(std::uint32_t stackBytes) {
    if (kIs64) return;
    const auto padding = static_cast<std::int32_t>(-stackBytes % 16);
    moves_.MoveStack(slack_ - padding);
    slack_ = padding + static_cast<std::int32_t>(stackBytes);
  }
  // From the last argument to the first.
  void PassOnStack(std::uint32_t offset, const Location& value) {
    if (kIs64) {
      Move(InMemory(value.type, kSp, kShadowBytes + offset), value);
    } else {
      moves_.Push(value);
    }
  }
  void AnnounceVariadic(std::uint32_t floatRegisters) {
    if (kAbi == Abi::SysV) Move(InRegister(Scalar::U32, kAx), Immediate(floatRegisters));
  }
  void EndArguments(std::uint32_t poppedBytes) { slack_ -= static_cast<std::int32_t>(poppedBytes); }
  // Before control flow parts or joins.
  void SettleStack() { moves_.MoveStack(std::exchange(slack_, 0)); }

  SCRIPTENGINE_NOINLINE void Call(Location target) {
    if (!target.IsConstant()) return out_.Put(Inst::kIdCall, moves_.Encode(target));
    if (!IsWithinReach(target.bits)) return out_.Put(Inst::kIdCall, moves_.Encode(moves_.Loaded(target, 11)));
    out_.PutBytes(0xE8, 5);
    ReferToAddress("call ", target.bits);
  }
  void Call(LabelId label) {
    out_.PutBytes(0xE8, 5);
    ReferToLabel("call L", label);
  }

  // After a C function that returns a float or double. The x87's stack is popped even if `to` is nowhere.
  void TakeFloatResult(const Location& to) {
    if (kIs64) {
      if (to) Move(to, InRegister(to.type, kFirstFloat));
      return;
    }
    if (!to) return out_.Put(Inst::kIdFstp, isa::st0);
    if (to.IsMemory()) return out_.Put(Inst::kIdFstp, moves_.Encode(to));
    const Location top = InMemory(to.type, kSp, 0);
    moves_.MoveStack(-8);
    slack_ += 8;
    out_.Put(Inst::kIdFstp, moves_.Encode(top));
    Move(to, top);
  }

  void GiveFloatResult(const Location& value) {
    if (kIs64) return Move(InRegister(value.type, kFirstFloat), value);
    moves_.Push(value);
    out_.Put(Inst::kIdFld, moves_.Encode(InMemory(value.type, kSp, 0)));
    moves_.MoveStack(static_cast<std::int32_t>(SizeOf(value.type)));
  }

 private:
  X86Moves moves_{*this};
  X86Arithmetic arithmetic_{*this, moves_};
  std::int32_t slack_ = 0;  // How far the stack pointer is below where the prologue left it.
};

}  // namespace scriptengine::detail::jit

#endif
