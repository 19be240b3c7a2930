// Appends instructions to a Body. It folds what it can, so an operation on constants may give a constant and no code.
#pragma once

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <type_traits>
#include <utility>

#include "binding/marshal.h"
#include "ir/ir.h"

namespace scriptengine::detail {

// Memory at base + offset + index * the size of the type accessed. The base may be a constant address.
struct Address {
  Operand base;
  std::int32_t offset = 0;
  Operand index = {};
  AliasClass alias = kAnyMemory;
};

enum class Failing { Never, Possible };
enum class Writing { Never, Possible };

// To a back end an address is only a number. So helpers that differ in what they point to can share one signature,
// and the engine's own classes need no descriptors.
template <class T>
using NumberFor = std::conditional_t<std::is_pointer_v<T> || std::is_reference_v<T>, std::uintptr_t, T>;

// The thunk of a helper. That of a host's function can pass anything, and so takes a compiler far longer to make.
template <class Code, class Indices>
struct HelperThunk;
template <class R, class... A, std::size_t... kIndex>
struct HelperThunk<R (*)(A...), std::index_sequence<kIndex...>> {
  using P = Prototype<Convention::Cdecl, false, NumberFor<R>, NumberFor<A>...>;
  static_assert(P::kDirect);

  static Slot Call(const Callee& callee, [[maybe_unused]] const Slot* slots) {
    const auto code = reinterpret_cast<R (*)(A...)>(callee.address);
    if constexpr (std::is_void_v<R>) {
      code(ReadArgument<A>(slots + kIndex)...);
      return 0;
    } else {
      return ToSlot(code(ReadArgument<A>(slots + kIndex)...));
    }
  }
};

// Declared only, as PrototypeOf is.
template <class R, class... A>
HelperThunk<R (*)(A...), std::index_sequence_for<A...>> ThunkOfHelper(R (*)(A...));

// A C++ function of numbers, pointers and references, for compiled code to call.
template <auto kFunction, Failing kFailing = Failing::Possible, Collecting kCollecting = Collecting::Possible,
          Writing kWriting = Writing::Possible>
const Callee& Helper() {
  using ItsThunk = decltype(ThunkOfHelper(kFunction));
  // Written out, so that compilers make it data, and no code that fills it in on first use.
  static const Callee callee = {&ItsThunk::Call,
                                reinterpret_cast<CodeAddress>(kFunction),
                                nullptr,
                                &ItsThunk::P::kSignature,
                                nullptr,
                                true,
                                kFailing == Failing::Possible,
                                false,
                                kCollecting,
                                kWriting == Writing::Never};
  return callee;
}

// A helper that makes no object, and changes nothing that compiled code could have loaded before.
template <auto kFunction, Failing kFailing = Failing::Possible>
const Callee& ReadingHelper() {
  return Helper<kFunction, kFailing, Collecting::Never, Writing::Never>();
}

class Builder {
 public:
  explicit Builder(Body& body) : body_(body), bound_(body.labelCount, 0, body.code.get_allocator()) {}

  Body& GetBody() { return body_; }

  // The place in the source of what is appended from now on.
  void At(Position position) { position_ = position; }
  Position CurrentPosition() const { return position_; }

  Operand NewRegister(Scalar type) {
    body_.registers.push_back(type);
    return {body_.registers.size() - 1, type, true};
  }
  // Before any other register.
  Operand NewParameter(Scalar type) {
    ++body_.parameterCount;
    return NewRegister(type);
  }

  // Declares that a register is a reference, for the whole body. A constant is left as it is, since whoever compiles it
  // keeps its object alive.
  Operand AsReference(Operand value) { return DerivedFrom(value, value); }
  // Declares that a register points into the object of a reference.
  Operand DerivedFrom(Operand pointer, Operand reference) {
    if (!pointer.isRegister || !reference.isRegister) return pointer;
    if (body_.bases.size() <= pointer.Register()) body_.bases.resize(pointer.Register() + 1, kNoRegister);
    body_.bases[pointer.Register()] = reference.Register();
    return pointer;
  }

  SCRIPTENGINE_NOINLINE LabelId NewLabel() {
    bound_.push_back(0);
    return body_.labelCount++;
  }
  SCRIPTENGINE_NOINLINE void Bind(LabelId label) {
    bound_[label] = 1;
    Append(Op::Label, Scalar::Void, {}).label = label;
  }
  // Binds the label, and lets `write` append code that hardly ever runs. A label comes next, or nothing.
  template <class Write>
  void Seldom(LabelId label, Write write) {
    const bool outer = std::exchange(seldom_, true);
    Bind(label);
    write();
    seldom_ = outer;
  }
  // The same for code that runs unless the condition holds.
  template <class Write>
  void SeldomUnless(Condition condition, Operand left, Operand right, Write write) {
    const LabelId end = NewLabel();
    Branch(condition, left, right, end);
    Seldom(NewLabel(), write);
    Bind(end);
  }
  // The number by which a Switch reaches the label.
  std::uint32_t NewEntry(LabelId label) {
    body_.entries.push_back(label);
    return Count(body_.entries) - 1;
  }

