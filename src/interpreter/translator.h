// Turns a Body into bytecode, choosing for each instruction, or pair of them, the most specialised opcode that fits.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <limits>
#include <utility>

#include "interpreter/dispatch.h"
#include "interpreter/frame_layout.h"

namespace scriptengine::detail::interpreter {

class Translator {
 public:
  Translator(const Body& body, Translation& output)
      : body_(body),
        frame_(body),
        code_(output.code),
        sites_(output.sites),
        labels_(body.labelCount, 0, code_.get_allocator()),
        targets_(code_.get_allocator()) {}

  // It stops short if memory is refused.
  void Translate(Routine& routine, const MemoryWatch& memoryWatch) {
    if (memoryWatch.IsExhausted()) return;
    code_.reserve(body_.code.size() * 3 + body_.operands.size() + body_.entries.size() + kHeaderWords);
    Put(ToSlot(&routine));
    Put(kUnreadSlot, 0);
    Start(Opcode::Exit, 0, 0);
    const bool hasSeldom = LowerPart(false, memoryWatch);
    if (hasSeldom) LowerPart(true, memoryWatch);
    if (memoryWatch.IsExhausted()) return;
    (code_.data() + kHeaderWords)[kFrameBytesWord].half[0] = frame_.bytes + outgoingBytes_;
    // A target holds its label until now, when the code has stopped moving.
    for (const std::uint32_t word : targets_) code_[word].target = code_.data() + labels_[code_[word].half[0]];
  }

 private:
  static constexpr std::uint32_t kUnchecked = std::numeric_limits<std::uint32_t>::max();

  static bool IsInt(Scalar type) { return Promoted(type) == Scalar::I32; }
  static std::uint32_t Low(const Operand& constant) { return static_cast<std::uint32_t>(constant.bits); }

  // The code that seldom runs comes last, so that the usual path jumps over none of it. It gives whether it has left
  // out any code.
  SCRIPTENGINE_NOINLINE bool LowerPart(bool seldom, const MemoryWatch& memoryWatch) {
    bool hasOther = false;
    runsOn_ = !seldom;
    for (next_ = body_.code.begin(); next_ != body_.code.end() && !memoryWatch.IsExhausted();) {
      const Instruction& instruction = *next_++;
      if (instruction.seldom == seldom) {
        runsOn_ = FallsThrough(instruction);
        Lower(instruction);
        continue;
      }
      hasOther = true;
      if (std::exchange(runsOn_, false)) Jump(Opcode::Jump, instruction.label);
    }
    return hasOther;
  }

  // A branch that only leads past seldom code becomes the opposite branch into it.
  Instruction Straightened(Instruction branch) {
    if (branch.seldom || !next_->seldom || branch.polls ||
        (IsFloat(branch.type) && branch.condition > Condition::NotEqual))
      return branch;
    const Instruction* after =
        std::find_if(next_, body_.code.end(), [](const Instruction& later) { return !later.seldom; });
    if (after == body_.code.end() || after->label != branch.label) return branch;
    branch.condition = Negated(branch.condition);
    branch.label = next_->label;
    runsOn_ = false;
    return branch;
  }

