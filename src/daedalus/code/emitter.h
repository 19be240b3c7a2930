// What the parts that turn one body into IR share. They declare each register that holds a string or a reference, and
// ir/reference_lowering.h does the rest for the collector.
#pragma once

#include <cstdint>
#include <type_traits>
#include <utility>

#include "daedalus/check/body_summary.h"
#include "daedalus/code/aliases.h"
#include "daedalus/code/struct_code.h"
#include "daedalus/syntax/resource_watch.h"
#include "ir/builder.h"

namespace scriptengine::detail::daedalus {

// Calls and locations hold expressions, and expressions hold them. This lets the first two reach the code for the
// third.
class ExpressionEmitter {
 public:
  // The value of an expression, converted to the type that its use wants.
  virtual Operand Evaluate(const Node& node) = 0;

 protected:
  ~ExpressionEmitter() = default;
};

// A comparison that a branch will make.
struct Test {
  Condition condition = Condition::NotEqual;
  Operand left;
  Operand right;
};

// Calls `visit` with a zero of the C++ type that helpers take such a value as.
template <class Visit>
auto WithRegisterType(DataType type, const Visit& visit) {
  if (IsCollected(type)) return visit(static_cast<Object*>(nullptr));
  if (type == TypeId::Pointer) return visit(std::uintptr_t{});
  if (IsInteger(type)) return type == TypeId::Long ? visit(std::int64_t{}) : visit(std::int32_t{});
  return type == TypeId::Float ? visit(float{}) : visit(double{});
}

// An IR builder that also knows the module's objects and the body's registers.
class Emitter : public Builder {
 public:
  Emitter(Unit& owner, Body& body)
      : Builder(body),
        unit(owner),
        state(owner.state),
        runtime(owner.runtime),
        registers(owner.state.GetMemory()),
        frameOffsets(owner.state.GetMemory()),
        values(*this, owner.runtime),
        structs(*this, owner.state),
        resources_(owner.runtime) {}

  // Calls a C++ function of runtime/.
  template <auto kFunction, Collecting kCollecting = Collecting::Possible, Failing kFailing = Failing::Possible,
            class... Operands>
  SCRIPTENGINE_NOINLINE Operand CallHelper(Operands... operands) {
    return CallHost(Helper<kFunction, kFailing, kCollecting>(), {operands...});
  }

  // True, with the failure pending, once the code cannot be finished.
  bool MustStop() {
    if (SCRIPTENGINE_UNLIKELY(!runtime.state.failed && resources_.IsExhausted())) runtime.Fail(resources_.Refusal());
    return runtime.state.failed;
  }

  // These three are the hooks of the debugger, the profiler and coverage. A statement that waits is written in parts,
  // which have the same position.
  void MarkStatement(Position position) {
    if (runtime.monitor && std::exchange(lastMarked_, position) != position) MarkNextRound(position);
  }
  void MarkNextRound(Position loop) {
    if (runtime.monitor) CallVirtual(&Monitor::MarkStatement, *runtime.monitor, *this, loop);
  }
  void FinishFunction(const BodySummary& summary) {
    if (runtime.monitor) CallVirtual(&Monitor::FinishFunction, *runtime.monitor, *this, summary);
  }

  Operand Zero(DataType type) const { return Constant(ScalarFor(type), state.Zero(type)); }

  // A string that lives as long as the code.
  String& Literal(std::string_view text) {
    String* string = runtime.NewText(text);
    unit.literals.push_back(string);
    return string ? *string : *state.empty;
  }

  // Converts a number that crosses to or from the host. If it may not fit, the pieces are joined to name the place.
  template <class... Pieces>
  Operand ConvertChecked(Scalar to, Operand value, const Pieces&... pieces) {
    return values.ConvertChecked(to, value, [&] { return Literal(Join(pieces...)).Chars(); });
  }

  // A number as a register of that type holds it. Any but 0 is a true bool.
  Operand ConvertTo(DataType type, Operand value) {
    return Convert(ScalarFor(type), Convert(HostScalarFor(type), value));
  }

