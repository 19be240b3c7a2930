// Value numbering: one walk that gives equal values equal numbers, and removes what only finds again what is known.
// That covers computations, loads, copies, constants, index checks, polls and the counting of calls.
//
// A register may be written many times, so it has a number only while its latest write in the order of the code
// dominates the place at hand. No other write can then lie on the way, except round a loop. So the head of a loop
// counts as writing all that the loop writes. Memory is treated alike, with one latest write for each alias class.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "ir/opt/facts.h"
#include "ir/opt/folding.h"
#include "ir/opt/loops.h"
#include "ir/opt/ranges.h"

namespace scriptengine::detail::opt {

class ValueNumbering {
 public:
  // Where there is a budget, each poll spends some of it.
  static void Run(Body& body, bool hasBudget) { ValueNumbering(body, hasBudget).Walk(); }

 private:
  struct Register {
    ValueId value = 0;
    Dominance::BlockId block = 0;  // From where it has had that value.
    std::uint32_t writtenAt = 0;
    bool isCopy = false;  // It is better to read the value's holder.
    Operand replacement;  // For a reference or a derived pointer that is no longer written at all.
  };

  // A call that has been inlined, and that the walk is inside.
  struct OpenCall {
    std::uint32_t index;
    bool cannotFail;
  };

  ValueNumbering(Body& body, bool hasBudget)
      : body_(body),
        loops_(body),
        uses_(CountUses(body)),
        dominance_(body),
        facts_(3 * body.code.size() + body.operands.size(), body.code.get_allocator()),
        ranges_(body.code.get_allocator()),
        registers_(body.registers.size(), body.code.get_allocator()),
        holders_(1, body.code.get_allocator()),
        openCalls_(body.code.get_allocator()),
        isRemoved_(body.code.size(), 0, body.code.get_allocator()),
        hasBudget_(hasBudget) {}

  void Walk() {
    for (RegisterId id = 0; id < body_.parameterCount; ++id) Write(id, NewValue());
    for (std::uint32_t index = 0; index < Count(body_.code); ++index) {
      Instruction& instruction = body_.code[index];
      now_ = index + 1;
      if (instruction.op == Op::Label) {
        isRemoved_[index] = !dominance_.Enter(instruction.label);
        if (const Loops::Loop* loop = loops_.At(index)) EnterLoop(*loop);
      } else if (instruction.op == Op::EnterCall || instruction.op == Op::LeaveCall) {
        CountCall(instruction, index);
      } else if (dominance_.IsReached() && Visit(instruction)) {
        dominance_.Pass(instruction);
        if (instruction.op == Op::Branch) NoteOrder(instruction);
      } else {
        isRemoved_[index] = 1;
      }
    }
    for (RegisterId id = 0; id < Count(body_.bases); ++id) body_.bases[id] = BaseOf(id);
    RemoveMarked(body_, isRemoved_);
  }

  // Another thread may write the host's memory, and a loop may be waiting for just that.
  void EnterLoop(const Loops::Loop& loop) {
    const Instruction* counting = dominance_.IsReached() ? CountingBranchOf(body_, loop) : nullptr;
    const bool counts = counting && StartsInRange(body_.OperandsOf(*counting));
    NoteStore(kHostMemory);
    for (const Instruction* inner = &body_.code[loop.head]; inner != &body_.code[loop.foot]; ++inner) {
      if (inner->result != kNoRegister) Write(inner->result, NewValue());
      NoteEffects(*inner);
    }
    if (counts) ranges_.NoteCounter(ValueOf(body_.OperandsOf(*counting)[0]), ValueOf(body_.OperandsOf(*counting)[1]));
  }