  void Lower(const Instruction& instruction) {
    const OperandRange operands = body_.OperandsOf(instruction);
    position_ = instruction.position;
    scratch_ = kScratchSlot;
    switch (instruction.op) {
      case Op::Label: labels_[instruction.label] = Count(code_); return;
      case Op::Move: return MoveTo(ResultOf(instruction), operands[0]);
      case Op::Binary:
        if (!FuseStepAndLoop(instruction, operands)) Binary(instruction, operands);
        return;
      case Op::Negate: return Unary(Opcode::Negate, instruction, operands[0]);
      case Op::Compare: return Compare(instruction, operands);
      case Op::Math:
        if (instruction.function == MathFunction::SquareRoot) return SquareRoot(instruction, SlotOf(operands[0]));
        return General(Opcode::Math, instruction, operands, Detail(instruction.function, instruction.type));
      case Op::Convert: return Unary(ConversionFor(instruction.type, operands[0].type), instruction, operands[0]);
      case Op::Poll:
      case Op::EnterCall:
      case Op::LeaveCall:
        MarkSite();
        return code_.push_back(
            WordFor(Opcode::Poll + (static_cast<std::size_t>(instruction.op) - static_cast<std::size_t>(Op::Poll))));
      case Op::StoreReference: return SCRIPTENGINE_ASSERT(false);  // ReferenceLowering has removed it.
      case Op::Load:
      case Op::Store: return Access(instruction, kUnchecked);
      case Op::CheckIndex:
        if (!FuseCheckAndAccess(operands)) CheckIndex(operands);
        return;
      case Op::Jump:
        if (instruction.polls) MarkSite();
        return Jump(instruction.polls ? Opcode::Loop : Opcode::Jump, instruction.label);
      case Op::Branch: return Branch(Straightened(instruction), operands);
      case Op::Switch: return Switch(SlotOf(operands[0]));
      case Op::CallHost: return CallHost(instruction, operands);
      case Op::Call: return Call(instruction, operands);
      case Op::Return: return Return(operands.count > 0 ? operands[0] : Constant(0));
    }
  }

  static Opcode ConversionFor(Scalar to, Scalar from) {
    if (IsInt(from) && to == Scalar::F32) return Opcode::IntToFloat;
    if (IsInt(from) && SizeOf(to) == 8) return to == Scalar::F64 ? Opcode::IntToDouble : Opcode::IntToLong;
    return from == Scalar::I64 && to == Scalar::F64 ? Opcode::LongToDouble : Opcode::Convert;
  }

  SCRIPTENGINE_NOINLINE void MoveTo(std::uint32_t slot, const Operand& value) {
    if (!value.isRegister) {
      Start(Opcode::Set, slot, 0);
      Put(value.bits);
    } else if (SlotOf(value) != slot) {
      Start(Opcode::Move, slot, SlotOf(value));
    }
  }

  // `first` takes a register on the right, and the opcode after it a constant.
  void WithRight(Opcode first, const Instruction& instruction, OperandRange operands, std::uint32_t extra) {
    const std::uint32_t left = SlotOf(operands[0]);
    Start(first + operands[1].IsConstant(), ResultOf(instruction), left);
    Put(SlotOrConstant(operands[1]), extra);
  }

  void General(Opcode opcode, const Instruction& instruction, OperandRange operands, std::uint32_t detail) {
    const std::uint32_t left = SlotOf(operands[0]);
    const std::uint32_t right = SlotOf(operands[1]);
    Start(opcode, ResultOf(instruction), left);
    Put(right, detail);
  }

  void Binary(const Instruction& instruction, OperandRange operands) {
    const auto twice = 2 * static_cast<std::size_t>(instruction.operation);
    if (MayDivideByZero(body_, instruction)) MarkSite();
    const Operator operation = instruction.operation;
    const bool needsSign =
        operation == Operator::Divide || operation == Operator::Modulo || operation == Operator::ShiftRight;
    if (IsFloat(instruction.type) || IsSigned(instruction.type) || !needsSign) {
      if (SizeOf(instruction.type) == 4) {
        return WithRight((IsFloat(instruction.type) ? Opcode::AddFloat : Opcode::AddInt) + twice, instruction, operands,
                         0);
      }
      const Opcode first = (IsFloat(instruction.type) ? Opcode::AddDouble : Opcode::AddLong) + twice;
      const std::uint32_t left = SlotOf(operands[0]);
      Start(first + operands[1].IsConstant(), ResultOf(instruction), left);
      return PutWide(operands[1]);
    }
    General(Opcode::Binary, instruction, operands, Detail(instruction.operation, instruction.type));
  }

