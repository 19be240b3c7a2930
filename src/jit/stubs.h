// The three pieces of machine code that all of an engine's routines share. The entry stub saves every callee-saved
// register, so a failure or an exception can drop the frames inside it without restoring anything.
#pragma once

#include <cstdint>

#include "jit/code_map.h"
#include "jit/emitter.h"

namespace scriptengine::detail::jit {

struct Stubs {
  // Room for every callee-saved register, as a multiple of 16.
  static constexpr std::int32_t kEntryFrameBytes = 80;

  // Calls a routine's code with RunState::arguments.
  Slot (*enter)(const void* code) = nullptr;
  // Called to end the run. It comes back out of `enter`.
  CodeAddress fail = nullptr;
  // Stands in the cell of a routine that has no code yet. The caller has the routine in Machine::kScratch.
  const void* translate = nullptr;

  std::uintptr_t entryReturn = 0;  // Where the outermost routine returns to.
  const CodeMap* map = nullptr;
};

// Gives the routine's code, or null with a failure pending.
using LazyTranslator = const void* (*)(Routine* routine);

struct FrameRecord {
  const FrameRecord* caller;
  std::uintptr_t returnAddress;
};

// Adds the frames of a failed run, from the failure stub's own outward, and gives that of the entry stub.
SCRIPTENGINE_COLD inline const FrameRecord* LeaveFrames(const Stubs* stubs, const FrameRecord* frame) {
  for (; frame->returnAddress != stubs->entryReturn; frame = frame->caller)
    stubs->map->LeaveFrame(frame->returnAddress);
  return frame->caller;
}

class StubWriter {
 public:
  StubWriter(Machine& machine, RunState& state) : machine_(machine), state_(state) {}

  // For code that will lie at `address`.
  SCRIPTENGINE_COLD void Write(Stubs& stubs, std::uintptr_t address, LazyTranslator translator) {
    const LabelId exit = machine_.NewLabel();
    const LabelId fail = machine_.NewLabel();
    stubs.enter = reinterpret_cast<decltype(stubs.enter)>(address + machine_.Offset());
    stubs.entryReturn = address + WriteEntry(exit);
    stubs.fail = reinterpret_cast<CodeAddress>(address + machine_.Offset());
    machine_.Bind(fail);
    OpenFrame(kShadowBytes);
    CallC(CodeOf(LeaveFrames), {Immediate(&stubs), Pointer(Machine::kFrame)});
    machine_.Move(Pointer(Machine::kFrame), Pointer(Machine::kResult));
    machine_.Jump(exit);
    stubs.translate = reinterpret_cast<const void*>(address + machine_.Offset());
    WriteTranslate(translator, fail);
  }

 private:
  static Place Pointer(Reg reg) { return InRegister(kPointerScalar, reg); }

  std::uint32_t WriteEntry(LabelId exit) {
    OpenFrame(Stubs::kEntryFrameBytes);
    ExchangeSaved(machine_, Direction::Save, Machine::kCalleeSaved);
    machine_.Move(Pointer(Machine::kScratch),
                  IncomingPlace(kPointerScalar, ArgumentPlacer().Next(kPointerScalar), true));
    if (Machine::kState != kNoReg) machine_.PinState();
    ExchangeDepth(machine_, Direction::Restore, state_);
    ExchangeArguments(Direction::Restore);
    machine_.Call(Pointer(Machine::kScratch));
    const std::uint32_t returnOffset = machine_.Offset();
    ExchangeDepth(machine_, Direction::Save, state_);
    machine_.Bind(exit);
    ExchangeSaved(machine_, Direction::Restore, Machine::kCalleeSaved);
    machine_.CloseFrame();
    machine_.Return();
    return returnOffset;
  }

  void WriteTranslate(LazyTranslator translator, LabelId fail) {
    OpenFrame(kShadowBytes);
    ExchangeArguments(Direction::Save);
    CallC(CodeOf(translator), {Pointer(Machine::kScratch)});
    machine_.Move(Pointer(Machine::kScratch), Pointer(Machine::kResult));
    ExchangeArguments(Direction::Restore);
    machine_.CloseFrame();
    machine_.Branch(Condition::Equal, true, Pointer(Machine::kScratch), Immediate(kPointerScalar, 0), fail);
    machine_.JumpTo(Machine::kScratch);
  }

  void OpenFrame(std::int32_t bytes) {
    machine_.OpenFrame();
    machine_.Reserve(bytes);
    machine_.AlignStack();
  }

  void ExchangeArguments(Direction direction) {
    for (std::uint32_t index = 0; index != Machine::kScriptArgumentCount; ++index) {
      Exchange(machine_, direction, InRegister(Scalar::U64, Machine::ScriptArgument(index)),
               InMemory(Scalar::U64, &state_.arguments[index]));
    }
  }

  void CallC(CodeAddress function, std::initializer_list<Place> values) {
    ArgumentList arguments;
    for (const Place& value : values) arguments.Add(value);
    arguments.Call(machine_, function);
  }

  Machine& machine_;
  RunState& state_;
};

}  // namespace scriptengine::detail::jit