  // Gives whether the instruction is still needed.
  bool Visit(Instruction& instruction) {
    ReplaceOperands(instruction);
    if (!Folding(body_, instruction).Run()) return false;
    const OperandRange operands = body_.OperandsOf(instruction);
    NoteEffects(instruction);
    if (instruction.op == Op::Move) return Define(instruction, ValueOf(operands[0]));
    if (IsAccess(instruction.op)) return Access(instruction);
    if (instruction.op == Op::CheckIndex)
      return !IsCounterBelow(operands) && !IsKnownElseLearn(FactFor(instruction), 0);
    if (instruction.op == Op::Poll) return hasBudget_ || !IsKnownElseLearn(FactFor(instruction), lastCall_);
    if (instruction.result == kNoRegister) return true;
    if (Has(instruction.op, kIsCall)) return Define(instruction, NewValue());
    Fact& fact = FactFor(instruction);
    if (fact.value == 0) fact.value = NewValue();
    if (IsIncrement(body_, instruction)) ranges_.NoteIncrement(fact.value, ValueOf(operands[0]));
    return Define(instruction, fact.value);
  }

  // Values, and the registers that hold them.

  ValueId NewValue() {
    holders_.emplace_back();
    return Count(holders_) - 1;
  }

  bool HasValue(const Register& known) const { return known.value != 0 && dominance_.Dominates(known.block); }

  // The constant that the value is, or a register that holds it now, or nothing.
  Operand HolderOf(ValueId value) const {
    const Operand holder = holders_[value];
    if (!holder.isRegister) return holder;
    const Register& known = registers_[holder.Register()];
    return known.value == value && HasValue(known) ? holder : Operand();
  }

  void Give(RegisterId id, ValueId value) {
    if (!HolderOf(value)) holders_[value] = {id, body_.registers[id], true};
    registers_[id].value = value;
    registers_[id].block = dominance_.Current();
    registers_[id].isCopy = false;
  }

  void Write(RegisterId id, ValueId value) {
    Give(id, value);
    registers_[id].writtenAt = now_;
  }

  // Types that differ only in their sign have the same bits.
  static std::uint64_t ShapeOf(Scalar type) { return 2 * SizeOf(Promoted(type)) + IsFloat(type); }

  ValueId ValueOf(const Operand& operand) {
    if (operand.isRegister) {
      if (!HasValue(registers_[operand.Register()])) Give(operand.Register(), NewValue());
      return registers_[operand.Register()].value;
    }
    const Slot bits = SizeOf(operand.type) == 8 ? operand.bits : Extended(Scalar::U32, operand.bits);
    Fact& fact = facts_.About(static_cast<std::uint64_t>(Op::Move) | ShapeOf(operand.type) << 8, bits);
    if (fact.value == 0) {
      fact.value = NewValue();
      holders_[fact.value] = operand;
    }
    return fact.value;
  }

  static Operand As(Scalar type, const Operand& value) {
    return value.isRegister ? Operand{value.bits, type, true} : Constant(type, value.bits);
  }

  void ReplaceOperands(const Instruction& instruction) {
    Operand* const operands = OperandsIn(body_, instruction);
    for (std::uint32_t place = 0; place < instruction.operandCount; ++place) {
      Operand& operand = operands[place];
      if (!operand.isRegister) continue;
      const Register& known = registers_[operand.Register()];
      const Operand better = known.isCopy && HasValue(known) ? HolderOf(known.value) : known.replacement;
      const bool mayTake = better.isRegister ? !known.isCopy || BaseOf(better.Register()) == kNoRegister
                                             : better && MayBeConstant(instruction, place, better);
      if (mayTake) operand = As(operand.type, better);
    }
  }

  static bool MayBeConstant(const Instruction& instruction, std::uint32_t place, const Operand& constant) {
    if (IsAccess(instruction.op) && place == AddressPlace(instruction.op) + 1) return Folding::IsSmallIndex(constant);
    return instruction.op != Op::Call || instruction.routine || place + 1 < instruction.operandCount;
  }

  // For an instruction whose result has that value. It gives whether the instruction is still needed.
  bool Define(Instruction& instruction, ValueId value) {
    const RegisterId result = instruction.result;
    const Operand holder = HolderOf(value);
    if (holder.isRegister && holder.Register() == result && BaseOf(result) == kNoRegister) return false;
    const bool isCopy = holder && MayStandFor(holder, result) && !IsStep(instruction);
    const bool isPlain = BaseOf(result) == kNoRegister;
    if (isCopy && !isPlain && MayReplace(holder, result)) {
      registers_[result].replacement = holder;
      return false;
    }
    if (isCopy) {
      instruction.op = Op::Move;
      instruction.operandCount = 1;
      *OperandsIn(body_, instruction) = As(instruction.type, holder);
    }
    Write(result, value);
    registers_[result].isCopy = isCopy && isPlain;
    return true;
  }

