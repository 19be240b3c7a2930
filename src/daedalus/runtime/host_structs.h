// Turns the host's pointers into references and back, and forgets its structs. One object is one instance, through
// whichever of its registered bases or derived types it is seen. A function that fails leaves the failure pending.
#pragma once

#include <algorithm>

#include "daedalus/runtime/storage.h"

namespace scriptengine {
class RawInstance;
}

namespace scriptengine::detail::daedalus {

inline bool IsRawInstance(const Type& element) { return SameType(element, *TypeOf<RawInstance>()); }

// Whether the one is the other, or a registered base of it.
inline bool IsBaseOf(const HostTypes& types, const HostObject& base, const HostObject& derived) {
  return types.Converts(*derived.type, *base.type) &&
         types.Upcast(*derived.type, *base.type, derived.Pointer()) == base.Pointer();
}

inline HostObject StructOf(const HostEntry& entry) { return {entry.host, *ShapeIn(entry)->host}; }

// The module's instance whose struct is exactly this object, if any.
inline HostEntry* FindExactly(const State& state, const HostObject& object) {
  return state.Hosted().FindAt(object.Pointer(), [&](const HostEntry& entry) {
    const ClassShape& shape = *ShapeIn(entry);
    const bool isCopy =
        shape.host->Identity() == object.type->Identity() && shape.host->nameHash == object.type->nameHash;
    return &shape.module == &state && (isCopy || SameType(*shape.host, *object.type));
  });
}

// Visits the module's instances whose whole objects share a byte with this one.
template <class Visit>
void ForEachOverlapping(const State& state, const HostObject& object, const Visit& visit) {
  state.Hosted().ForEachOverlapping(object, [&](HostEntry& entry) {
    if (&ShapeIn(entry)->module == &state) visit(entry);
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
  return types.Converts(type, *shape.host) &&
         std::none_of(state.bindings.classes.begin(), state.bindings.classes.end(), [&](const ClassShape* other) {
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
  if (!record.layout) {
    if (type.kind == TypeKind::Reference)
      runtime.Fail(Join("expected ", TypeText(type), ", but the reference is null"));
    return nullptr;
  }
  const Type* host = ShapeIn(record)->host;
  const bool mayPass = record.writable || type.toConst;
  if (host && mayPass && SameType(*host, element)) return HostStructOf(record);
  if (IsRawInstance(element)) return &record;
  if (host && mayPass && runtime.types.Converts(*host, element))
    return runtime.types.Upcast(*host, element, HostStructOf(record));
  runtime.Fail(Join("expected ", TypeText(type), ", but got an instance of ", Quote(ShapeIn(record)->name->View()),
                    !mayPass ? ", which the host gave as const"
                    : host   ? Join(", which is bound to ", TypeText(*host))
                             : ", which is not bound to a struct; call Module::Bind first"));
  return nullptr;
}

inline bool Unwraps(const State& state, const ClassShape& shape, const Type& element) {
  return IsRawInstance(element) || (shape.host && state.runtime.types.Converts(*shape.host, element));
}

// Makes every reference to the instance null.
inline void ForgetInstance(State& state, HostEntry& entry) {
  state.bindings.RecentFor(entry.host, *ShapeIn(entry)) = state.null;
  state.bindings.Release(state.runtime.heap, entry);
  state.Hosted().Remove(entry);
  entry.layout = entry.writable = nullptr;
  entry.SetNumber(0);
  ++state.forgotten;
}

// Whether a bound member of the struct at `data` lies in the object.
inline bool HoldsBoundMember(const HostObject& object, const ClassShape& shape, std::uintptr_t data) {
  return std::any_of(shape.fields.begin(), shape.fields.end(), [&](const Field& field) {
    return field.IsBound() && object.Contains(data + static_cast<std::uintptr_t>(field.hostOffset));
  });
}

// Whether the object is a base of the entry's, registered or not, as opposed to a member or an owner of it.
inline bool IsSameObject(const State& state, const HostObject& object, const HostEntry& entry) {
  if (IsBaseOf(state.runtime.types, object, entry.whole)) return true;
  const HostObject bound = StructOf(entry);
  const bool isSmaller = entry.whole.Contains(object.start) && object.Size() < entry.whole.Size();
  if (!isSmaller || object.type->kind != TypeKind::Object) return false;
  // No member holds another bound member, precedes a base, or lies where a pointer to virtual functions does.
  const ClassShape& shape = *ShapeIn(entry);
  return HoldsBoundMember(object, shape, bound.start) || (object.start == bound.start && shape.isPolymorphic) ||
         (object.start < bound.start && !state.bindings.BoundTo(*object.type));
}

// Whether the entry's struct is the object or lies inside it.
inline bool LiesIn(const State& state, const HostObject& object, const HostEntry& entry) {
  const HostObject bound = StructOf(entry);
  if (bound.start != object.start) return object.Contains(bound.start);
  if (bound.Size() != object.Size()) return bound.Size() < object.Size();
  // Of two structs that fill the same bytes, the one with members of its own is inside the other.
  const ClassShape* own = state.bindings.BoundTo(*object.type);
  return !own || !HoldsBoundMember(object, *own, object.start) || IsBaseOf(state.runtime.types, object, entry.whole) ||
         HoldsBoundMember(object, *ShapeIn(entry), bound.start);
}

// Forgets an object and the structs inside it. Where its type says nothing, it forgets whatever starts there.
inline void Forget(State& state, const HostObject& given) {
  if (given.type->size == 0 || IsByte(*given.type)) {
    return ForEachOverlapping(state, given, [&](HostEntry& entry) {
      if (entry.whole.start == given.start || StructOf(entry).start == given.start) ForgetInstance(state, entry);
    });
  }
  HostObject object = given;
  ForEachOverlapping(state, given, [&](const HostEntry& entry) {
    if (entry.whole.Size() > object.Size() && IsSameObject(state, given, entry)) object = entry.whole;
  });
  ForEachOverlapping(state, object, [&](HostEntry& entry) {
    if (LiesIn(state, object, entry)) ForgetInstance(state, entry);
  });
}

}  // namespace scriptengine::detail::daedalus
