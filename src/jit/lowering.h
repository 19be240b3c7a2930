// Turns a body into machine code, in one pass and for any processor. The paths that fail lie after the last
// instruction, so that the paths that do not are straight.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

#include "jit/frame.h"
#include "jit/helpers.h"
#include "jit/patterns.h"
#include "jit/stubs.h"

namespace scriptengine::detail::jit {

struct LoweringOptions {
  const Stubs& stubs;
  Caller caller;
  bool catchesCalls;
};

class Lowering {
 public:
  // The machine is fresh, so that the body's labels are its first.
  Lowering(Machine& machine, const Body& body, Translation& translation, const LoweringOptions& options)
      : machine_(machine),
        body_(body),
        translation_(translation),
        options_(options),
        runtime_(translation.routine->program->runtime),
        state_(runtime_.state),
        survey_(body, state_, options.catchesCalls),
        frame_(machine, body, survey_, state_, options.caller),
        exits_(body.code.get_allocator()),
        labels_(SurveyLabels(body, frame_.liveness)),
        start_(machine.NewLabel(body.labelCount + 1) + body.labelCount) {}

  // Leaves offsets in the switch table.
  void Run() {
    translation_.isLeaf = survey_.IsLeaf() && !frame_.ChecksStack();
    translation_.sites.clear();
    translation_.sites.reserve(survey_.hostCalls);
    machine_.ExpectCalls(survey_.hostCalls);
    translation_.switchTable.resize(body_.entries.size());
    machine_.Bind(start_);
    position_ = body_.code[0].position;
    ReturnEarly();
    frame_.Open(frame_.ChecksStack() ? ExitFor(Trap::StackLimit) : 0);
    for (; index_ < body_.code.size(); ++index_) Lower(body_.code[index_]);
    for (const Exit& exit : exits_) WriteExit(exit);
    for (std::size_t entry = 0; entry < body_.entries.size(); ++entry) {
      translation_.switchTable[entry] = machine_.OffsetOf(body_.entries[entry]);
    }
  }

 private:
  static constexpr std::uint32_t kUnrolledRounds = 4;

  // A path that ends the run.
  struct Exit {
    LabelId label;
    std::uint32_t instruction;
    std::optional<Trap> trap;
  };

  struct UnrolledLoop {
    const Instruction* foot = nullptr;
    LabelId after = 0;
    std::uint32_t round = 0;
  };

  // A comparison, and whether it is to hold or not.
  struct Test {
    const Instruction& comparison;
    bool holds;
  };

  Place In(const Instruction& instruction, std::uint32_t index) const {
    return frame_.PlaceOf(body_.OperandsOf(instruction)[index]);
  }
  static Place Result(Scalar type) { return InRegister(type, Machine::kResult); }
  const Instruction& Next(std::uint32_t ahead = 1) const { return body_.code[index_ + ahead]; }
  bool LabelFollows(LabelId label, std::uint32_t ahead) const {
    return index_ + ahead < body_.code.size() && Next(ahead).op == Op::Label && Next(ahead).label == label;
  }

  // Whether the result is read only as the first operand of the next instruction, which is an `op`.
  bool FeedsOnlyNext(const Instruction& instruction, Op op) const {
    if (instruction.result == kNoRegister || Next().op != op || Next().operandCount == 0) return false;
    const Operand& operand = body_.OperandsOf(Next())[0];
    return operand.isRegister && operand.Register() == instruction.result &&
           frame_.liveness.spans[instruction.result].reads == 1;
  }

  LabelId TargetOf(LabelId label) const { return labels_[labels_[label].onward].target; }