  void SquareRoot(const Instruction& instruction, std::uint32_t from) {
    Start(Opcode::SquareRootFloat + (instruction.type == Scalar::F64), ResultOf(instruction), from);
  }

  void Compare(const Instruction& instruction, OperandRange operands) {
    if (IsInt(operands[0].type)) {
      return WithRight(Opcode::CompareInt, instruction, operands, Outcomes(instruction.condition));
    }
    General(Opcode::Compare, instruction, operands, Detail(instruction.condition, operands[0].type));
  }

  void Unary(Opcode opcode, const Instruction& instruction, const Operand& value) {
    const bool onlyCuts = instruction.op == Op::Convert && !IsFloat(value.type) && !IsFloat(instruction.type) &&
                          SizeOf(instruction.type) == 4;
    if (onlyCuts) return MoveTo(ResultOf(instruction), value);  // The bits above a 32-bit value mean nothing.
    const std::uint32_t from = SlotOf(value);
    Start(opcode, ResultOf(instruction), from);
    Put(0, Detail(instruction.type, value.type));
  }

  static OperandRange AddressOperands(const Instruction& access, OperandRange operands) {
    return access.op == Op::Store ? OperandRange{operands.first + 1, operands.count - 1} : operands;
  }
  static bool IsWholeWord(Scalar type) { return SizeOf(type) >= 4; }

  // An index is checked against `size`.
  void Access(const Instruction& access, std::uint32_t size) {
    const OperandRange operands = body_.OperandsOf(access);
    const OperandRange address = AddressOperands(access, operands);
    const bool stores = access.op == Op::Store;
    const bool indexed = address.count == 2;
    if (access.type == Scalar::U8 && !stores && !indexed) {
      const std::uint32_t base = SlotOf(address[0]);
      Start(Opcode::LoadByte, ResultOf(access), base);
      return Put(ToSlot(access.offset));
    }
    if (!IsWholeWord(access.type)) {
      const std::uint32_t value = stores ? SlotOf(operands[0]) : ResultOf(access);
      const std::uint32_t base = SlotOf(address[0]);
      const std::uint32_t index = SlotOf(indexed ? address[1] : Constant(0));
      Start(stores ? Opcode::Store : Opcode::Load, value, base);
      Put(ToSlot(access.offset));
      return Put(index, Detail(0, access.type));
    }
    const bool wide = SizeOf(access.type) == 8;
    const std::uint32_t value = !stores ? ResultOf(access) : wide ? SlotOf(operands[0]) : SlotOrConstant(operands[0]);
    const std::uint32_t index = indexed ? SlotOf(address[1]) : 0;
    const Opcode absolute = !stores ? Opcode::Load32Absolute + wide
                            : wide  ? Opcode::Store64Absolute
                                    : Opcode::Store32Absolute + operands[0].IsConstant();
    constexpr auto kStride =
        static_cast<std::size_t>(Opcode::Load32Field) - static_cast<std::size_t>(Opcode::Load32Absolute);
    const bool field = address[0].isRegister;
    const std::size_t kind = static_cast<std::size_t>(absolute) - static_cast<std::size_t>(Opcode::Load32Absolute);
    bool isJoined = field && Chain(Opcode::Load32ChainedField + (kind + (indexed ? kStride : 0)), SlotOf(address[0]));
    if (field && indexed && size == kUnchecked && previous_.opcode == Opcode::CheckIndex &&
        previous_.start + 2 == Count(code_)) {
      code_[previous_.start] = WordFor(Opcode::Load32Checked + kind);
      isJoined = true;
    }
    Start(absolute + kStride * ((indexed ? 2U : 0U) + field), value, field ? SlotOf(address[0]) : 0);
    if (isJoined) previous_ = {};
    Put(ToSlot(access.offset) + (field ? 0 : address[0].bits));
    if (indexed) Put(index, size);
    if (field && !stores && !indexed && access.type == kPointerScalar) pointerLoad_ = {Count(code_), value};
  }

