// What the parts of the lowering share: the instruction at hand, the locations of its operands, and the paths that
// fail. Those are written after the last instruction, so that the paths that do not fail are straight.
#pragma once

#include <cstdint>

#include "jit/code_map.h"
#include "jit/frame.h"
#include "jit/stubs.h"
#include "support/optional.h"

namespace scriptengine::detail::jit {

struct LoweringOptions {
  const Stubs& stubs;
  Caller caller;
  CaughtCalls* caughtCalls;  // Null unless each call of the host is to go through CallCatching.
  const MemoryWatch& memoryWatch;
};

inline Location ResultRegister(Scalar type) { return InRegister(type, Machine::kResult); }

class LoweringContext {
 public:
  // The machine is fresh, so that the body's labels are its first.
  LoweringContext(Machine& target, const Body& code, Translation& made, const LoweringOptions& settings)
      : machine(target),
        body(code),
        translation(made),
        options(settings),
        runtime(made.routine->program->runtime),
        state(runtime.state),
        survey(*made.routine, code, settings.caughtCalls != nullptr,
               Machine::kHasFixedReturnSlot && target.Uses(Optimisation::UncheckedCalls)),
        frame(target, code, survey, state, settings.caller),
        start(target.NewLabel(code.labelCount + 1) + code.labelCount),
        exits_(code.code.get_allocator()) {}

  bool Uses(Optimisation optimisation) const { return machine.Uses(optimisation); }
  bool HasBudget() const { return runtime.options.budget != 0; }
  Location StackLimit() const { return InMemory(kPointerScalar, &state.stackLimit); }
  Location Budget() const { return InMemory(Scalar::I64, &state.budgetLeft); }

  const Instruction& Next(std::uint32_t ahead = 1) const { return body.code[index + ahead]; }

  Location In(const Instruction& instruction, std::uint32_t operand) const {
    return frame.LocationOf(body.OperandsOf(instruction)[operand]);
  }

  // Whether the result is read only as the first operand of the next instruction, which is an `op`.
  bool FeedsOnlyNext(const Instruction& instruction, Op op) const {
    if (instruction.result == kNoRegister || Next().op != op || Next().operandCount == 0) return false;
    const Operand& operand = body.OperandsOf(Next())[0];
    return operand.isRegister && operand.Register() == instruction.result &&
           frame.liveness.spans[instruction.result].reads == 1;
  }

  // Copies a value, and extends a narrow integer.
  void Widen(const Location& to, const Location& from) {
    if (IsFloat(from.type) || SizeOf(from.type) == 8) return machine.Move(to, from);
    machine.Extend(to, from);
  }

  Location InSomeRegister(const Location& value, Reg scratch) {
    if (value.IsRegister()) return value;
    machine.Move(InRegister(value.type, scratch), value);
    return InRegister(value.type, scratch);
  }

  // After a call: notes the source position of its return address.
  void MarkSite(Optional<Trap> trap = {}) { translation.sites.push_back({machine.Offset(), position, trap}); }

  // Writes code that ends the run.
  SCRIPTENGINE_NOINLINE void Fail(Trap trap) {
    machine.Call(Immediate(options.stubs.fail));
    MarkSite(trap);
  }

  // The label of such code for the instruction at hand. WriteExits writes it later.
  SCRIPTENGINE_NOINLINE LabelId ExitFor(Trap trap) {
    exits_.push_back({machine.NewLabel(), index, trap});
    return exits_.back().label;
  }

  void WriteExits() {
    translation.sites.reserve(translation.sites.size() + exits_.size());
    for (const Exit& exit : exits_) {
      const Instruction& instruction = body.code[exit.instruction];
      machine.Bind(exit.label);
      // The message names the index and the size.
      for (std::uint32_t operand = 0; operand < 2 && exit.trap == Trap::IndexOutOfRange; ++operand) {
        machine.Move(InMemory(Scalar::I32, &state.arguments[operand]), In(instruction, operand));
      }
      position = instruction.position;
      Fail(exit.trap);
    }
  }

  Machine& machine;
  const Body& body;
  Translation& translation;
  const LoweringOptions& options;
  Runtime& runtime;
  RunState& state;
  const Survey survey;
  Frame frame;
  const LabelId start;
  std::uint32_t index = 0;  // Of the instruction at hand. A part that also writes the next one advances it.
  Position position = kNowhere;

 private:
  struct Exit {
    LabelId label;
    std::uint32_t instruction;
    Trap trap;
  };

  Vector<Exit> exits_;
};

}  // namespace scriptengine::detail::jit
