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

// The instance whose struct is this object, or else is derived from it.
inline Record* FindHosted(const State& state, const HostObject& object) {
  Record* found = state.bindings.hosted.FindExactly(object);
  if (found) return found;
  state.bindings.hosted.ForEachOverlapping(object, [&](const Hosted& item) {
    if (!IsBaseOf(state.runtime.types, object, item.Struct())) return;
    if (!found || SameType(*item.record->shape->host, *object.type)) found = item.record;
  });
  return found;
}

// Notes that the instance's struct is part of this object, so that Forget knows its other bases too.
inline void NoteWhole(State& state, Record& record, const HostObject& whole) {
  HostTypes& types = state.runtime.types;
  bool grows = false;
  state.bindings.hosted.RemoveIf(whole, [&](const Hosted& item) {
    if (item.record != &record) return false;
    grows = types.Derives(*whole.type, *item.whole.type);
    return grows;
  });
  if (grows) state.bindings.hosted.Add({&record, {whole.Pointer(), types.Own(*whole.type)}});
}

// A new instance in `data`, which is the class's struct within the object. It is safe until the next is made.
inline Record* NewHosted(State& state, ClassShape& shape, void* data, const HostObject& whole) {
  Record* record = NewRecord(state, shape, data);
  if (record) state.bindings.hosted.Add({record, {whole.Pointer(), state.runtime.types.Own(*whole.type)}});
  return record;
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
  Record* record = FindHosted(state, object);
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
  state.bindings.hosted.ForEachOverlapping(object, [&](const Hosted& item) {
    if (IsBaseOf(types, object, item.whole)) record = item.record;
  });
  if (record) return record;
  const std::string name = TypeText(*object.type);
  state.runtime.Fail(Join("no class of this module is bound to ", name, "; call Module::Bind<", name,
                          "> before the script runs, or Engine::RegisterBase if a class is bound to a base of it"));
  return nullptr;
}

inline Object* OwnInstance(const State& state, Record& record) {
  if (&record.module == &state) return &record;
  state.runtime.Fail("the instance belongs to another module");
  return nullptr;
}

// The reference for a pointer of the host's. Scripts can write to an object once they have got it as not const.
inline Object* Wrap(State& state, void* pointer, const Type& element, bool isConst) {
  if (!pointer) return state.null;
  Record* record = state.bindings.hosted.FindExactly({pointer, element});
  if (SCRIPTENGINE_UNLIKELY(!record)) {
    if (IsRawInstance(element)) return OwnInstance(state, *static_cast<Record*>(pointer));
    if (!(record = InstanceFor(state, {pointer, element}))) return nullptr;
  }
  if (!isConst) record->writable = record->shape;
  return record;
}

// The pointer or reference of that type for a reference. Null gives null.
inline void* Unwrap(const State& state, Object* reference, const Type& type) {
  Runtime& runtime = state.runtime;
  Record& record = Record::Of(reference);
  const Type& element = *type.element;
  if (!record.shape) {
    if (type.kind == TypeKind::Reference)
      runtime.Fail(Join("expected ", TypeText(type), ", but the reference is null"));
    return nullptr;
  }
  const Type* host = record.shape->host;
  const bool mayPass = record.writable || type.toConst;
  if (host && mayPass && SameType(*host, element)) return record.data;
  if (IsRawInstance(element)) return &record;
  if (host && mayPass && runtime.types.Converts(*host, element))
    return runtime.types.Upcast(*host, element, record.data);
  runtime.Fail(Join("expected ", TypeText(type), ", but got an instance of ", Quote(record.shape->name->View()),
                    !mayPass ? ", which the host gave as const"
                    : host   ? Join(", which is bound to ", TypeText(*host))
                             : ", which is not bound to a struct; call Module::Bind first"));
  return nullptr;
}

inline bool Unwraps(const State& state, const ClassShape& shape, const Type& element) {
  return IsRawInstance(element) || (shape.host && state.runtime.types.Converts(*shape.host, element));
}

// Makes every reference to the instances that `wanted` picks, among those that overlap the object, null.
template <class Wanted>
void ForgetEach(State& state, const HostObject& object, const Wanted& wanted) {
  state.bindings.hosted.RemoveIf(object, [&](const Hosted& item) {
    if (!wanted(item)) return false;
    Record& record = *item.record;
    state.bindings.RecentFor(record.data, *record.shape) = state.null;
    record.shape = record.writable = nullptr;
    record.number = 0;
    return true;
  });
}

// Whether a bound member of the struct at `data` lies in the object.
inline bool HoldsBoundMember(const HostObject& object, const ClassShape& shape, std::uintptr_t data) {
  return std::any_of(shape.fields.begin(), shape.fields.end(), [&](const Field& field) {
    return field.IsBound() && object.Contains(data + static_cast<std::uintptr_t>(field.hostOffset));
  });
}

// Whether the object is a base of the item's, registered or not, as opposed to a member or an owner of it.
inline bool IsSameObject(const State& state, const HostObject& object, const Hosted& item) {
  if (IsBaseOf(state.runtime.types, object, item.whole)) return true;
  const HostObject bound = item.Struct();
  const bool isSmaller = item.whole.Contains(object.start) && object.Size() < item.whole.Size();
  if (!isSmaller || object.type->kind != TypeKind::Object) return false;
  // No member holds another bound member, precedes a base, or lies where a pointer to virtual functions does.
  const ClassShape& shape = *item.record->shape;
  return HoldsBoundMember(object, shape, bound.start) || (object.start == bound.start && shape.isPolymorphic) ||
         (object.start < bound.start && !state.bindings.BoundTo(*object.type));
}

// Whether the item's struct is the object or lies inside it.
inline bool LiesIn(const State& state, const HostObject& object, const Hosted& item) {
  const HostObject bound = item.Struct();
  if (bound.start != object.start) return object.Contains(bound.start);
  if (bound.Size() != object.Size()) return bound.Size() < object.Size();
  // Of two structs that fill the same bytes, the one with members of its own is inside the other.
  const ClassShape* own = state.bindings.BoundTo(*object.type);
  return !own || !HoldsBoundMember(object, *own, object.start) || IsBaseOf(state.runtime.types, object, item.whole) ||
         HoldsBoundMember(object, *item.record->shape, bound.start);
}

// Forgets an object and the structs inside it. Where its type says nothing, it forgets whatever starts there.
inline void Forget(State& state, const HostObject& given) {
  if (given.type->size == 0 || IsByte(*given.type)) {
    return ForgetEach(state, given, [&](const Hosted& item) {
      return item.whole.start == given.start || item.Struct().start == given.start;
    });
  }
  HostObject object = given;
  state.bindings.hosted.ForEachOverlapping(given, [&](const Hosted& item) {
    if (item.whole.Size() > object.Size() && IsSameObject(state, given, item)) object = item.whole;
  });
  ForgetEach(state, object, [&](const Hosted& item) { return LiesIn(state, object, item); });
}

}  // namespace scriptengine::detail::daedalus
