// The pieces of machine code that all routines share. They hold no address of any engine. An entry stub saves
// every callee-saved register, so a failure or an exception can drop the frames inside it without restoring anything.
#pragma once

#include <cstdint>

#include "ir/program.h"
#include "jit/emitter.h"
#include "jit/helpers.h"
#include "support/vector.h"

namespace scriptengine::detail::jit {

struct Stubs {
  // Room for every callee-saved register, as a multiple of 16.
  static constexpr std::int32_t kEntryFrameBytes = 80;

  // Calls a routine's code. The nth takes n arguments to their registers, and any more must be in RunState::arguments.
  using Entry = Slot (*)(const void* code, RunState* state, const Slot* arguments);
  Entry enter[Machine::kScriptArgumentCount + 1] = {};
  // Called to end the run. It comes back out of `enter`.
  CodeAddress fail = nullptr;
  // Stands in the cell of a routine that has no code yet. The caller has the routine in Machine::kScratch.
  const void* translate = nullptr;

  std::uintptr_t Address() const { return reinterpret_cast<std::uintptr_t>(fail); }
};

// How far a function has got with its frame.
enum class FrameState : std::uint8_t {
  Absent,  // The return address is where the call left it.
  Pushed,  // It and the caller's frame pointer are on top of the stack.
  Open,    // The frame pointer points to them.
  Entry,   // Below them are all the callee-saved registers.
};

// The state from this offset on.
struct FrameStep {
  std::uint32_t offset;
  FrameState state;
};

// Adds the frame of the call that returns there to a failed run's backtrace. False if no routine made that call.
using FrameHandler = bool (*)(std::uintptr_t returnAddress);

// Adds the frames of a failed run, from the failure stub's own outward, and gives that of the entry stub.
SCRIPTENGINE_COLD inline const FrameRecord* LeaveFrames(FrameHandler leave, const FrameRecord* frame) {
  while (leave(frame->returnAddress)) frame = frame->caller;
  return frame->caller;
}

// Gives the routine's code, or null with a failure pending.
inline const void* TranslateForCall(Routine* routine) {
  Program& program = *routine->program;
  program.runtime.Guarding([&] { program.executor.Translate(*routine); });
  return routine->translation ? routine->code : nullptr;
}

class StubWriter {
 public:
  // The state is any that the machine knows: only the offsets of its members reach the code.
  StubWriter(Machine& machine, RunState& state) : machine_(machine), state_(state) {}

  // For code that will lie at `address`.
  SCRIPTENGINE_COLD Stubs Write(std::uintptr_t address, FrameHandler leave) {
    const LabelId fail = machine_.NewLabel();
    Stubs stubs;
    for (std::uint32_t count = 0; count <= Machine::kScriptArgumentCount; ++count) {
      machine_.AlignLoop();
      stubs.enter[count] = reinterpret_cast<Stubs::Entry>(address + machine_.Offset());
      WriteEntry(count);
    }
    stubs.fail = reinterpret_cast<CodeAddress>(address + machine_.Offset());
    machine_.Bind(fail);
    WriteFail(leave);
    stubs.translate = reinterpret_cast<const void*>(address + machine_.Offset());
    WriteTranslate(fail);
    return stubs;
  }

  const UncountedVector<FrameStep>& Steps() const { return steps_; }

 private:
  static Location Pointer(Reg reg) { return InRegister(kPointerScalar, reg); }

  SCRIPTENGINE_COLD void WriteEntry(std::uint32_t count) {
    OpenFrame(Stubs::kEntryFrameBytes, kAbi == Abi::X86);
    ExchangeSaved(machine_, Direction::Save, Machine::kCalleeSaved);
    Reach(FrameState::Entry);
    ArgumentPlacer placer;
    for (const Reg reg : {Machine::kScratch, Machine::kState, Machine::kIndexScratch}) {
      if (reg != kNoReg)
        machine_.Move(Pointer(reg), IncomingLocation(kPointerScalar, placer.Next(kPointerScalar), true));
    }
    ExchangeDepth(machine_, Direction::Restore, state_);
    for (std::uint32_t index = 0; index != count; ++index) {
      for (const Scalar type : {Scalar::U64, Scalar::F64})
        machine_.Move(ScriptArgumentLocation(type, index, state_),
                      InMemory(type, Machine::kIndexScratch, std::int64_t{8} * index));
    }
    machine_.Call(Pointer(Machine::kScratch));
    ExchangeDepth(machine_, Direction::Save, state_);
    ExchangeSaved(machine_, Direction::Restore, Machine::kCalleeSaved);
    machine_.CloseFrame(Stubs::kEntryFrameBytes);
    Reach(FrameState::Absent);
    machine_.Return();
  }

  SCRIPTENGINE_COLD void WriteFail(FrameHandler leave) {
    OpenFrame(kShadowBytes);
    CallC(CodeOf(LeaveFrames), {Immediate(leave), Pointer(Machine::kFrame)});
    machine_.Move(Pointer(Machine::kFrame), Pointer(Machine::kResult));
    Reach(FrameState::Entry);
    ExchangeSaved(machine_, Direction::Restore, Machine::kCalleeSaved);
    CloseFrame();
    machine_.Return();
  }

  SCRIPTENGINE_COLD void WriteTranslate(LabelId fail) {
    OpenFrame(kShadowBytes + 16 * Machine::kScriptArgumentCount);
    ExchangeArguments(Direction::Save);
    CallC(CodeOf(TranslateForCall), {Pointer(Machine::kScratch)});
    machine_.Move(Pointer(Machine::kScratch), Pointer(Machine::kResult));
    ExchangeArguments(Direction::Restore);
    CloseFrame();
    machine_.Branch(Condition::Equal, true, Pointer(Machine::kScratch), Immediate(kPointerScalar, 0), fail);
    machine_.JumpTo(Machine::kScratch);
  }

  void Reach(FrameState state) { steps_.push_back({machine_.Offset(), state}); }

  SCRIPTENGINE_COLD void OpenFrame(std::int32_t bytes, bool aligns = true) {
    steps_.push_back({machine_.Offset() + Machine::kPushBytes, FrameState::Pushed});
    machine_.OpenFrame();
    Reach(FrameState::Open);
    machine_.Reserve(bytes);
    if (aligns) machine_.AlignStack();
  }

  void CloseFrame() {
    machine_.CloseFrame();
    Reach(FrameState::Absent);
  }

  // With the frame.
  void ExchangeArguments(Direction direction) {
    std::int32_t offset = 0;
    for (std::uint32_t index = 0; index != Machine::kScriptArgumentCount; ++index) {
      for (const Scalar type : {Scalar::U64, Scalar::F64})
        Exchange(machine_, direction, ScriptArgumentLocation(type, index, state_),
                 InMemory(type, Machine::kFrame, offset -= 8));
    }
  }

  void CallC(CodeAddress function, std::initializer_list<Location> values) {
    ArgumentList arguments;
    for (const Location& value : values) arguments.Add(value);
    arguments.Call(machine_, function);
  }

  Machine& machine_;
  RunState& state_;
  UncountedVector<FrameStep> steps_;
};

}  // namespace scriptengine::detail::jit