  // For the instruction that comes next. If the one before it loads the pointer in that slot, that gets the opcode.
  SCRIPTENGINE_NOINLINE bool Chain(Opcode chained, std::uint32_t slot) {
    const bool follows = pointerLoad_.end == Count(code_) && pointerLoad_.slot == slot;
    if (follows) code_[pointerLoad_.end - 3] = WordFor(chained);
    return follows;
  }

  void CheckIndex(OperandRange operands) {
    MarkSite();
    const std::uint32_t index = SlotOf(operands[0]);
    Start(Opcode::CheckIndex + operands[1].IsConstant(), index, SlotOrConstant(operands[1]));
  }

  // An array access checks its own index.
  bool FuseCheckAndAccess(OperandRange check) {
    if ((next_->op != Op::Load && next_->op != Op::Store) || !IsWholeWord(next_->type)) return false;
    const OperandRange address = AddressOperands(*next_, body_.OperandsOf(*next_));
    if (address.count != 2 || check[1].isRegister || !SameRegister(address[1], check[0])) return false;
    MarkSite();
    Access(*next_++, Low(check[1]));
    return true;
  }

  // A loop's last two instructions, `i += step` and the jump back while i passes a test, become one.
  bool FuseStepAndLoop(const Instruction& step, OperandRange operands) {
    const bool adds = step.operation == Operator::Add;
    const bool strides = operands[1].isRegister;
    if (next_->op != Op::Branch || !next_->polls || next_->type != step.type) return false;
    // For a long there is only the usual loop, which counts up by a small constant.
    const bool countsUp = adds && !strides && operands[1].bits >> 32 == 0 && next_->condition == Condition::Less;
    const bool isLong = step.type == Scalar::I64;
    if (isLong ? !countsUp : step.type != Scalar::I32 || (!adds && (strides || step.operation != Operator::Subtract)))
      return false;
    const OperandRange tested = body_.OperandsOf(*next_);
    if (!SameRegister(operands[0], tested[0]) || tested[0].Register() != step.result) return false;
    position_ = next_->position;
    MarkSite();
    if (isLong) {
      WideBranch(Opcode::StepAndLoopIfLessLong, next_++->label, tested, Low(operands[1]));
      return true;
    }
    IntBranch(strides ? Opcode::StrideAndLoopIfEqual : Opcode::StepAndLoopIfEqual, *next_++, tested);
    Put(adds ? SlotOrConstant(operands[1]) : 0 - Low(operands[1]), 0);
    return true;
  }

  static bool SameRegister(const Operand& left, const Operand& right) {
    return left.isRegister && right.isRegister && left.bits == right.bits;
  }

  SCRIPTENGINE_NOINLINE void Jump(Opcode opcode, LabelId label) {
    // That is the test of a global flag, which code with Options::debug has before each statement.
    if (opcode == Opcode::IfNotEqualConstant && previous_.opcode == Opcode::Load32Absolute &&
        previous_.start + 3 == Count(code_))
      code_[previous_.start] = WordFor(Opcode::Load32AbsoluteThenIfNotEqualConstant);
    Start(opcode, label, 0);
    targets_.push_back(Count(code_) - 1);
  }

  void IntBranch(Opcode ifEqual, const Instruction& branch, OperandRange operands) {
    constexpr auto kStride = static_cast<std::size_t>(Opcode::IfNotEqual) - static_cast<std::size_t>(Opcode::IfEqual);
    const std::uint32_t left = SlotOf(operands[0]);
    Jump(ifEqual + (kStride * static_cast<std::size_t>(branch.condition) + operands[1].IsConstant()), branch.label);
    Put(left, SlotOrConstant(operands[1]));
  }