  void Lower(const Instruction& instruction) {
    if (machine_.GetAssembler().IsListing()) ListSource(instruction.position);
    position_ = instruction.position;
    if (instruction.op != Op::CallHost && instruction.op != Op::Store && instruction.op != Op::Load)
      machine_.SettleStack();
    Place to = frame_.PlaceOf(instruction.result, instruction.type);
    // Result forwarding: a value that is only returned is computed where the caller wants it.
    const bool forwards = to && !IsFloat(to.type) && !IsPair(to.type) && FeedsOnlyNext(instruction, Op::Return);
    if (forwards) to = Result(to.type);
    switch (instruction.op) {
      case Op::Label: return Bind(labels_[instruction.label]);
      case Op::Compare:
        if (FuseWithBranch(instruction)) return;
        [[fallthrough]];
      case Op::Move:
      case Op::Binary:
      case Op::Negate:
      case Op::Convert:
      case Op::Load:
        if (MayDivideByZero(body_, instruction) && !CheckDivisor(In(instruction, 1))) break;
        if (to) Produce(instruction, to);
        break;
      case Op::Store: return machine_.Move(MemoryOf(instruction, 1), In(instruction, 0));
      case Op::CheckIndex:
        return machine_.Branch(Condition::Less, false, In(instruction, 0).As(Scalar::U32), In(instruction, 1),
                               ExitFor(Trap::IndexOutOfRange));
      case Op::Jump: return Jump(instruction);
      case Op::Branch: return Branch({instruction, true}, instruction);
      case Op::Switch: return Switch(In(instruction, 0));
      case Op::CallHost: CallHost(instruction, to); break;
      case Op::Call: Call(instruction, to); break;
      case Op::Return: return Return(instruction.operandCount > 0 ? In(instruction, 0) : Place());
    }
    if (!forwards) return;
    ++index_;
    Return(to);
  }

  void Bind(const Label& label) {
    if (label.foot != 0) machine_.AlignLoop();
    machine_.Bind(label.target);
    // A budget must count every round.
    if (label.foot != 0 && runtime_.options.budget == 0 && IsWorthUnrolling(body_, labels_, index_)) Unroll(label.foot);
  }

  // Unrolling: several rounds in a row share one poll and one taken jump.
  SCRIPTENGINE_NOINLINE void Unroll(std::uint32_t foot) {
    const std::uint32_t first = index_ + 1;
    for (unrolled_ = {&body_.code[foot], machine_.NewLabel()}; unrolled_.round < kUnrolledRounds; ++unrolled_.round) {
      for (const Instruction* inner = &body_.code[first]; inner != unrolled_.foot; ++inner) {
        if (inner->op == Op::Label) labels_[inner->label].target = IsLastRound() ? inner->label : machine_.NewLabel();
      }
      for (index_ = first; index_ <= foot; ++index_) Lower(body_.code[index_]);
    }
    index_ = foot;
    machine_.Bind(unrolled_.after);
  }

  bool IsLastRound() const { return unrolled_.round + 1 == kUnrolledRounds; }

  // It is the first round that polls, so an interrupt from before the loop is met where the interpreter meets it.
  void EndRound(const Test* repeats) {
    const LabelId head = unrolled_.foot->label;
    if (IsLastRound()) return repeats ? JumpIf(*repeats, head) : machine_.Jump(head);
    if (repeats) JumpIf({repeats->comparison, !repeats->holds}, unrolled_.after);
    if (unrolled_.round == 0) machine_.JumpOnStack(true, StackLimit(), ExitFor(Trap::StackLimit));
  }

  void Produce(const Instruction& instruction, const Place& to) {
    if (NeedsHelper(body_, instruction)) return CallHelper(instruction, to);
    if (instruction.op == Op::Load) {
      return ReadsJustStored(body_, index_) ? machine_.Move(to, In((&instruction)[-1], 0))
                                            : Load(to, MemoryOf(instruction, 0));
    }
    const Place first = In(instruction, 0);
    switch (instruction.op) {
      case Op::Binary: return Binary(instruction.operation, to, first.As(to.type), In(instruction, 1).As(to.type));
      case Op::Negate: return machine_.Negate(to, first);
      case Op::Compare: return machine_.Compare(instruction.condition, to, first, In(instruction, 1));
      case Op::Convert:
        if (IsFloat(to.type)) return machine_.ConvertToFloat(to, first);
        return Widen(to, SizeOf(instruction.type) < SizeOf(first.type) ? first.As(instruction.type) : first);
      default: return machine_.Move(to, first);
    }
  }

