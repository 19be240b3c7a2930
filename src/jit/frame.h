// The frame of one routine: where each register of the IR lives, the prologue and epilogue, and the saving of
// registers round calls. From the frame pointer down: callee-saved registers, slots, a thunk's slots,
// stack arguments.
#pragma once

#include <algorithm>
#include <cstdint>

#include "jit/allocation.h"

namespace scriptengine::detail::jit {

// Who calls the code: other routines and the entry stub, or C++ with the platform's own convention.
enum class Caller : std::uint8_t { Script, C };

class Frame {
 public:
  // A frame grows by no more than this without touching the stack, which Windows requires, and checking its limit.
  static constexpr std::int32_t kStep = 2048;

  Frame(Machine& machine, const Body& body, const Survey& survey, RunState& state, Caller caller)
      : liveness(body),
        machine_(machine),
        body_(body),
        survey_(survey),
        state_(state),
        caller_(caller),
        allocation_(body, liveness, Usable(), ArrivalRegisters()) {
    ForEachSaved(allocation_.calleeSaved, [&](Reg, std::int32_t offset) { slotsEnd_ = offset & -8; });
    const std::size_t slotCount = std::size_t{allocation_.slotCount} + survey.thunkSlots + survey.stackArguments;
    const std::size_t needed =
        static_cast<std::size_t>(-slotsEnd_) + slotCount * sizeof(Slot) + (survey.callsC ? kShadowBytes : 0);
    // Code without a frame must leave the stack pointer alone, and on x86-32 some moves go by way of the stack.
    framed_ =
        needed > 0 || !survey.IsLeaf() || Machine::kPushesArguments || !machine.Uses(Optimisation::FramelessLeaves);
    bytes_ = framed_ ? FrameBytes(needed) : 0;
  }

  bool Exists() const { return framed_; }
  bool ChecksStack() const { return bytes_ > kStep; }

  // Nowhere for a register that is never read.
  SCRIPTENGINE_NOINLINE Location LocationOf(RegisterId id, Scalar type) const {
    if (id == kNoRegister || liveness.spans[id].reads == 0) return {};
    const Allocation::Home& home = allocation_.homes[id];
    return home.reg != kNoReg ? InRegister(Promoted(type), home.reg) : SlotAt(home.slot, Promoted(type));
  }
  Location LocationOf(const Operand& operand) const {
    return operand.isRegister ? LocationOf(operand.Register(), operand.type)
                              : Immediate(Promoted(operand.type), operand.bits);
  }

  Location ThunkSlot(std::uint32_t index, Scalar type) const {
    return SlotAt(allocation_.slotCount + survey_.thunkSlots - 1 - index, type);
  }

  // Jumps to `overflow` only if ChecksStack.
  void Open(LabelId overflow) {
    if (framed_) machine_.OpenFrame();
    for (std::int32_t left = bytes_; left > 0; left -= kStep) {
      machine_.Reserve(std::min(left, kStep));
      if (!ChecksStack()) break;
      machine_.JumpOnStack(true, InMemory(kPointerScalar, &state_.stackLimit), overflow);
      machine_.Move(InMemory(Scalar::U32, Machine::kStack, 0), Immediate(0));
    }
    ExchangeSaved(machine_, Direction::Save, allocation_.calleeSaved);
    ShareDepth(Direction::Save);
    SetUncheckedCaller(InRegister(kPointerScalar, Machine::kStack));
    ParallelMove moves(machine_);
    ForEachParameter([&](RegisterId id, const Location& arrival) { moves.Add(LocationOf(id, arrival.type), arrival); });
    moves.Finish();
    if (!survey_.indexes) return;
    // A caller outside leaves anything above a 32-bit argument.
    ForEachParameter([&](RegisterId id, const Location& arrival) {
      const bool stayed = arrival.IsRegister() && LocationOf(id, arrival.type).SameAs(arrival);
      if (stayed && Promoted(arrival.type) <= Scalar::U32) machine_.Extend(arrival, arrival);
    });
  }