  // Searches and sorts compare an element as soon as they have loaded it. The branch stays whole, as in a pair.
  bool FuseElementAndBranch(Instruction branch, OperandRange operands) {
    const std::uint32_t load = previous_.start;
    if (previous_.opcode != Opcode::Load32Element || load + 4 != Count(code_)) return false;
    if (branch.polls || !operands[0].isRegister || !operands[1].isRegister) return false;
    Operand sides[] = {operands[0], operands[1]};
    const std::uint32_t element = code_[load + 1].half[0];
    if (SlotOf(sides[1]) != element) {
      std::swap(sides[0], sides[1]);
      branch.condition = Mirrored(branch.condition);
    }
    if (SlotOf(sides[1]) != element) return false;
    code_[load] = WordFor(Opcode::Load32ElementThenIfEqual + static_cast<std::size_t>(branch.condition));
    IntBranch(Opcode::IfEqual, branch, {sides, 2});
    return true;
  }

  // `first` takes a register on the right, and the opcode after it a constant.
  void WideBranch(Opcode first, LabelId label, OperandRange operands, std::uint32_t extra) {
    Jump(first + operands[1].IsConstant(), label);
    Put(SlotOf(operands[0]), extra);
    PutWide(operands[1]);
  }

  bool StepsOverJump(const Instruction& branch) const {
    return !branch.polls && next_->op == Op::Jump && !next_->polls && next_ + 1 != body_.code.end() &&
           next_[1].op == Op::Label && next_[1].label == branch.label;
  }

  void Branch(const Instruction& branch, OperandRange operands) {
    if (branch.polls) MarkSite();
    const bool equality = branch.condition == Condition::Equal || branch.condition == Condition::NotEqual;
    if (IsInt(branch.type) || (branch.type == Scalar::U32 && equality)) {
      if (FuseElementAndBranch(branch, operands)) return;
      return IntBranch(branch.polls ? Opcode::LoopIfEqual : Opcode::IfEqual, branch, operands);
    }
    if (branch.type == Scalar::I64 && branch.polls) {
      return WideBranch(Opcode::LoopIfLong, branch.label, operands, Outcomes(branch.condition));
    }
    // Only the branches on ints and longs above poll by themselves. Any other goes to a Loop.
    LabelId taken = branch.polls ? NewLabel() : branch.label;
    std::uint32_t outcomes = Outcomes(branch.condition);
    // The IR has no opposite for an ordering of floats, and branches over a jump instead. Outcomes can say it.
    if (IsFloat(branch.type) && StepsOverJump(branch)) {
      taken = next_++->label;
      outcomes ^= kAllOutcomes;
    }
    const std::uint32_t left = SlotOf(operands[0]);
    if (branch.type == Scalar::F32) {
      Jump(Opcode::IfFloat + operands[1].IsConstant(), taken);
      Put(left, SlotOrConstant(operands[1]));
      Put(outcomes, 0);
    } else if (equality && !IsFloat(branch.type) && operands[1].IsConstant()) {
      if (branch.type == kPointerScalar)
        Chain(branch.condition == Condition::Equal ? Opcode::ChainedIfSame : Opcode::ChainedIfDifferent, left);
      Jump(branch.condition == Condition::Equal ? Opcode::IfSame64 : Opcode::IfDifferent64, taken);
      Put(left, 0);
      Put(operands[1].bits);
    } else if (branch.type == Scalar::F64 || branch.type == Scalar::I64 || equality) {
      WideBranch(IsFloat(branch.type) ? Opcode::IfDouble : Opcode::IfLong, taken, operands, outcomes);
    } else {
      const std::uint32_t right = SlotOf(operands[1]);
      Jump(Opcode::If, taken);
      Put(left, right);
      Put(Detail(branch.condition, branch.type), 0);
    }
    if (!branch.polls) return;
    const LabelId onward = NewLabel();
    Jump(Opcode::Jump, onward);
    labels_[taken] = Count(code_);
    Jump(Opcode::Loop, branch.label);
    labels_[onward] = Count(code_);
  }