  void Widen(const Place& to, const Place& from) {
    IsFloat(from.type) || SizeOf(from.type) == 8 ? machine_.Move(to, from) : machine_.Extend(to, from);
  }

  // Unsigned division by a power of two is a shift or a mask.
  void Binary(Operator operation, const Place& to, const Place& left, Place right) {
    const bool divides = operation == Operator::Divide || operation == Operator::Modulo;
    if (divides && !IsFloat(to.type) && !IsSigned(to.type) && right.IsConstant()) {
      const Slot divisor = Extended(to.type, right.bits);
      if (IsPowerOfTwo(divisor)) {
        right.bits = operation == Operator::Divide ? Lowest(divisor) : divisor - 1;
        operation = operation == Operator::Divide ? Operator::ShiftRight : Operator::And;
      }
    }
    machine_.Binary(operation, to, left, right);
  }

  // False if the divisor is the constant 0.
  bool CheckDivisor(const Place& divisor) {
    const LabelId exit = ExitFor(Trap::DivisionByZero);
    if (divisor.IsConstant()) return machine_.Jump(exit), false;
    Place tested = divisor;
    if (IsPair(divisor.type)) {
      tested = InRegister(Scalar::U32, Machine::kScratch);
      machine_.Binary(Operator::Or, tested, divisor.As(Scalar::U32),
                      InMemory(Scalar::U32, divisor.reg, divisor.Signed() + 4));
    }
    machine_.Branch(Condition::Equal, true, tested, Immediate(tested.type, 0), exit);
    return true;
  }

  Place InSomeRegister(const Place& value, Reg scratch) {
    if (value.IsRegister()) return value;
    machine_.Move(InRegister(value.type, scratch), value);
    return InRegister(value.type, scratch);
  }

  // The memory that a Load or Store names from that operand on.
  Place MemoryOf(const Instruction& instruction, std::uint32_t first) {
    const Place base = In(instruction, first);
    Place memory = InMemory(instruction.type, kNoReg, instruction.offset);
    if (base.IsConstant()) {
      memory.bits += base.bits;
    } else {
      memory.reg = InSomeRegister(base, Machine::kBaseScratch).reg;
    }
    if (instruction.operandCount == first + 1) return memory;
    memory.index = InSomeRegister(In(instruction, first + 1), Machine::kIndexScratch).reg;
    if (!IsPair(memory.type)) return memory;
    // The halves of a pair are reached apart, and an index would then be scaled by the size of a half.
    const Place address = InRegister(kPointerScalar, Machine::kBaseScratch);
    machine_.Move(address, {memory.bits, Place::Kind::Address, memory.type, memory.reg, memory.index});
    return InMemory(memory.type, address.reg, 0);
  }

  void Load(const Place& to, const Place& memory) {
    if (memory.type != Scalar::Bool) return Widen(to, memory);
    const Place byte = InRegister(Scalar::U32, Machine::kScratch);
    machine_.Extend(byte, memory);
    machine_.Compare(Condition::NotEqual, to, byte, Immediate(0));
  }

  // Early return: if the body opens by testing its arguments and returning one or a constant, as the base case of
  // a recursion does, that comes before the frame is made.
  void ReturnEarly() {
    const Instruction& branch = body_.code[0];
    if (options_.caller != Caller::Script || branch.op != Op::Branch || NeedsHelper(body_, branch)) return;
    if (Next().op != Op::Return || !LabelFollows(branch.label, 2)) return;
    const auto arrival = [&](const Instruction& instruction, std::uint32_t index) {
      const Operand& operand = body_.OperandsOf(instruction)[index];
      return operand.isRegister ? ScriptArgumentPlace(Promoted(operand.type), operand.Register(), state_)
                                : frame_.PlaceOf(operand);
    };
    if (IsFloat(branch.type)) return;
    const LabelId rest = machine_.NewLabel();
    machine_.Branch(branch.condition, true, arrival(branch, 0), arrival(branch, 1), rest);
    if (Next().operandCount > 0) machine_.Move(Result(Promoted(Next().type)), arrival(Next(), 0));
    machine_.Return();
    machine_.Bind(rest);
    index_ = 2;
  }

