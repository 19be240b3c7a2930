// Creates an instance: makes its record, and runs the bodies of its prototypes and its own. A failure is left pending.
#pragma once

#include <optional>

#include "daedalus/runtime/host_values.h"
#include "daedalus/runtime/invocation.h"

namespace scriptengine::detail::daedalus {

// Changes a pointer variable until the end of a C++ scope. The variable may be null, and then nothing happens.
class ScopedPointer {
 public:
  // `cell` is the one that the variable lies in, or null if the variable is the host's.
  ScopedPointer(Heap& heap, Array* cell, void* variable, void* target) : heap_(heap), cell_(cell), variable_(variable) {
    if (!variable) return;
    before_ = LoadScalar(kPointerScalar, variable);
    Set(ToSlot(target));
  }
  ScopedPointer(const ScopedPointer&) = delete;
  ScopedPointer& operator=(const ScopedPointer&) = delete;
  ~ScopedPointer() {
    if (variable_) Set(before_);
  }

 private:
  void Set(Slot pointer) {
    StoreScalar(kPointerScalar, variable_, pointer);
    if (cell_) heap_.collector.NoteStore(cell_, FromSlot<Object*>(pointer));
  }

  Heap& heap_;
  Array* cell_;
  void* variable_;
  Slot before_ = 0;
};

inline ScopedPointer PointAt(Invocation& run, Heap& heap, const Symbol& variable, Object* record) {
  run.Hold(TypeId::Reference, ValueOf(variable));
  return {heap, &CellOf(variable), AddressInCell(variable), record};
}

// The global `self` may be the program's or the host's. It is left alone if the instance does not fit its type.
inline ScopedPointer PointSelfAt(Invocation& run, Unit& unit, const Symbol& instance, Record& record) {
  const Symbol* self = unit.symbols.Global("self");
  if (!self) self = unit.symbols.importedSelf;
  const bool fits = self && self->HoldsValue() && self->type == TypeId::Reference &&
                    (!self->type.Class() || DerivesFrom(instance.type.Class(), self->type.Class()));
  if (fits && !self->external) return PointAt(run, unit.runtime.heap, *self, &record);
  const Type* pointer = fits && IsWritable(*self) ? VariableOf(*self).layout.type : nullptr;
  if (!pointer || !Unwraps(unit.state, *ShapeIn(record), *pointer->element))
    return {unit.runtime.heap, nullptr, nullptr, nullptr};
  return {unit.runtime.heap, nullptr, VariableOf(*self).bytes, Unwrap(unit.state, &record, *pointer)};
}

// The outermost prototype's body runs first.
inline void RunBodies(Invocation& run, Unit& unit, Symbol& instance, Record& record) {
  Vector<Symbol*> bodies(unit.state.GetMemory());
  for (Symbol* link = &instance; link->kind != Kind::Class; link = link->parent) {
    if (link->HasBody()) bodies.push_back(link);
  }
  const ScopedPointer current = PointAt(run, unit.runtime.heap, *unit.symbols.thisSymbol, &record);
  const ScopedPointer self = PointSelfAt(run, unit, instance, record);
  for (; run && !bodies.empty(); bodies.pop_back()) run.Execute(unit.CodeOf(*bodies.back()), nullptr);
}

// `whole` is the host's object if the class is bound, and otherwise empty. A struct that already has an instance of
// this class keeps it. Null if it fails, and then the symbol refers to what it did before. The record is safe from the
// collector until the next object is made.
inline Record* CreateInstance(Unit& unit, Symbol& instance, const std::optional<HostObject>& whole) {
  State& state = unit.state;
  Invocation run(unit);
  if (!run) return nullptr;
  ClassShape& shape = ShapeOf(*instance.type.Class());
  void* const data = whole ? unit.runtime.types.Upcast(*whole->type, *shape.host, whole->Pointer()) : nullptr;
  HostEntry* hosted = data ? FindHosted(state, {data, *shape.host}) : nullptr;
  const bool isNew = !hosted || hosted->layout != &shape;
  if (!isNew) {
    NoteWhole(state, *hosted, *whole);
  } else if (data) {
    hosted = NewHosted(state, shape, data, *whole);
  }
  Record* record = data ? hosted : NewInstance<Record>(state, shape);
  if (!record) return nullptr;
  if (data) ClearFields(state, *record);
  record->writable = &shape;
  record->SetNumber(instance.number);
  const Slot before = ValueOf(instance);
  run.Hold(TypeId::Reference, before);
  run.Hold(TypeId::Reference, ToSlot<Object*>(record));
  WriteCell(unit.runtime.heap, instance, 0, ToSlot<Object*>(record));
  RunBodies(run, unit, instance, *record);
  unit.runtime.fresh = Value::Of(Tag::Userdata, record);
  if (run) return record;
  WriteCell(unit.runtime.heap, instance, 0, before);
  if (isNew && record->IsHosted()) ForgetInstance(state, *hosted);
  return nullptr;
}

}  // namespace scriptengine::detail::daedalus
