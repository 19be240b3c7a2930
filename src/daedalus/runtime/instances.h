// Creates an instance for the host: makes its record, and runs the bodies of its prototypes and its own. A failure is
// left pending.
#pragma once

#include <optional>

#include "daedalus/runtime/creation.h"
#include "daedalus/runtime/invocation.h"

namespace scriptengine::detail::daedalus {

inline void RunBodies(Invocation& run, Unit& unit, Symbol& instance, Record& record) {
  // What a throw interrupts must be undone while the run still lasts.
  unit.runtime.Guarding([&] {
    const Vector<Symbol*> bodies = BodiesOf(unit, instance);
    BeginCreation(unit, instance, record, true);
    for (Symbol* body : bodies) {
      if (run) run.Execute(unit.CodeOf(*body), nullptr);
    }
    if (run) EndCreation(unit.state);
  });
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
  run.Hold(TypeId::Reference, ToSlot<Object*>(record));
  if (data) ResetFields(state, *record);
  record->writable = &shape;
  if (run) RunBodies(run, unit, instance, *record);
  unit.runtime.fresh = Value::Of(Tag::Userdata, record);
  if (run) return record;
  if (isNew && record->IsHosted()) ForgetInstance(*hosted);
  return nullptr;
}

// Makes the object that the instance names what creating it would, so that whoever refers to it sees the change.
inline void RefreshInstance(Unit& unit, Symbol& instance) {
  Record& record = Record::Of(FromSlot<Object*>(ValueOf(instance)));
  const char* problem = !record.layout                                          ? "it names no object"
                        : !ShapeIn(record)->Is(ShapeOf(*instance.type.Class())) ? "its object is of another class"
                        : !record.writable                                      ? "the host gave its object as const"
                                                                                : nullptr;
  if (problem)
    return unit.runtime.Fail(Join("cannot refresh ", Quote(instance.Name()), ": ", problem), ErrorKind::Usage);
  Invocation run(unit);
  if (!run) return;
  run.Hold(TypeId::Reference, ToSlot<Object*>(&record));
  ResetFields(unit.state, record);
  if (run) RunBodies(run, unit, instance, record);
}

}  // namespace scriptengine::detail::daedalus