  void Close() {
    ExchangeSaved(machine_, Direction::Restore, allocation_.calleeSaved);
    ShareDepth(Direction::Restore);
    SetUncheckedCaller(Immediate(kPointerScalar, 0));
    if (framed_) machine_.CloseFrame(bytes_);
  }

  void ShareDepth(Direction direction) {
    if (survey_.sharesDepth && !survey_.keepsDepth) ExchangeDepth(machine_, direction, state_);
  }

  // Saves or restores the caller-saved registers that live through the call at `index`. Indexes must not go back,
  // unless `progress` is set back too.
  void ExchangeRoundCall(Direction direction, std::uint32_t index) {
    const Vector<RegisterId>& waiting = allocation_.savedRoundCalls;
    auto& [next, held, holders] = progress;
    for (; next < waiting.size() && liveness.spans[waiting[next]].start <= ReadTime(index); ++next) {
      const Reg reg = allocation_.homes[waiting[next]].reg;
      held |= Only(reg);
      holders[reg] = waiting[next];
    }
    for (RegSet rest = held; rest != 0; rest &= rest - 1) {
      const RegisterId id = holders[Lowest(rest)];
      const Scalar type = Promoted(body_.registers[id]);
      if (liveness.spans[id].end < WriteTime(index)) {
        held &= ~Only(Lowest(rest));
      } else if (id != body_.code[index].result) {
        Exchange(machine_, direction, LocationOf(id, type), SlotAt(allocation_.homes[id].slot, type));
      }
    }
  }

  struct Progress {
    std::size_t next = 0;
    RegSet held = 0;
    RegisterId holders[kRegCount] = {};
  };

  const Liveness liveness;
  Progress progress;

 private:
  void SetUncheckedCaller(const Location& value) {
    if (survey_.uncheckedCalls != 0) machine_.Move(InMemory(kPointerScalar, &state_.uncheckedCaller), value);
  }

  // A routine that calls no other, and need not pass the depth on, has no use for the depth register.
  RegSet Usable() const {
    if (!machine_.Uses(Optimisation::RegisterAllocation)) return 0;
    RegSet usable = Machine::kCallerSaved | Machine::kCalleeSaved;
    if constexpr (Machine::kState != kNoReg) {
      usable &= ~Only(Machine::kState % kRegCount);
      if (survey_.callsScripts || survey_.keepsDepth || (survey_.lendsDepth && !survey_.sharesDepth))
        usable &= ~Only(Machine::kDepth % kRegCount);
    }
    return usable;
  }

  template <class Visit>
  void ForEachParameter(Visit&& visit) const {
    ArgumentPlacer placer;
    for (RegisterId id = 0; id < body_.parameterCount; ++id) visit(id, Arrival(id, placer));
  }

  SCRIPTENGINE_NOINLINE Location Arrival(RegisterId id, ArgumentPlacer& placer) const {
    const Scalar type = Promoted(body_.registers[id]);
    return caller_ == Caller::C ? IncomingLocation(type, placer.Next(type), framed_)
                                : ScriptArgumentLocation(type, id, state_);
  }

  const Reg* ArrivalRegisters() {
    ForEachParameter(
        [&](RegisterId id, const Location& arrival) { arrivals_[id] = arrival.IsRegister() ? arrival.reg : kNoReg; });
    return arrivals_;
  }

  Location SlotAt(std::uint32_t slot, Scalar type) const {
    return InMemory(type, Machine::kFrame, slotsEnd_ - std::int64_t{8} * (slot + std::uint32_t{1}));
  }

  Machine& machine_;
  const Body& body_;
  const Survey& survey_;
  RunState& state_;
  Caller caller_;
  bool framed_ = false;
  Reg arrivals_[kMostSlots];
  Allocation allocation_;
  std::int32_t slotsEnd_ = 0;
  std::int32_t bytes_ = 0;
};

}  // namespace scriptengine::detail::jit