  // Compare-and-branch fusion: a comparison that only decides a branch makes no 0 or 1.
  bool FuseWithBranch(const Instruction& comparison) {
    if (!FeedsOnlyNext(comparison, Op::Branch) || NeedsHelper(body_, comparison)) return false;
    const Instruction& branch = Next();
    const Operand& other = body_.OperandsOf(branch)[1];
    if (branch.condition > Condition::NotEqual || !other.IsConstant() || other.bits != 0) return false;
    ++index_;
    position_ = branch.position;
    Branch({comparison, branch.condition == Condition::NotEqual}, branch);
    return true;
  }

  void JumpIf(const Test& test, LabelId label) {
    const Instruction& comparison = test.comparison;
    if (!NeedsHelper(body_, comparison)) {
      return machine_.Branch(comparison.condition, test.holds, In(comparison, 0), In(comparison, 1), label);
    }
    CallHelper(comparison, Result(Scalar::I32));
    machine_.SettleStack();
    machine_.Branch(Condition::NotEqual, test.holds, Result(Scalar::I32), Immediate(0), label);
  }

  void Branch(const Test& test, const Instruction& branch) {
    if (&branch == unrolled_.foot) {
      EndRound(&test);
    } else if (branch.polls) {
      const LabelId past = machine_.NewLabel();
      JumpIf({test.comparison, !test.holds}, past);
      Jump(branch);
      machine_.Bind(past);
    } else if (Next().op == Op::Jump && !Next().polls && LabelFollows(branch.label, 2)) {
      // Branch inversion: one jump instead of a branch round a jump.
      JumpIf({test.comparison, !test.holds}, TargetOf(Next().label));
      ++index_;
    } else if (!LabelFollows(branch.label, 2) || !MoveUnless(test, Next())) {
      JumpIf(test, TargetOf(branch.label));
    }
  }

  // Conditional move: a cheap assignment that a branch would step over is always computed, and kept or not.
  bool MoveUnless(const Test& test, const Instruction& assignment) {
    const auto isCheap = [](Operator operation) {
      return operation <= Operator::Subtract || (operation >= Operator::And && operation <= Operator::Xor);
    };
    if (assignment.op != Op::Move && (assignment.op != Op::Binary || !isCheap(assignment.operation))) return false;
    const Place to = frame_.PlaceOf(assignment.result, assignment.type);
    const Place left = In(test.comparison, 0);
    if (!to.IsRegister() || IsFloat(to.type) || IsFloat(left.type) || IsPair(left.type)) return false;
    const Place value = InRegister(to.type, Machine::kBaseScratch);
    Produce(assignment, value);
    machine_.MoveIf(test.comparison.condition, !test.holds, left, In(test.comparison, 1), to, value);
    ++index_;
    return true;
  }

  Place StackLimit() const { return InMemory(kPointerScalar, &state_.stackLimit); }
  Place Budget() const { return InMemory(Scalar::I64, &state_.budgetLeft); }

  // A poll is folded into its jump: the loop's one taken branch is the test that passes.
  void Jump(const Instruction& jump) {
    if (&jump == unrolled_.foot) return EndRound(nullptr);
    if (!jump.polls) return LabelFollows(jump.label, 1) ? void() : JumpOrReturn(jump.label);
    if (runtime_.options.budget == 0) {
      machine_.JumpOnStack(false, StackLimit(), jump.label);
      return Fail(Trap::StackLimit);
    }
    machine_.JumpOnStack(true, StackLimit(), ExitFor(Trap::StackLimit));
    machine_.CountDown(Budget(), false, jump.label);
    Fail(Trap::Budget);
  }