  void Switch(std::uint32_t entry) {
    Start(Opcode::Switch, entry, 0);
    for (const LabelId label : body_.entries) {
      targets_.push_back(Count(code_));
      Put(label, 0);
    }
  }

  void CallHost(const Instruction& call, OperandRange operands) {
    const bool variadic = call.callee->signature->variadic;
    std::uint32_t moves = 0;
    for (const Operand& operand : operands) moves += operand.isRegister;
    MarkSite();
    if (!variadic && moves == operands.count && moves >= 1 && moves <= 3) return Pass(call, operands);
    const bool counted = variadic || moves > 2;
    const std::uint32_t words = 3 + counted + moves + operands.count + (variadic ? (operands.count + 7) / 8 : 0);
    if (!variadic && moves == 0) PairConstantCall();
    Word* word = Extend(words);
    *word++ = WordFor(variadic ? Opcode::CallVariadic : counted ? Opcode::CallHost : Opcode::CallHost0 + moves);
    word++->callee = call.callee;
    *word++ = Halves(ResultOf(call), words);
    if (counted) *word++ = Halves(moves, operands.count);
    for (std::uint32_t index = 0; moves > 0 && index < operands.count; ++index) {
      if (operands[index].isRegister) *word++ = Halves(SlotOf(operands[index]), index);
    }
    for (const Operand& operand : operands) word++->bits = operand.bits;
    for (std::uint32_t index = 0; variadic && index < operands.count; ++index) {
      std::memcpy(reinterpret_cast<char*>(word) + index, &operands[index].type, 1);
    }
  }

  // For the CallHost0 that comes next. A sequence script is mostly such calls, so two in a row share one dispatch.
  void PairConstantCall() {
    const std::uint32_t first = previous_.start;
    const bool follows = previous_.opcode == Opcode::CallHost0 && first + code_[first + 2].half[1] == Count(code_);
    if (follows) code_[first] = WordFor(Opcode::CallHost0Twice);
    previous_ = {follows ? Opcode::Move : Opcode::CallHost0, Count(code_)};
  }

  void Pass(const Instruction& call, OperandRange operands) {
    const auto source = [&](std::uint32_t index) { return index < operands.count ? SlotOf(operands[index]) : 0; };
    Word* word = Extend(4);
    word[0] = WordFor(Opcode::Pass1 + (operands.count - 1));
    word[1].callee = call.callee;
    word[2] = Halves(ResultOf(call), source(0));
    word[3] = Halves(source(1), source(2));
  }

  void Call(const Instruction& call, OperandRange operands) {
    const Slot routine = call.routine ? ToSlot(call.routine) : IndirectTarget(SlotOf(operands[--operands.count]));
    // A constant goes straight to its place in the callee's frame, and the call copies it onto itself.
    const auto outgoing = [&](std::uint32_t index) { return frame_.bytes + kFirstParameter + index * kSlotBytes; };
    const auto source = [&](std::uint32_t index) {
      return index < operands.count && operands[index].isRegister ? SlotOf(operands[index]) : outgoing(index);
    };
    for (std::uint32_t index = 0; index < operands.count; ++index) MoveTo(source(index), operands[index]);
    outgoingBytes_ = std::max(outgoingBytes_, outgoing(operands.count) - frame_.bytes);
    MarkSite();
    const bool isCounted = operands.count > 2 || (!call.routine && operands.count == 0);
    const std::uint32_t form = isCounted ? 3 : operands.count;
    if (!call.routine && !isCounted) Chain(Opcode::ChainedCall1 + (form - 1), static_cast<std::uint32_t>(routine >> 1));
    code_.push_back(WordFor(call.routine ? Opcode::Call0 + form : Opcode::CallIndirectly1 + (form - 1)));
    if (isCounted) Put(operands.count, 0);
    for (std::uint32_t index = 0; index < operands.count; index += 2) Put(source(index), source(index + 1));
    Put(routine);
    Put(ResultOf(call), frame_.bytes);
  }