  // Such as `i = i + 1`, which a back end may join with the branch after it.
  bool IsStep(const Instruction& instruction) const {
    const Operand& first = body_.OperandsOf(instruction)[0];
    return instruction.op == Op::Binary && first.isRegister && first.Register() == instruction.result;
  }

  // The rules of ir/ir.h for references.

  RegisterId BaseOf(RegisterId id) const {
    const RegisterId base = body_.BaseOf(id);
    if (base == kNoRegister || !registers_[base].replacement) return base;
    return registers_[base].replacement.isRegister ? registers_[base].replacement.Register() : kNoRegister;
  }

  bool MayStandFor(const Operand& holder, RegisterId id) const {
    if (!holder.isRegister) return true;
    const RegisterId base = BaseOf(holder.Register());
    if (body_.IsReference(id)) return base == holder.Register();
    if (base != BaseOf(id)) return false;
    return base == kNoRegister ||
           (base != holder.Register() && registers_[base].writtenAt <= registers_[holder.Register()].writtenAt);
  }

  // Whether the holder can take the register's place everywhere, also as the base of derived pointers.
  bool MayReplace(const Operand& holder, RegisterId id) const {
    return uses_[id].writes == 1 && (!holder.isRegister || uses_[holder.Register()].writes == 1);
  }

  // Facts, and what ends them.

  // The operands from `first` on are all that it depends on, and there are at most two.
  Fact& FactFor(Op op, std::uint64_t details, OperandRange operands, std::uint32_t first = 0) {
    std::uint64_t values = 0;
    for (; first < operands.count; ++first) values = values << 32 | ValueOf(operands[first]);
    return facts_.About(static_cast<std::uint64_t>(op) | details << 8, values);
  }

  Fact& FactFor(const Instruction& instruction) {
    const OperandRange operands = body_.OperandsOf(instruction);
    const std::uint64_t which = instruction.op == Op::Binary    ? static_cast<std::uint64_t>(instruction.operation)
                                : instruction.op == Op::Compare ? static_cast<std::uint64_t>(instruction.condition)
                                : instruction.op == Op::Math    ? static_cast<std::uint64_t>(instruction.function)
                                                                : 0;
    const auto from = static_cast<std::uint64_t>(operands.count > 0 ? operands[0].type : Scalar::Void);
    return FactFor(instruction.op, which << 16 | from << 8 | static_cast<std::uint64_t>(instruction.type), operands);
  }

  void Learn(Fact& fact) const {
    fact.time = now_;
    fact.block = dominance_.Current();
  }

  // Whether the fact has been established on every path, and not before that time.
  bool IsKnown(const Fact& fact, std::uint32_t since) const {
    return fact.time != 0 && fact.time >= since && dominance_.Dominates(fact.block);
  }
  bool IsKnownElseLearn(Fact& fact, std::uint32_t since) const {
    if (IsKnown(fact, since)) return true;
    Learn(fact);
    return false;
  }

  void NoteStore(AliasClass alias) { lastStoreIn_[alias] = lastStore_ = now_; }

  void NoteEffects(const Instruction& instruction) {
    if (IsAccess(instruction.op) && instruction.op != Op::Load) NoteStore(instruction.alias);
    if (!MayDoAnything(instruction)) return;
    NoteStore(kAnyMemory);
    lastCall_ = lastUseOfDepth_ = now_;
  }