  // A jump to the return of a constant, or of nothing, is that return.
  void JumpOrReturn(LabelId label) {
    const Instruction* returns = labels_[label].returns;
    if (!returns || (returns->operandCount > 0 && !In(*returns, 0).IsConstant())) return machine_.Jump(TargetOf(label));
    Return(returns->operandCount > 0 ? In(*returns, 0) : Place());
  }

  void Switch(const Place& entry) {
    if (body_.entries.size() == 1) return LabelFollows(body_.entries[0], 1) ? void() : machine_.Jump(body_.entries[0]);
    Place cell = InMemory(kPointerScalar, translation_.switchTable.data());
    cell.index = InSomeRegister(entry.As(Scalar::U32), Machine::kIndexScratch).reg;
    machine_.JumpTo(InSomeRegister(cell, Machine::kScratch).reg);
  }

  void CallHelper(const Instruction& instruction, const Place& to) {
    frame_.ExchangeRoundCall(Direction::Save, index_);
    ArgumentList arguments;
    arguments.Add(Immediate(Recipe(instruction, In(instruction, 0).type)));
    arguments.Add(In(instruction, 0), Scalar::U64);
    arguments.Add(instruction.operandCount > 1 ? In(instruction, 1) : Immediate(0), Scalar::U64);
    arguments.Call(machine_, CodeOf(Compute));
    machine_.Move(to, Result(to.type));
    RestoreAfterCall(to);
  }

  void CallHost(const Instruction& call, const Place& to) {
    const Callee& callee = *call.callee;
    const bool direct = callee.direct && !options_.catchesCalls;
    frame_.ExchangeRoundCall(Direction::Save, index_);
    direct ? CallDirectly(call) : CallThroughSlots(call);
    MarkSite();
    if (direct && IsFloat(call.type)) {
      machine_.TakeFloatResult(to);
    } else if (to && IsFloat(call.type)) {
      machine_.Move(to, Result(call.type));
    } else if (to) {
      Widen(to, Result(call.type));
    }
    RestoreAfterCall(to);
    if (!callee.fallible && !options_.catchesCalls) return;
    machine_.Branch(Condition::NotEqual, true, InMemory(Scalar::U8, &state_.failed), Immediate(0), ExitFor({}));
  }

  // Constant arguments: none can be in another's way, so each goes straight to its place.
  bool CallWithConstants(const Callee& callee, OperandRange operands) {
    if (Machine::kPushesArguments || callee.signature->variadic || callee.closure) return false;
    for (const Operand& operand : operands) {
      if (operand.isRegister) return false;
    }
    ArgumentPlacer placer;
    for (const Operand& operand : operands) {
      const Place value = Immediate(Promoted(operand.type), operand.bits);
      const Placement placement = placer.Next(value.type);
      placement.kind == Placement::Kind::Stack ? machine_.PassOnStack(placement.index, value)
                                               : machine_.Move(InRegister(value.type, RegisterFor(placement)), value);
    }
    machine_.Call(Immediate(callee.address));
    return true;
  }

  void CallDirectly(const Instruction& call) {
    if (CallWithConstants(*call.callee, body_.OperandsOf(call))) return;
    ArgumentList arguments(*call.callee->signature);
    if (call.callee->closure) arguments.Add(Immediate(call.callee->closure));
    for (const Operand& operand : body_.OperandsOf(call)) arguments.Add(frame_.PlaceOf(operand));
    arguments.Call(machine_, call.callee->address);
  }

  void CallThroughSlots(const Instruction& call) {
    const bool withTypes = options_.catchesCalls && call.callee->signature->variadic;
    for (std::uint32_t index = 0; index < call.operandCount; ++index) {
      const Place value = In(call, index);
      machine_.Move(frame_.ThunkSlot(index, value.type), value);
      if (withTypes) machine_.Move(frame_.ThunkSlot(call.operandCount + index, Scalar::U32), Immediate(value.type));
    }
    ArgumentList arguments;
    arguments.Add(Immediate(call.callee));
    arguments.Add(AddressOf(frame_.ThunkSlot(0, Scalar::U64)));
    if (options_.catchesCalls) {
      arguments.Add(Immediate(call.operandCount));
      arguments.Add(Immediate(&runtime_));
    }
    arguments.Call(machine_, options_.catchesCalls ? CodeOf(CallCatching) : CodeOf(call.callee->thunk));
  }