  // Goes to the label if the test's outcome is `truth`.
  SCRIPTENGINE_NOINLINE void BranchOn(const Test& test, bool truth, LabelId label) {
    if (truth || !IsFloat(test.left.type) || test.condition <= Condition::NotEqual) {
      return Branch(truth ? test.condition : Negated(test.condition), test.left, test.right, label);
    }
    // An ordering of floats has no opposite, since a NaN fails both `<` and `>=`.
    const LabelId holds = NewLabel();
    Branch(test.condition, test.left, test.right, holds);
    Jump(label);
    Bind(holds);
  }

  Operand NewVariable(DataType type) { return Typed(type, NewRegister(ScalarFor(type))); }
  // A register that starts with a value which nothing else will read.
  Operand NewVariable(DataType type, Operand value) {
    const Operand variable = NewVariable(type);
    Assign(variable, value);
    return variable;
  }

  // Gives the value, and declares it as a reference if its type is one of the collector's.
  Operand Typed(DataType type, Operand value) { return IsCollected(type) ? AsReference(value) : value; }

  // Loads one of a record's own C++ members.
  template <class T, class Part>
  Operand LoadPart(Operand reference, T Part::*part) {
    return Load(ScalarOf<T>(), AddressOfPart(reference, part));
  }
  template <class T, class Part>
  Address AddressOfPart(Operand reference, T Part::*part) const {
    return InHeader(reference, ToSlot(&(state.null->*part)) - ToSlot<Object*>(state.null));
  }

  // The same for a List, a Map or a FunctionValue.
  template <class T, class Header>
  static Address AddressIn(Operand object, T Header::*part) {
    const Header sample;
    return InHeader(object, ToSlot(&(sample.*part)) - ToSlot(&sample));
  }
  template <class T, class Header>
  Operand LoadFrom(Operand object, T Header::*part) {
    const Operand value = Load(ScalarOf<T>(), AddressIn(object, part));
    return std::is_same_v<T, Object*> ? AsReference(value) : value;
  }

  // The address of a record's fields, or of its host's struct.
  Operand LoadBase(Operand reference, bool isBound) {
    return DerivedFrom(isBound ? LoadPart(reference, &HostedRecord::host) : LoadPart(reference, &Record::fields),
                       reference);
  }

  // The record's class. For `writes`, null if it may not be written to.
  Operand LoadShape(Operand reference, bool writes) {
    return writes ? LoadPart(reference, &Record::writable) : LoadPart(reference, &Object::layout);
  }

  // `holder` is the cell or record that the address lies in.
  void StoreTyped(DataType type, Operand holder, Address address, Operand value) {
    if (IsCollected(type)) return StoreReference(holder, address, value);
    Store(address, value);
  }

  Operand LengthOf(Operand string) {
    return Load(ScalarOf<std::size_t>(), InHeader(string, ToSlot(&state.empty->length) - ToSlot(state.empty)));
  }

  // Empty unless the symbol is a local that lives in one.
  Operand RegisterOf(const Symbol& symbol) const { return symbol.isLocal ? registers[symbol.index] : Operand(); }

  // In a task, a local that outlasts a wait lies in the frame instead.
  bool IsInFrame(const Symbol& symbol) const { return frame && symbol.isLocal && frameOffsets[symbol.index] != 0; }

  Unit& unit;
  State& state;
  Runtime& runtime;
  Vector<Operand> registers;          // Of each local.
  Operand frame;                      // Only in a task.
  Vector<std::int32_t> frameOffsets;  // Of each local.
  ValueCode values;
  StructCode structs;

 private:
  static Address InHeader(Operand object, Slot distance) {
    const auto offset = static_cast<std::int32_t>(distance);
    return {object, offset, {}, AliasOfHeader(offset)};
  }

  ResourceWatch resources_;
  Position lastMarked_ = kNowhere;
};

}  // namespace scriptengine::detail::daedalus