  bool Access(Instruction& access) {
    const OperandRange operands = body_.OperandsOf(access);
    const std::uint32_t place = AddressPlace(access.op);
    // A narrow value is widened as it is loaded, so there the sign matters and the load differs from what was stored.
    const bool isNarrow = SizeOf(access.type) < 4;
    const std::uint64_t type = isNarrow ? 32 + static_cast<std::uint64_t>(access.type) : ShapeOf(access.type);
    Fact& fact =
        FactFor(Op::Load, std::uint64_t{static_cast<std::uint32_t>(access.offset)} << 8 | type, operands, place);
    if (access.op != Op::Load) {
      if (isNarrow) return true;
      fact.value = ValueOf(operands[place - 1]);
      Learn(fact);
      return true;
    }
    const std::uint32_t since =
        access.alias == kAnyMemory ? lastStore_ : std::max(lastStoreIn_[access.alias], lastStoreIn_[kAnyMemory]);
    if (!IsKnownElseLearn(fact, since)) fact.value = NewValue();
    return Define(access, fact.value);
  }

  // Counted loops.

  Fact& ThatIsLess(const Operand& left, const Operand& right) {
    const Operand both[] = {left, right};
    return FactFor(Op::Branch, 0, {both, 2});
  }

  // For the way on past a branch.
  void NoteOrder(const Instruction& branch) {
    const OperandRange operands = body_.OperandsOf(branch);
    if (branch.type != Scalar::I32) return;
    if (branch.condition == Condition::GreaterEqual) Learn(ThatIsLess(operands[0], operands[1]));
    if (branch.condition == Condition::LessEqual) Learn(ThatIsLess(operands[1], operands[0]));
  }

  static std::int32_t IntIn(const Operand& constant) { return FromSlot<std::int32_t>(constant.bits); }

  // Here and below, the operands are a value and its limit.
  bool StartsInRange(OperandRange operands) {
    const ValueId start = ValueOf(operands[0]);
    const Operand first = holders_[start];
    const Operand limit = holders_[ValueOf(operands[1])];
    if (first.IsConstant() ? IntIn(first) < 0 : !ranges_.IsNatural(start)) return false;
    if (first.IsConstant() && limit.IsConstant()) return IntIn(first) < IntIn(limit);
    return IsKnown(ThatIsLess(operands[0], operands[1]), 0);
  }

  bool IsCounterBelow(OperandRange operands) {
    const ValueId limit = ranges_.LimitOf(ValueOf(operands[0]));
    if (limit == 0) return false;
    const bool areConstant = holders_[limit].IsConstant() && operands[1].IsConstant();
    return areConstant ? IntIn(holders_[limit]) <= IntIn(operands[1]) : limit == ValueOf(operands[1]);
  }

  // The depth is the same wherever a routine is inside equally many inlined calls. So one of those need not be counted
  // if another has passed that test, and if nothing inside it can see the depth.
  void CountCall(const Instruction& instruction, std::uint32_t index) {
    const bool isReached = dominance_.IsReached();
    isRemoved_[index] = !isReached;
    if (instruction.op == Op::EnterCall) {
      const bool cannotFail = !isReached || IsKnownElseLearn(FactFor(Op::EnterCall, openCalls_.size(), {}), 0);
      return openCalls_.push_back({index, cannotFail});
    }
    const OpenCall call = openCalls_.back();
    openCalls_.pop_back();
    if (call.cannotFail && lastUseOfDepth_ <= call.index) {
      isRemoved_[call.index] = isRemoved_[index] = 1;
    } else {
      lastUseOfDepth_ = now_;
    }
  }

  Body& body_;
  const Loops loops_;
  const Vector<Uses> uses_;
  Dominance dominance_;
  Facts facts_;
  Ranges ranges_;
  Vector<Register> registers_;
  Vector<Operand> holders_;  // Of each value.
  Vector<OpenCall> openCalls_;
  Vector<std::uint8_t> isRemoved_;
  bool hasBudget_;
  // Times count the instructions from 1.
  std::uint32_t now_ = 0;
  std::uint32_t lastCall_ = 0;
  std::uint32_t lastUseOfDepth_ = 0;
  std::uint32_t lastStore_ = 0;
  std::array<std::uint32_t, kAliasClasses> lastStoreIn_ = {};
};

}  // namespace scriptengine::detail::opt