  void Call(const Instruction& call, const Place& to) {
    const Place depth =
        Machine::kDepth == kNoReg ? InMemory(Scalar::I32, &state_.depthLeft) : InRegister(Scalar::I32, Machine::kDepth);
    machine_.JumpOnStack(true, StackLimit(), ExitFor(Trap::StackLimit));
    if (runtime_.options.budget != 0) machine_.CountDown(Budget(), true, ExitFor(Trap::Budget));
    if (!std::exchange(holdsDepth_, false)) {
      frame_.ShareDepth(Direction::Restore);
      machine_.CountDown(depth, true, ExitFor(Trap::CallDepth));
    }
    frame_.ExchangeRoundCall(Direction::Save, index_);
    ParallelMove moves(machine_);
    for (std::uint32_t index = 0; index < call.operandCount; ++index) {
      const Place value = In(call, index);
      moves.Add(ScriptArgumentPlace(value.type, index, state_), value);
    }
    moves.Finish();
    CallRoutine(*call.routine);
    MarkSite();
    if (to) machine_.Move(to, Result(to.type));
    holdsDepth_ = !survey_.sharesDepth && CallFollows(body_, index_);
    if (!holdsDepth_) {
      machine_.Binary(Operator::Add, depth, depth, Immediate(1));
      frame_.ShareDepth(Direction::Save);
    }
    RestoreAfterCall(to);
  }

  // Direct calls: only a routine that has no code yet is reached through its cell.
  void CallRoutine(Routine& routine) {
    if (&routine == translation_.routine) return machine_.Call(start_);
    if (routine.translation) return machine_.Call(Immediate(routine.code));
    routine.code = options_.stubs.translate;
    machine_.Move(InRegister(kPointerScalar, Machine::kScratch), Immediate(&routine));
    machine_.Call(InMemory(kPointerScalar, Machine::kScratch, offsetof(Routine, code)));
  }

  // Nothing needs restoring on the way to a Return, and a forwarded result must not be overwritten.
  void RestoreAfterCall(const Place& to) {
    if (!to.IsIn(Machine::kResult) || Next().op != Op::Return || !FeedsOnlyNext(body_.code[index_], Op::Return)) {
      frame_.ExchangeRoundCall(Direction::Restore, index_);
    }
  }

  void Return(const Place& value) {
    if (options_.caller == Caller::C && IsFloat(value.type)) {
      machine_.GiveFloatResult(value);
    } else if (value) {
      machine_.Move(Result(value.type), value);
    }
    frame_.Close();
    machine_.Return();
  }

  void MarkSite(std::optional<Trap> trap = {}) { translation_.sites.push_back({machine_.Offset(), position_, trap}); }

  SCRIPTENGINE_NOINLINE void Fail(std::optional<Trap> trap) {
    machine_.Call(Immediate(options_.stubs.fail));
    MarkSite(trap);
  }

  SCRIPTENGINE_NOINLINE LabelId ExitFor(std::optional<Trap> trap) {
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

  SCRIPTENGINE_COLD void ListSource(Position position) {
    if (position == kNowhere) return;
    const Sources& sources = translation_.routine->program->sources;
    const int line = sources.LineAt(position);
    if (std::exchange(listedLine_, line) != line)
      machine_.GetAssembler().Note(Join("; ", sources.FileAt(position).name, ":", line));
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
  Vector<Label> labels_;
  const LabelId start_;
  UnrolledLoop unrolled_;
  std::uint32_t index_ = 0;
  Position position_ = kNowhere;
  int listedLine_ = 0;
  bool holdsDepth_ = false;  // The call before has left the depth counted down.
};

}  // namespace scriptengine::detail::jit
