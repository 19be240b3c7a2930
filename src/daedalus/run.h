// Enters a module's code from outside it: to call a function, or to create an instance. Failures are left pending.
#pragma once

#include <cstddef>
#include <optional>

#include "binding/run_scope.h"
#include "daedalus/host_values.h"

namespace scriptengine::detail::daedalus {

// One entry. It keeps its compile alive, and at its end undoes what failed code could not.
class Run {
 public:
  SCRIPTENGINE_ALWAYS_INLINE explicit Run(Unit& unit)
      : unit_(unit),
        link_(&unit, nullptr, unit.context),
        scope_(unit.runtime, link_),
        roots_(unit.state.roots.Depth()) {}
  Run(const Run&) = delete;
  Run& operator=(const Run&) = delete;
  SCRIPTENGINE_ALWAYS_INLINE ~Run() { unit_.state.roots.SetDepth(roots_); }

  // False once it has failed.
  explicit operator bool() const { return static_cast<bool>(scope_); }

  // Keeps a string or reference alive until the end.
  void Hold(DataType type, Slot value) {
    if (IsCollected(type)) unit_.state.roots.Push(FromSlot<Object*>(value));
  }

  SCRIPTENGINE_ALWAYS_INLINE Slot Execute(Code& code, const Slot* arguments) {
    const Slot result = unit_.executor.Run(code, arguments);
    if (SCRIPTENGINE_UNLIKELY(!scope_ || unit_.hasWarnings)) Conclude(*code.symbol, result);
    return result;
  }

  static bool InProgress(const State& state) {
    const RunLink* scope = state.runtime.scope;
    while (scope && scope->context != &state) scope = scope->outer;
    return scope != nullptr;
  }

 private:
  SCRIPTENGINE_COLD void Conclude(const Symbol& symbol, Slot result) {
    if (scope_ && symbol.kind == Kind::Function) Hold(symbol.type, result);
    unit_.EndRun(link_);
  }

  Unit& unit_;
  RunLink link_;
  RunScope scope_;
  std::size_t roots_;
};

// Changes a pointer variable for a scope.
class Pointing {
 public:
  Pointing(void* variable, void* target) : variable_(variable) {
    if (!variable) return;
    before_ = LoadScalar(kPointerScalar, variable);
    StoreScalar(kPointerScalar, variable, ToSlot(target));
  }
  Pointing(const Pointing&) = delete;
  Pointing& operator=(const Pointing&) = delete;
  ~Pointing() {
    if (variable_) StoreScalar(kPointerScalar, variable_, before_);
  }

 private:
  void* variable_;
  Slot before_ = 0;
};

inline Pointing PointAt(Run& run, const Symbol& variable, Object* record) {
  run.Hold(DataType::Reference, ValueOf(variable));
  return {&CellOf(variable).Referent(), record};
}

// The global `self` may be the program's or the host's.
inline Pointing PointSelfAt(Run& run, Unit& unit, const Symbol& instance, Record& record) {
  const Symbol* self = unit.Global("self") ? unit.Global("self") : unit.importedSelf;
  const bool fits = self && self->HoldsValue() && self->type == DataType::Reference &&
                    (!self->ofClass || DerivesFrom(instance.ofClass, self->ofClass));
  if (fits && !self->external) return PointAt(run, *self, &record);
  const Type* pointer = fits && IsWritable(*self) ? VariableOf(*self).layout.type : nullptr;
  if (!pointer || !Unwraps(unit.state, *record.shape, *pointer->element)) return {nullptr, nullptr};
  return {VariableOf(*self).bytes, Unwrap(unit.state, &record, *pointer)};
}

inline void RunBodies(Run& run, Unit& unit, Symbol& instance, Record& record) {
  Vector<Symbol*> bodies(unit.state.GetMemory());
  for (Symbol* link = &instance; link->kind != Kind::Class; link = link->parent) {
    if (link->HasBody()) bodies.push_back(link);
  }
  const Pointing current = PointAt(run, *unit.thisSymbol, &record);
  const Pointing self = PointSelfAt(run, unit, instance, record);
  for (; run && !bodies.empty(); bodies.pop_back()) run.Execute(unit.CodeOf(*bodies.back()), nullptr);
}

// `whole` is the host's object if the class is bound, and otherwise empty. Null if it fails, and then the symbol refers
// to what it did before. The record is safe until the next is made.
inline Record* CreateInstance(Unit& unit, Symbol& instance, const std::optional<HostObject>& whole) {
  State& state = unit.state;
  Run run(unit);
  if (!run) return nullptr;
  ClassShape& shape = ShapeOf(*instance.ofClass);
  void* const data = whole ? unit.runtime.types.Upcast(*whole->type, *shape.host, whole->Pointer()) : nullptr;
  Record* const known = data ? FindHosted(state, {data, *shape.host}) : nullptr;
  const bool isNew = !known || known->shape != &shape;
  if (!isNew) NoteWhole(state, *known, *whole);
  Record* record = !isNew ? known : data ? NewHosted(state, shape, data, *whole) : state.NewRecord(shape, nullptr);
  if (!record) return nullptr;
  if (data) state.ClearMembers(*record);
  record->writable = &shape;
  record->number = instance.number;
  Object* const before = std::exchange(CellOf(instance).Referent(), record);
  run.Hold(DataType::Reference, ToSlot(before));
  run.Hold(DataType::Reference, ToSlot<Object*>(record));
  RunBodies(run, unit, instance, *record);
  unit.runtime.fresh = Value::Of(Tag::Userdata, record);
  if (run) return record;
  CellOf(instance).Referent() = before;
  if (data && isNew) ForgetEach(state, *whole, [&](const Hosted& item) { return item.record == record; });
  return nullptr;
}

}  // namespace scriptengine::detail::daedalus
