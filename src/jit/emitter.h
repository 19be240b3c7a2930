// What every processor does in the same way, written over its Machine: frames, moves that happen at once, and calls
// of C functions. A frame is [return address][caller's frame pointer] <- kFrame, then saved registers, then the rest.
#pragma once

#include <cstdint>

#include "jit/arm64_machine.h"
#include "jit/x86_machine.h"

namespace scriptengine::detail::jit {

// Moves that all read before any of them writes. One to memory is made at once, so no later one may read that memory.
class ParallelMove {
 public:
  explicit ParallelMove(Machine& machine) : machine_(machine) {}

  SCRIPTENGINE_NOINLINE void Add(Location to, Location from) {
    if (to.IsMemory()) return machine_.Move(to, from);
    if (!to || to.SameAs(from)) return;
    new (&moves_[count_++]) Pending{to, from};
    readsRegisters_ |= from.IsRegister();
  }

  SCRIPTENGINE_NOINLINE void Finish() {
    while (readsRegisters_) MoveBetweenRegisters();
    for (std::uint32_t index = 0; index < count_; ++index) machine_.Move(moves_[index].to, moves_[index].from);
  }

 private:
  struct Pending {
    Location to;
    Location from;
  };

  // Makes the moves whose targets nobody still reads. If there are none, the rest are cycles, and one is broken.
  void MoveBetweenRegisters() {
    RegSet read = 0;
    Location* waiting = nullptr;
    for (std::uint32_t index = 0; index < count_; ++index) {
      if (moves_[index].from.IsRegister()) read |= Only((waiting = &moves_[index].from)->reg);
    }
    readsRegisters_ = waiting != nullptr;
    const std::uint32_t before = count_;
    for (std::uint32_t index = count_; index-- > 0;) {
      Pending& move = moves_[index];
      if (!move.from.IsRegister() || (read & Only(move.to.reg))) continue;
      machine_.Move(move.to, move.from);
      move = moves_[--count_];
    }
    if (count_ != before || !waiting) return;
    const Location parked =
        InRegister(waiting->type, waiting->IsFloatRegister() ? Machine::kFloatScratch : Machine::kScratch);
    machine_.Move(parked, *waiting);
    *waiting = parked;
  }

  Machine& machine_;
  union {
    Pending moves_[kRegCount];  // Left uninitialised, since there is one of these for each call.
  };
  std::uint32_t count_ = 0;
  bool readsRegisters_ = false;
};

inline Reg RegisterFor(const Placement& placement) {
  if (placement.kind == Placement::Kind::Stack) return kNoReg;
  return placement.kind == Placement::Kind::Float ? static_cast<Reg>(kFirstFloat + placement.index)
                                                  : Machine::IntegerArgument(placement.index);
}

// The arguments of one call of a C function.
class ArgumentList {
 public:
  ArgumentList() {}  // NOLINT(modernize-use-equals-default): the array stays uninitialised.
  explicit ArgumentList(const Signature& signature) : placer_(signature), variadic_(signature.variadic) {}

  // `passedAs` may be wider than the value, whose bits then fill only the low end.
  SCRIPTENGINE_NOINLINE void Add(Location value, Scalar passedAs = Scalar::Void) {
    const Scalar type = passedAs == Scalar::Void ? value.type : passedAs;
    new (&arguments_[count_++]) Argument{value, placer_.Next(type), SizeOf(type) > SizeOf(value.type)};
  }

  SCRIPTENGINE_NOINLINE void Call(Machine& machine, CodeAddress function) const {
    ParallelMove moves(machine);
    machine.BeginArguments(placer_.StackBytes());
    for (std::uint32_t index = count_; index-- > 0;) {
      const auto& [value, placement, padded] = arguments_[index];
      if (placement.kind == Placement::Kind::Stack) {
        if (padded && Machine::kPushesArguments) machine.PassOnStack(placement.index + 4, Immediate(0));
        machine.PassOnStack(placement.index, value);
        continue;
      }
      moves.Add(InRegister(value.type, RegisterFor(placement)), value);
      if (kAbi == Abi::Win64 && variadic_ && IsFloat(value.type)) {
        moves.Add(InRegister(value.type, Machine::IntegerArgument(placement.index)), value);
      }
    }
    moves.Finish();
    if (variadic_) machine.AnnounceVariadic(placer_.FloatRegisters());
    machine.Call(Immediate(function));
    machine.EndArguments(placer_.PoppedBytes());
  }