  void Move(Operand target, Operand value) { Append(Op::Move, target.type, {value}).result = target.Register(); }

  // As Move, for a value that nothing else will read: if it was computed just now, it is computed into the target.
  void Assign(Operand target, Operand temporary) {
    if (temporary.isRegister && temporary.Register() == newest_ && body_.code.back().result == newest_) {
      body_.code.back().result = target.Register();
      newest_ = kNoRegister;
    } else {
      Move(target, temporary);
    }
  }

  // The value as it is now, whatever is later written to its register.
  Operand Copy(Operand value) { return value.isRegister ? Produce(Append(Op::Move, value.type, {value})) : value; }

  SCRIPTENGINE_NOINLINE Operand Binary(Operator operation, Operand left, Operand right) {
    const Scalar type = Promoted(left.type);
    if (left.IsConstant() && right.IsConstant() && !DividesByZero(operation, type, right.bits)) {
      return Constant(type, Evaluate(operation, type, left.bits, right.bits));
    }
    const bool commutes = !IsFloat(type) && (operation == Operator::Add || operation == Operator::Multiply ||
                                             (operation >= Operator::And && operation <= Operator::Xor));
    if (commutes && left.IsConstant()) std::swap(left, right);
    Instruction& instruction = Append(Op::Binary, type, {left, right});
    instruction.operation = operation;
    return Produce(instruction);
  }

  Operand Negate(Operand value) {
    const Scalar type = Promoted(value.type);
    if (value.IsConstant()) return Constant(type, detail::Negate(type, value.bits));
    return Produce(Append(Op::Negate, type, {value}));
  }

  Operand Math(MathFunction function, Operand left, Operand right) {
    if (left.IsConstant() && right.IsConstant()) {
      return Constant(left.type, Evaluate(function, left.type, left.bits, right.bits));
    }
    Instruction& instruction = Append(Op::Math, left.type, {left, right});
    instruction.function = function;
    return Produce(instruction);
  }
  Operand Math(MathFunction function, Operand value) { return Math(function, value, value); }

  // The first operand of a Compare or Branch is never a constant.
  SCRIPTENGINE_NOINLINE Operand Compare(Condition condition, Operand left, Operand right) {
    if (left.IsConstant() && right.IsConstant()) {
      return Constant<std::int32_t>(Evaluate(condition, left.type, left.bits, right.bits));
    }
    if (left.IsConstant()) return Compare(Mirrored(condition), Retyped(right, left.type), left);
    Instruction& instruction = Append(Op::Compare, Scalar::I32, {left, right});
    instruction.condition = condition;
    return Produce(instruction);
  }

  SCRIPTENGINE_NOINLINE Operand Convert(Scalar to, Operand value) {
    if (value.type == to) return value;
    if (value.IsConstant()) return Constant(to, detail::Convert(to, value.type, value.bits));
    if (to == Scalar::Bool) return Retyped(Compare(Condition::NotEqual, value, Constant(value.type, 0)), to);
    const bool sameBits =
        !IsFloat(to) && !IsFloat(value.type) && SizeOf(to) >= 4 && SizeOf(to) == SizeOf(Promoted(value.type));
    return sameBits ? Retyped(value, to) : Produce(Append(Op::Convert, to, {value}));
  }

  SCRIPTENGINE_NOINLINE Operand Load(Scalar type, Address address) {
    FoldIndex(type, address);
    Instruction& instruction =
        address.index ? Append(Op::Load, type, {address.base, address.index}) : Append(Op::Load, type, {address.base});
    return Produce(Aimed(instruction, address));
  }

  SCRIPTENGINE_NOINLINE void Store(Address address, Operand value) {
    FoldIndex(value.type, address);
    const Operand operands[] = {value, address.base, address.index};
    Aimed(Append(Op::Store, value.type, operands, address.index ? 3 : 2), address);
  }

  // `holder` is the record or array that the address lies in.
  void StoreReference(Operand holder, Address address, Operand value) {
    FoldIndex(value.type, address);
    const Operand operands[] = {holder, value, address.base, address.index};
    Aimed(Append(Op::StoreReference, value.type, operands, address.index ? 4 : 3), address);
    body_.storesReferences = true;
  }

  // An Address scales its index by the size of the value. This gives one for elements that lie `stride` bytes apart.
  Address Element(Operand base, Operand index, std::uint32_t stride, std::int32_t offset = 0) {
    const Operand wide = Convert(kPointerScalar, Convert(Scalar::U32, index));
    const Operand element =
        Binary(Operator::Add, base, Binary(Operator::Multiply, wide, Constant(kPointerScalar, stride)));
    const RegisterId reference = base.isRegister ? body_.BaseOf(base.Register()) : kNoRegister;
    return {reference == kNoRegister ? element : DerivedFrom(element, {reference, kPointerScalar, true}), offset};
  }

