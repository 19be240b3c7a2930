// Turns the host's pointers into references and back. One object is one instance, through
// whichever of its registered bases or derived types it is seen. A function that fails leaves the failure pending.
#pragma once

#include "daedalus/runtime/host_classes.h"
#include "support/ranges.h"

namespace scriptengine {
class RawInstance;
}

namespace scriptengine::detail::daedalus {

inline bool IsRawInstance(const Type& element) { return SameType(element, *TypeOf<RawInstance>()); }

// The module's instance whose struct is exactly this object, if any.
inline HostEntry* FindExactly(const State& state, const HostObject& object) {
  return state.Hosted().FindAt(object.Pointer(), [&](const HostEntry& entry) {
    const ClassShape& shape = *ShapeIn(entry);
    const bool isCopy =
        shape.host->Identity() == object.type->Identity() && shape.host->nameHash == object.type->nameHash;
    return &shape.module == &state && (isCopy || SameType(*shape.host, *object.type));
  });
}

// Visits the module's instances of bound classes whose whole objects share a byte with this one.
template <class Visit>
void ForEachOverlapping(const State& state, const HostObject& object, const Visit& visit) {
  state.Hosted().ForEachOverlapping(object, [&](HostEntry& entry) {
    if (&ShapeIn(entry)->module == &state && !IsRegistered(entry)) visit(entry);
  });
}

// The instance whose struct is this object, or else is derived from it.
inline HostEntry* FindHosted(const State& state, const HostObject& object) {
  HostEntry* found = FindExactly(state, object);
  if (found) return found;
  ForEachOverlapping(state, object, [&](HostEntry& entry) {
    if (!IsBaseOf(state.runtime.types, object, StructOf(entry))) return;
    if (!found || SameType(*ShapeIn(entry)->host, *object.type)) found = &entry;
  });
  return found;
}

// Notes that the instance's struct is part of this object, so that Forget knows its other bases too.
inline void NoteWhole(State& state, HostEntry& entry, const HostObject& whole) {
  HostTypes& types = state.runtime.types;
  if (types.Derives(*whole.type, *entry.whole.type))
    state.Hosted().SetWhole(entry, {whole.Pointer(), types.Own(*whole.type)});
}

// A new instance in `data`, which is the class's struct within the object. Null leaves a failure pending.
inline HostEntry* NewHosted(State& state, ClassShape& shape, void* data, const HostObject& whole) {
  const HostObject owned = {whole.Pointer(), state.runtime.types.Own(*whole.type)};
  auto* entry = NewInstance<HostEntry>(state, shape);
  if (!entry) return nullptr;
  state.Hosted().Add(*entry, data, owned);
  state.bindings.Retain(*entry);
  return entry;
}

// Whether the class is bound to this type or to a base of it, and no other is bound to something between the two.
inline bool IsNearestBound(const State& state, const ClassShape& shape, const Type& type) {
  const HostTypes& types = state.runtime.types;
  return types.Converts(type, *shape.host) && !AnyOf(state.bindings.classes, [&](const ClassShape* other) {
           return types.Derives(*other->host, *shape.host) && types.Converts(type, *other->host);
         });
}

// The instance for an object. A new one cannot be written to yet.
inline Record* InstanceFor(State& state, const HostObject& object) {
  const HostTypes& types = state.runtime.types;
  const auto structFor = [&](const ClassShape& shape) {
    return HostObject(types.Upcast(*object.type, *shape.host, object.Pointer()), *shape.host);
  };
  HostEntry* record = FindHosted(state, object);
  if (record) return record;
  ClassShape* nearest = nullptr;
  for (ClassShape* shape : state.bindings.classes) {
    if (!IsNearestBound(state, *shape, *object.type)) continue;
    if ((record = FindHosted(state, structFor(*shape)))) {
      NoteWhole(state, *record, object);
      return record;
    }
    if (!nearest) nearest = shape;
  }
  if (nearest) {
    if ((record = NewHosted(state, *nearest, structFor(*nearest).Pointer(), object))) record->writable = nullptr;
    return record;
  }
  // It may be another base of an object that has an instance.
  ForEachOverlapping(state, object, [&](HostEntry& entry) {
    if (IsBaseOf(types, object, entry.whole)) record = &entry;
  });
  if (record) return record;
  const std::string name = TypeText(*object.type);
  state.runtime.Fail(Join("no class of this module is bound to ", name, "; call Module::Bind<", name,
                          "> before the script runs, or Engine::RegisterBase if a class is bound to a base of it"));
  return nullptr;
}

inline Object* OwnInstance(const State& state, Record& record) {
  if (!record.layout) return state.null;
  if (&ShapeIn(record)->module == &state) return &record;
  state.runtime.Fail("the instance belongs to another module");
  return nullptr;
}

// The reference for a pointer of the host's. Scripts can write to an object once they have got it as not const.
inline Object* Wrap(State& state, void* pointer, const Type& element, bool isConst) {
  if (!pointer) return state.null;
  if (state.seesHostClasses && !IsRawInstance(element)) {
    if (Record* registered = RegisteredRecordFor(state, pointer, element); registered || state.runtime.state.failed)
      return registered;
  }
  Record* record = FindExactly(state, {pointer, element});
  if (SCRIPTENGINE_UNLIKELY(!record)) {
    if (IsRawInstance(element)) return OwnInstance(state, *static_cast<Record*>(pointer));
    if (!(record = InstanceFor(state, {pointer, element}))) return nullptr;
  }
  if (!isConst) record->writable = ShapeIn(*record);
  return record;
}

// The pointer or reference of that type for a reference. Null gives null.
inline void* Unwrap(const State& state, Object* reference, const Type& type) {
  Runtime& runtime = state.runtime;
  Record& record = Record::Of(reference);
  const Type& element = *type.element;
  ForgetIfDead(reference);
  if (!record.layout) {
    if (type.kind == TypeKind::Reference)
      runtime.Fail(Join("expected ", TypeText(type), ", but the reference is null"));
    return nullptr;
  }
  const Type* host = ShapeIn(record)->host;
  // The checker has seen to the const of a registered class.
  const bool mayPass = record.writable || type.toConst || IsRegistered(record);
  if (void* part = IsRegistered(record) ? AddressAs(runtime.types, static_cast<HostEntry&>(record), element) : nullptr)
    return part;
  if (host && mayPass && SameType(*host, element)) return HostStructOf(record);
  if (IsRawInstance(element)) return &record;
  if (host && mayPass && runtime.types.Converts(*host, element))
    return runtime.types.Upcast(*host, element, HostStructOf(record));
  runtime.Fail(Join("expected ", TypeText(type), ", but got an instance of ", Quote(ShapeIn(record)->name->View()),
                    !mayPass               ? ", which the host gave as const"
                    : IsRegistered(record) ? ""
                    : host                 ? Join(", which is bound to ", TypeText(*host))
                                           : ", which is not bound to a struct; call Module::Bind first"));
  return nullptr;
}

inline bool Unwraps(const State& state, const ClassShape& shape, const Type& element) {
  return IsRawInstance(element) || (shape.host && state.runtime.types.Converts(*shape.host, element));
}

}  // namespace scriptengine::detail::daedalus