 private:
  struct Argument {
    Location value;
    Placement placement;
    bool padded;
  };

  ArgumentPlacer placer_;
  bool variadic_ = false;
  std::uint32_t count_ = 0;
  union {
    Argument arguments_[kMostSlots + 1];
  };
};

template <class Function>
CodeAddress CodeOf(Function* function) {
  return reinterpret_cast<CodeAddress>(function);
}

// The bytes to reserve under the frame pointer so that there are `needed` and the stack is aligned.
constexpr std::int32_t FrameBytes(std::size_t needed) {
  return static_cast<std::int32_t>(AlignUp(needed + std::size_t{2} * kWord, 16)) - 2 * kWord;
}

// Calls `visit(reg, offset)` for each register of the set, with its place relative to the frame pointer.
template <class Visit>
void ForEachSaved(RegSet saved, Visit&& visit) {
  for (std::int32_t offset = -kWord; saved != 0; saved &= saved - 1, offset -= kWord) visit(Lowest(saved), offset);
}

enum class Direction { Save, Restore };

SCRIPTENGINE_NOINLINE inline void Exchange(Machine& machine, Direction direction, const Location& reg,
                                           const Location& memory) {
  if (direction == Direction::Save) {
    machine.Move(memory, reg);
  } else {
    machine.Move(reg, memory);
  }
}

inline void ExchangeSaved(Machine& machine, Direction direction, RegSet saved) {
  ForEachSaved(saved, [&](Reg reg, std::int32_t offset) {
    Exchange(machine, direction, InRegister(kPointerScalar, reg), InMemory(kPointerScalar, Machine::kFrame, offset));
  });
}

// The count of calls that may still nest is in a register where there is one to spare. This copies it to or from
// RunState::depthLeft.
inline void ExchangeDepth(Machine& machine, Direction direction, RunState& state) {
  if (Machine::kDepth == kNoReg) return;
  Exchange(machine, direction, InRegister(Scalar::I32, Machine::kDepth), InMemory(Scalar::I32, &state.depthLeft));
}

// Between routines, each of the first few arguments has an integer and a float register, and uses the one that suits
// it. The rest travel in RunState::arguments. A float result comes back in both kinds of register. So the stubs need to
// know no types.
inline Reg ScriptArgumentRegister(Scalar type, std::uint32_t index) {
  if (index + 1 > Machine::kScriptArgumentCount) return kNoReg;
  return IsFloat(type) ? static_cast<Reg>(kFirstFloat + index) : Machine::ScriptArgument(index);
}

inline Location ScriptArgumentLocation(Scalar type, std::uint32_t index, RunState& state) {
  const Reg reg = ScriptArgumentRegister(type, index);
  return reg != kNoReg ? InRegister(type, reg) : InMemory(type, &state.arguments[index]);
}

// x86-32 passes nothing in registers, and has only the integer result.
inline Location ScriptResultLocation(Scalar type) {
  return InRegister(type, IsFloat(type) && Machine::kScriptArgumentCount > 0 ? kFirstFloat : Machine::kResult);
}

// Where a C function finds an argument, with its frame open or without one.
inline Location IncomingLocation(Scalar type, const Placement& placement, bool framed) {
  if (placement.kind != Placement::Kind::Stack) return InRegister(type, RegisterFor(placement));
  const std::int32_t above = framed ? 2 * kWord : kAbi == Abi::Arm64 ? 0 : kWord;
  return InMemory(type, framed ? Machine::kFrame : Machine::kStack,
                  std::int64_t{above} + kShadowBytes + placement.index);
}

}  // namespace scriptengine::detail::jit
