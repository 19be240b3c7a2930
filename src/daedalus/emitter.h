// What the parts that turn one body into IR share. The collector cannot see registers, so a string or reference that
// must outlive a call is also stored in a root slot. A caller holds the arguments that it passes.
#pragma once

#include <algorithm>
#include <cstdint>

#include "daedalus/gauge.h"
#include "daedalus/helpers.h"
#include "ir/builder.h"

namespace scriptengine::detail::daedalus {

class Emitter : public Builder {
 public:
  Emitter(Unit& owner, Body& body)
      : Builder(body),
        unit(owner),
        state(owner.state),
        runtime(owner.runtime),
        registers(owner.state.GetMemory()),
        values(*this, owner.runtime),
        gauge_(owner.runtime) {}
  virtual ~Emitter() = default;

  // The value of an expression, converted to the type that its use wants.
  virtual Operand Evaluate(const Node& node) = 0;

  template <auto kFunction, Failing kFailing = Failing::Possible, class... Operands>
  SCRIPTENGINE_NOINLINE Operand Help(Operands... operands) {
    return CallHost(Helper<kFunction, kFailing>(), {operands...});
  }

  // True, with the failure pending, once the code cannot be finished.
  bool MustStop() {
    if (SCRIPTENGINE_UNLIKELY(!runtime.state.failed && gauge_.IsSpent())) runtime.Fail(gauge_.Refusal());
    return runtime.state.failed;
  }

  Operand Zero(DataType type) const { return Constant(ScalarFor(type), state.Zero(type)); }

  // A string that lives as long as the code.
  String& Literal(std::string_view text) {
    String* string = runtime.NewText(text);
    unit.literals.push_back(string);
    return string ? *string : *state.empty;
  }

  // A number that crosses to or from the host. If it may not fit, the pieces are joined to name the place.
  template <class... Pieces>
  Operand Fitted(Scalar to, Operand value, const Pieces&... pieces) {
    return values.ConvertChecked(to, value, [&] { return Literal(Join(pieces...)).Chars(); });
  }

  // One of a Record's own members.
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

  // Keeps the node's value alive until `roots` is set back.
  void Hold(const Node& node, Operand value) {
    const bool rooted = node.form == Form::Access && !node.first && RegisterOf(*node.symbol);
    if (IsCollected(node.wanted) && value.isRegister && !rooted) StoreRoot(NewRoot(), value);
  }

  Unit& unit;
  State& state;
  Runtime& runtime;
  Vector<Operand> registers;  // Of each local.
  ValueCode values;
  std::uint32_t roots = 0;  // Slots in use here.
  std::uint32_t mostRoots = 0;

 private:
  Gauge gauge_;
};

}  // namespace scriptengine::detail::daedalus
