// Creates an instance: makes its record, and runs the bodies of its prototypes and its own. A failure is left pending.
#pragma once

#include <optional>

#include "daedalus/runtime/host_values.h"
#include "daedalus/runtime/invocation.h"

namespace scriptengine::detail::daedalus {

// Changes a pointer variable until the end of a C++ scope. The variable may be null, and then nothing happens.
class ScopedPointer {
 public:
  ScopedPointer(void* variable, void* target) : variable_(variable) {
    if (!variable) return;
    before_ = LoadScalar(kPointerScalar, variable);
    StoreScalar(kPointerScalar, variable, ToSlot(target));
  }
  ScopedPointer(const ScopedPointer&) = delete;
  ScopedPointer& operator=(const ScopedPointer&) = delete;
  ~ScopedPointer() {
    if (variable_) StoreScalar(kPointerScalar, variable_, before_);
  }

 private:
  void* variable_;
  Slot before_ = 0;
};

inline ScopedPointer PointAt(Invocation& run, const Symbol& variable, Object* record) {
  run.Hold(TypeId::Reference, ValueOf(variable));
  return {&CellOf(variable).Referent(), record};
}

// The global `self` may be the program's or the host's. It is left alone if the instance does not fit its type.
inline ScopedPointer PointSelfAt(Invocation& run, Unit& unit, const Symbol& instance, Record& record) {
  const Symbol* self = unit.symbols.Global("self");
  if (!self) self = unit.symbols.importedSelf;
  const bool fits = self && self->HoldsValue() && self->type == TypeId::Reference &&
                    (!self->type.Class() || DerivesFrom(instance.type.Class(), self->type.Class()));
  if (fits && !self->external) return PointAt(run, *self, &record);
  const Type* pointer = fits && IsWritable(*self) ? VariableOf(*self).layout.type : nullptr;
  if (!pointer || !Unwraps(unit.state, *record.shape, *pointer->element)) return {nullptr, nullptr};
  return {VariableOf(*self).bytes, Unwrap(unit.state, &record, *pointer)};
}

// The outermost prototype's body runs first.
inline void RunBodies(Invocation& run, Unit& unit, Symbol& instance, Record& record) {
  Vector<Symbol*> bodies(unit.state.GetMemory());
  for (Symbol* link = &instance; link->kind != Kind::Class; link = link->parent) {
    if (link->HasBody()) bodies.push_back(link);
  }
  const ScopedPointer current = PointAt(run, *unit.symbols.thisSymbol, &record);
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
  Record* record = data ? FindHosted(state, {data, *shape.host}) : nullptr;
  const bool isNew = !record || record->shape != &shape;
  if (isNew) {
    record = data ? NewHosted(state, shape, data, *whole) : NewRecord(state, shape, nullptr);
  } else {
    NoteWhole(state, *record, *whole);
  }
  if (!record) return nullptr;
  if (data) ClearFields(state, *record);
  record->writable = &shape;
  record->number = instance.number;
  Object* const before = std::exchange(CellOf(instance).Referent(), record);
  run.Hold(TypeId::Reference, ToSlot(before));
  run.Hold(TypeId::Reference, ToSlot<Object*>(record));
  RunBodies(run, unit, instance, *record);
  unit.runtime.fresh = Value::Of(Tag::Userdata, record);
  if (run) return record;
  CellOf(instance).Referent() = before;
  if (data && isNew) ForgetEach(state, *whole, [&](const Hosted& item) { return item.record == record; });
  return nullptr;
}

}  // namespace scriptengine::detail::daedalus
