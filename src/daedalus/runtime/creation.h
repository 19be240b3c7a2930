// Begins and ends the creation of an object from a prototype or an instance. In between, the host or compiled code runs
// the bodies, and meanwhile `this` and the global `self` point to the object. A failure is left pending.
#pragma once

#include <algorithm>

#include "daedalus/runtime/host_values.h"

namespace scriptengine::detail::daedalus {

// The bodies that make an object from a prototype or an instance, in the order in which they run. A mod's comes right
// after the one that it overrides.
inline Vector<Symbol*> BodiesOf(const Unit& unit, Symbol& origin) {
  Vector<Symbol*> bodies(unit.state.GetMemory());
  for (Symbol* link = &unit.symbols.Newest(origin); link->kind != Kind::Class;) {
    if (link->HasBody()) bodies.push_back(link);
    link = link->isOverride ? link->parent : &unit.symbols.Newest(*link->parent);
  }
  std::reverse(bodies.begin(), bodies.end());
  return bodies;
}

inline void SetPointer(Heap& heap, const Redirection& redirection, Slot pointer) {
  if (redirection.variable) StoreScalar(kPointerScalar, redirection.variable, pointer);
  if (redirection.cell) heap.collector.NoteStore(redirection.cell, FromSlot<Object*>(pointer));
}

inline Redirection Redirect(Heap& heap, Array* cell, void* variable, void* target) {
  const Redirection redirection = {cell, variable, LoadScalar(kPointerScalar, variable)};
  SetPointer(heap, redirection, ToSlot(target));
  return redirection;
}

inline Redirection Redirect(Heap& heap, const Symbol& variable, Object* record) {
  return Redirect(heap, &CellOf(variable), AddressInCell(variable), record);
}

// The global `self` may be the program's or the host's. It is left alone if the object does not fit its type.
inline Redirection RedirectSelf(Unit& unit, const Symbol& origin, Record& record) {
  const Symbol* self = unit.symbols.ExactGlobal("self");
  if (!self) self = unit.symbols.importedSelf;
  const bool fits = self && self->HoldsValue() && self->type == TypeId::Reference && !self->IsFixed() &&
                    (!self->type.Class() || DerivesFrom(origin.type.Class(), self->type.Class()));
  if (fits && !self->external) return Redirect(unit.runtime.heap, *self, &record);
  const Type* pointer = fits && IsWritable(*self) ? VariableOf(*self).layout.type : nullptr;
  if (!pointer || !Unwraps(unit.state, *ShapeIn(record), *pointer->element)) return {};
  return Redirect(unit.runtime.heap, nullptr, VariableOf(*self).bytes, Unwrap(unit.state, &record, *pointer));
}

inline Creation PopCreation(State& state) {
  const Creation creation = state.creations.back();
  state.creations.pop_back();
  SetPointer(state.runtime.heap, creation.self, creation.self.before);
  SetPointer(state.runtime.heap, creation.current, creation.current.before);
  return creation;
}

// If a body fails, the instance's name refers to what it did before.
inline void AbandonCreation(Runtime& runtime, void* state) {
  const Creation creation = PopCreation(*static_cast<State*>(state));
  SetPointer(runtime.heap, creation.name, creation.name.before);
}

// With `bindsName`, the origin is an instance whose name refers to the object from now on.
inline void BeginCreation(Unit& unit, const Symbol& origin, Record& record, bool bindsName) {
  State& state = unit.state;
  Heap& heap = unit.runtime.heap;
  // A throw must not leave the one list longer than the other.
  Vector<Cleanup>& cleanups = unit.runtime.cleanups;
  if (cleanups.size() == cleanups.capacity()) cleanups.reserve(2 * cleanups.size() + 1);
  Creation& creation = state.creations.emplace_back();
  cleanups.push_back({&AbandonCreation, &state});
  if (origin.kind == Kind::Instance) record.SetNumber(origin.number);
  if (bindsName) creation.name = Redirect(heap, origin, &record);
  creation.current = Redirect(heap, *unit.symbols.thisSymbol, &record);
  creation.self = RedirectSelf(unit, origin, record);
}

inline void EndCreation(State& state) {
  PopCreation(state);
  state.runtime.cleanups.pop_back();
}

// For compiled code.

inline Object* NewObject(State& state, ClassShape& shape) {
  if (!SCRIPTENGINE_UNLIKELY(shape.host)) {
    Object* object = NewInstance<Record>(state, shape);
    state.runtime.fresh = {};  // Otherwise the newest object would keep all that it leads to alive after the run.
    return object;
  }
  state.runtime.Fail(Join("a script cannot make an object of ", Quote(shape.name->View()),
                          ", since the host has bound that class to ", TypeText(*shape.host)));
  return nullptr;
}

template <bool kBindsName>
Object* BeginNewObject(Unit& unit, const Symbol& origin) {
  Object* object = NewObject(unit.state, ShapeOf(*origin.type.Class()));
  if (object) BeginCreation(unit, origin, Record::Of(object), kBindsName);
  return object;
}

}  // namespace scriptengine::detail::daedalus