  void CheckIndex(Operand index, Operand size) {
    if (index.IsConstant() && size.IsConstant() && FromSlot<std::uint32_t>(index.bits) < size.bits) return;
    Append(Op::CheckIndex, Scalar::I32, {index, size});
  }
  void CheckIndex(Operand index, std::int32_t size) { CheckIndex(index, Constant(size)); }

  // These three stand round the code of a routine that has been inlined, in place of its Call.
  void Poll() { Append(Op::Poll, Scalar::Void, {}); }
  void EnterCall() { Append(Op::EnterCall, Scalar::Void, {}); }
  void LeaveCall() { Append(Op::LeaveCall, Scalar::Void, {}); }

  // For a pass that writes a body afresh: appends one of its old instructions. What follows has the same position.
  void Repeat(const Instruction& instruction) {
    body_.code.push_back(instruction);
    Beside(instruction);
  }
  // The same without the instruction itself.
  void Beside(const Instruction& instruction) {
    position_ = instruction.position;
    seldom_ = instruction.seldom;
    newest_ = kNoRegister;
  }

  // A jump or branch to a label that is already bound polls.
  SCRIPTENGINE_NOINLINE void Jump(LabelId label) { Target(Append(Op::Jump, Scalar::Void, {}), label); }

  // For a jump that has been paid for in another way.
  void JumpWithoutPoll(LabelId label) { Append(Op::Jump, Scalar::Void, {}).label = label; }

  SCRIPTENGINE_NOINLINE void Branch(Condition condition, Operand left, Operand right, LabelId label) {
    if (left.IsConstant() && right.IsConstant()) {
      if (Evaluate(condition, left.type, left.bits, right.bits)) Jump(label);
    } else if (left.IsConstant()) {
      Branch(Mirrored(condition), Retyped(right, left.type), left, label);
    } else {
      Instruction& instruction = Append(Op::Branch, left.type, {left, right});
      instruction.condition = condition;
      Target(instruction, label);
    }
  }

  void Switch(Operand entry) { Append(Op::Switch, entry.type, {entry}); }

  // Gives the result's slot, or nothing for a function without one. Whoever compiles the call keeps the callee alive.
  SCRIPTENGINE_NOINLINE Operand CallHost(const Callee& callee, const Operand* arguments, std::size_t count) {
    Instruction& instruction = Append(Op::CallHost, callee.signature->result->scalar, arguments, count);
    instruction.callee = &callee;
    return Produce(instruction);
  }
  Operand CallHost(const Callee& callee, std::initializer_list<Operand> arguments) {
    return CallHost(callee, arguments.begin(), arguments.size());
  }

  Operand Call(Routine& routine, Scalar result, const Operand* arguments, std::size_t count) {
    Instruction& instruction = Append(Op::Call, result, arguments, count);
    instruction.routine = &routine;
    return Produce(instruction);
  }

  // The last of the operands is a register with the address of the routine.
  Operand CallIndirectly(Scalar result, const Operand* operands, std::size_t count) {
    Instruction& instruction = Append(Op::Call, result, operands, count);
    instruction.routine = nullptr;
    return Produce(instruction);
  }

  SCRIPTENGINE_NOINLINE void Return(Operand value = {}) { Append(Op::Return, value.type, &value, value ? 1 : 0); }

 private:
  static Operand Retyped(Operand value, Scalar type) { return {value.bits, type, value.isRegister}; }

  static void FoldIndex(Scalar type, Address& address) {
    if (!address.index.IsConstant()) return;
    const Slot offset = static_cast<Slot>(address.offset) + address.index.bits * SizeOf(type);
    address = {address.base, static_cast<std::int32_t>(offset), {}, address.alias};
  }

  static Instruction& Aimed(Instruction& access, const Address& address) {
    access.offset = address.offset;
    access.alias = address.alias;
    return access;
  }

  void Target(Instruction& instruction, LabelId label) const {
    instruction.label = label;
    instruction.polls = bound_[label] != 0;
  }

  Instruction& Append(Op op, Scalar type, const Operand* operands, std::size_t count) {
    Instruction& instruction = body_.code.emplace_back();
    instruction.op = op;
    instruction.type = type;
    instruction.position = position_;
    instruction.seldom = seldom_;
    instruction.result = kNoRegister;
    instruction.firstOperand = Count(body_.operands);
    instruction.operandCount = static_cast<std::uint32_t>(count);
    for (std::size_t index = 0; index < count; ++index) body_.operands.push_back(operands[index]);
    return instruction;
  }
  SCRIPTENGINE_NOINLINE Instruction& Append(Op op, Scalar type, std::initializer_list<Operand> operands) {
    return Append(op, type, operands.begin(), operands.size());
  }

  Operand Produce(Instruction& instruction) {
    if (instruction.type == Scalar::Void) return {};
    const Operand result = NewRegister(instruction.type);
    newest_ = instruction.result = result.Register();
    return result;
  }

  Body& body_;
  Vector<std::uint8_t> bound_;
  Position position_ = kNowhere;
  RegisterId newest_ = kNoRegister;
  bool seldom_ = false;
};

}  // namespace scriptengine::detail
