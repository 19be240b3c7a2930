// What every part of the lowering shares: the instruction at hand, the places of its operands, and the paths that
// fail. Those lie after the last instruction, so that the paths that do not are straight.
#pragma once

#include <cstdint>
#include <optional>

#include "jit/code_map.h"
#include "jit/frame.h"
#include "jit/stubs.h"

namespace scriptengine::detail::jit {

struct LoweringOptions {
  const Stubs& stubs;
  Caller caller;
  bool catchesCalls;
  const MemoryWatch& memoryWatch;
};

class LoweringBase {
 public:
  // The machine is fresh, so that the body's labels are its first.
  LoweringBase(Machine& machine, const Body& body, Translation& translation, const LoweringOptions& options)
      : machine_(machine),
        body_(body),
        translation_(translation),
        options_(options),
        runtime_(translation.routine->program->runtime),
        state_(runtime_.state),
        survey_(body, state_, options.catchesCalls),
        frame_(machine, body, survey_, state_, options.caller),
        exits_(body.code.get_allocator()),
        start_(machine.NewLabel(body.labelCount + 1) + body.labelCount) {}

 protected:
  // A path that ends the run.
  struct Exit {
    LabelId label;
    std::uint32_t instruction;
    Trap trap;
  };

  Place In(const Instruction& instruction, std::uint32_t index) const {
    return frame_.PlaceOf(body_.OperandsOf(instruction)[index]);
  }

  static Place Result(Scalar type) { return InRegister(type, Machine::kResult); }
  const Instruction& Next(std::uint32_t ahead = 1) const { return body_.code[index_ + ahead]; }
  Place StackLimit() const { return InMemory(kPointerScalar, &state_.stackLimit); }
  Place Budget() const { return InMemory(Scalar::I64, &state_.budgetLeft); }

  // Whether the result is read only as the first operand of the next instruction, which is an `op`.
  bool FeedsOnlyNext(const Instruction& instruction, Op op) const {
    if (instruction.result == kNoRegister || Next().op != op || Next().operandCount == 0) return false;
    const Operand& operand = body_.OperandsOf(Next())[0];
    return operand.isRegister && operand.Register() == instruction.result &&
           frame_.liveness.spans[instruction.result].reads == 1;
  }

  void Widen(const Place& to, const Place& from) {
    IsFloat(from.type) || SizeOf(from.type) == 8 ? machine_.Move(to, from) : machine_.Extend(to, from);
  }

  Place InSomeRegister(const Place& value, Reg scratch) {
    if (value.IsRegister()) return value;
    machine_.Move(InRegister(value.type, scratch), value);
    return InRegister(value.type, scratch);
  }

  void MarkSite(std::optional<Trap> trap = {}) { translation_.sites.push_back({machine_.Offset(), position_, trap}); }

  SCRIPTENGINE_NOINLINE void Fail(Trap trap) {
    machine_.Call(Immediate(options_.stubs.fail));
    MarkSite(trap);
  }

  SCRIPTENGINE_NOINLINE LabelId ExitFor(Trap trap) {
    exits_.push_back({machine_.NewLabel(), index_, trap});
    return exits_.back().label;
  }

  void WriteExit(const Exit& exit) {
    const Instruction& instruction = body_.code[exit.instruction];
    machine_.Bind(exit.label);
    for (std::uint32_t index = 0; index < 2 && exit.trap == Trap::IndexOutOfRange; ++index) {
      machine_.Move(InMemory(Scalar::I32, &state_.arguments[index]), In(instruction, index));
    }
    position_ = instruction.position;
    Fail(exit.trap);
  }

  Machine& machine_;
  const Body& body_;
  Translation& translation_;
  const LoweringOptions& options_;
  Runtime& runtime_;
  RunState& state_;
  const Survey survey_;
  Frame frame_;
  Vector<Exit> exits_;
  const LabelId start_;
  std::uint32_t index_ = 0;
  Position position_ = kNowhere;
};

}  // namespace scriptengine::detail::jit
