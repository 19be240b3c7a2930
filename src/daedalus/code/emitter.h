// What the parts that turn one body into IR share.
//
// The collector cannot see registers. So a string or reference that must outlive a call is also stored in a root slot,
// which the collector does see. A caller keeps alive the arguments that it passes.
#pragma once

#include <algorithm>
#include <cstdint>

#include "daedalus/check/body_summary.h"
#include "daedalus/runtime/helpers.h"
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

// An IR builder that also knows the module's objects and the body's registers.
class Emitter : public Builder {
 public:
  Emitter(Unit& owner, Body& body)
      : Builder(body),
        unit(owner),
        state(owner.state),
        runtime(owner.runtime),
        registers(owner.state.GetMemory()),
        values(*this, owner.runtime),
        resources_(owner.runtime) {}

  // Calls a C++ function of runtime/helpers.h.
  template <auto kFunction, Failing kFailing = Failing::Possible, class... Operands>
  SCRIPTENGINE_NOINLINE Operand CallHelper(Operands... operands) {
    return CallHost(Helper<kFunction, kFailing>(), {operands...});
  }

  // True, with the failure pending, once the code cannot be finished.
  bool MustStop() {
    if (SCRIPTENGINE_UNLIKELY(!runtime.state.failed && resources_.IsExhausted())) runtime.Fail(resources_.Refusal());
    return runtime.state.failed;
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

  // Loads one of a Record's own C++ members.
  template <class T>
  Operand LoadPart(Operand reference, T Record::*part) {
    const auto offset = ToSlot(&(state.null->*part)) - ToSlot<Object*>(state.null);
    return Load(ScalarOf<T>(), {reference, static_cast<std::int32_t>(offset)});
  }

  Operand LengthOf(Operand string) {
    const auto offset = ToSlot(&state.empty->length) - ToSlot(state.empty);
    return Load(ScalarOf<std::size_t>(), {string, static_cast<std::int32_t>(offset)});
  }

  // Empty unless the symbol is a local that lives in one.
  Operand RegisterOf(const Symbol& symbol) const { return symbol.isLocal ? registers[symbol.index] : Operand(); }

  std::uint32_t NewRoot() {
    mostRoots = std::max(mostRoots, roots + 1);
    return roots++;
  }

  void StoreRoot(std::uint32_t slot, Operand value) {
    const Operand top = Load(kPointerScalar, {Constant(&state.roots.top)});
    Store({top, -static_cast<std::int32_t>((slot + 1) * sizeof(void*))}, value);
  }

  // Keeps the node's value alive until `roots` is set back. A local in a register has a slot already.
  void Hold(const Node& node, Operand value) {
    const bool isRooted = IsVariableAccess(node) && RegisterOf(*node.symbol);
    if (IsCollected(node.wanted) && value.isRegister && !isRooted) StoreRoot(NewRoot(), value);
  }

  Unit& unit;
  State& state;
  Runtime& runtime;
  Vector<Operand> registers;  // Of each local.
  ValueCode values;
  std::uint32_t roots = 0;  // The slots that are in use at this point of the code.
  std::uint32_t mostRoots = 0;

 private:
  ResourceWatch resources_;
};

}  // namespace scriptengine::detail::daedalus