  void Return(const Operand& value) {
    if (value.IsConstant() && SizeOf(value.type) <= 4) return Start(Opcode::ReturnConstant, Low(value), 0);
    const std::uint32_t slot = SlotOf(value);
    Start(Opcode::Return, slot, 0);
  }

  // A constant is first put in a scratch slot, so call this before starting the instruction that uses it.
  SCRIPTENGINE_NOINLINE std::uint32_t SlotOf(const Operand& operand) {
    if (operand.isRegister) return frame_.offsets[operand.Register()];
    MoveTo(scratch_, operand);
    return (scratch_ += kSlotBytes) - kSlotBytes;
  }
  std::uint32_t SlotOrConstant(const Operand& operand) { return operand.isRegister ? SlotOf(operand) : Low(operand); }
  std::uint32_t ResultOf(const Instruction& instruction) const {
    return instruction.result == kNoRegister ? kUnreadSlot : frame_.offsets[instruction.result];
  }

  LabelId NewLabel() {
    labels_.push_back(0);
    return Count(labels_) - 1;
  }

  // What follows, up to the next mark, is at the current position.
  void MarkSite() { sites_.push_back({Count(code_), position_}); }

  SCRIPTENGINE_NOINLINE void Start(Opcode opcode, std::uint32_t first, std::uint32_t second) {
    const bool isPaired = previous_.start + 3 == Count(code_) && Pair(opcode);
    previous_ = {isPaired ? Opcode::Move : opcode, Count(code_)};
    code_.push_back(WordFor(opcode));
    Put(first, second);
  }
  // Lets the instruction before do this one too, if there is an opcode for that.
  bool Pair(Opcode second) {
    if (!kStartsPair[static_cast<std::size_t>(previous_.opcode)]) return false;
    for (const auto& pair : kPairs) {
      if (pair[0] != previous_.opcode || pair[1] != second) continue;
      code_[previous_.start] = WordFor(kFirstPair + static_cast<std::size_t>(&pair - kPairs));
      return true;
    }
    return false;
  }
  static Word Halves(std::uint32_t first, std::uint32_t second) {
    Word word;
    word.half[0] = first;
    word.half[1] = second;
    return word;
  }
  Word* Extend(std::uint32_t words) {
    code_.resize(code_.size() + words);
    return code_.data() + code_.size() - words;
  }
  SCRIPTENGINE_NOINLINE void Put(std::uint32_t first, std::uint32_t second) { code_.push_back(Halves(first, second)); }
  SCRIPTENGINE_NOINLINE void Put(Slot bits) { code_.push_back({bits}); }
  // A register, or a constant of 64 bits.
  void PutWide(const Operand& operand) {
    if (operand.isRegister) return Put(SlotOf(operand), 0);
    Put(operand.bits);
  }

  const Body& body_;
  FrameLayout frame_;
  Vector<Word>& code_;
  Vector<Translation::Site>& sites_;
  InlineVector<std::uint32_t, 32> labels_;
  InlineVector<std::uint32_t, 32> targets_;
  const Instruction* next_ = nullptr;
  bool runsOn_ = false;  // The code so far goes on with the instruction after it in the body.
  // The latest instruction that Start has begun. Its opcode is Move if it is already the second half of something.
  struct {
    Opcode opcode;
    std::uint32_t start;
  } previous_ = {};
  // The latest load of a pointer from a field.
  struct {
    std::uint32_t end;  // The word after it.
    std::uint32_t slot;
  } pointerLoad_ = {};
  Position position_ = kNowhere;
  std::uint32_t scratch_ = kScratchSlot;
  std::uint32_t outgoingBytes_ = 0;
};

}  // namespace scriptengine::detail::interpreter
