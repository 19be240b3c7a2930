// The references to objects of the classes that the host has given to RegisterType. A function that fails leaves the
// failure pending.
//
// A module has one record for each such object that its scripts refer to, and nothing else keeps that alive. The record
// stands for the most derived class that the object is known to have, and moves on to a more derived one when that
// becomes known. Its Record::writable is the class as which code may use HostedRecord::host without a call: the one
// that it was last used as, or null if the object may die unannounced.
#pragma once

#include <cstring>
#include <memory>

#include "daedalus/runtime/storage.h"
#include "support/ranges.h"

namespace scriptengine::detail::daedalus {

// The registered class that the type is or is derived from, or null.
inline const NamedType* RegisteredClassOf(const Runtime& runtime, const Type& type) {
  if (const NamedType* named = runtime.names.Find(type)) return named->facts.isClass ? named : nullptr;
  for (const BaseClass& relation : runtime.types.Bases()) {
    const NamedType* base = SameType(*relation.derived, type) ? RegisteredClassOf(runtime, *relation.base) : nullptr;
    if (base) return base;
  }
  return nullptr;
}

inline bool IsRegistered(const Record& record) { return record.layout && ShapeIn(record)->isRegistered; }
inline State& ModuleOf(const Record& record) { return static_cast<State&>(ShapeIn(record)->module); }
inline HostObject StructOf(const HostEntry& entry) { return {entry.host, *ShapeIn(entry)->host}; }

// Whether the one is the other, or a registered base of it.
inline bool IsBaseOf(const HostTypes& types, const HostObject& base, const HostObject& derived) {
  return types.Converts(*derived.type, *base.type) &&
         types.Upcast(*derived.type, *base.type, derived.Pointer()) == base.Pointer();
}

// Makes every reference to the instance null.
inline void ForgetInstance(HostEntry& entry) {
  State& state = ModuleOf(entry);
  if (!IsRegistered(entry)) {
    state.bindings.RecentFor(entry.host, *ShapeIn(entry)) = state.null;
    state.bindings.Release(state.runtime.heap, entry);
  }
  state.Hosted().Remove(entry);
  entry.layout = entry.writable = nullptr;
  entry.SetNumber(0);
  ++state.forgotten;
}

// After this, a reference whose object has died is null to compiled code too.
inline void ForgetIfDead(Object* reference) {
  if (reference->layout && IsNull(reference)) ForgetInstance(*static_cast<HostEntry*>(reference));
}

// The module's shape for a C++ class, which is made on first use. Null if there is no memory, or if the class is
// neither registered nor derived from one that is.
inline ClassShape* HostShapeFor(State& state, const Type& type) {
  for (ClassShape* shape : state.hostClasses) {
    if (shape->host->nameHash == type.nameHash && SameType(*shape->host, type)) return shape;
  }
  Runtime& runtime = state.runtime;
  const NamedType* named = RegisteredClassOf(runtime, type);
  if (!named) return nullptr;
  String* name = runtime.heap.Intern(SameType(*named->type, type) ? named->name : ObjectName(type));
  const Pinned pinned(runtime.heap, name);
  auto* shape = name ? runtime.heap.New<ClassShape>(state.GetMemory(), state) : nullptr;
  if (!shape) {
    runtime.OutOfMemory();
    return nullptr;
  }
  shape->name = name;
  shape->metatable = state.instanceMetatable;
  shape->size = sizeof(HostShare);
  shape->AddReferences(offsetof(HostShare, owner), 1);
  shape->BindTo(runtime.types.Own(type), named->facts.isPolymorphic);
  shape->isRegistered = true;
  shape->knowsDynamicType = named->facts.knowsDynamicType;
  state.hostClasses.push_back(shape);
  return shape;
}

// The class of the records that the host's pointers to `element` usually have when scripts get them as `type`, or null.
inline const ClassShape* UsualShapeFor(State& state, DataType type, const Type& element) {
  return type.IsHostClass() ? HostShapeFor(state, element) : state.bindings.BoundTo(element);
}

SCRIPTENGINE_NOINLINE inline void* SearchBase(const HostTypes& types, const HostEntry& entry, const Type& base) {
  ClassShape& shape = *ShapeIn(entry);
  void* address = entry.host;
  bool isFixed = true;
  const auto step = [&](const BaseClass& relation) {
    address = relation.cast.Apply(address);
    isFixed = isFixed && relation.cast.IsFixed();
  };
  if (!SameType(*shape.host, base) && !types.WalkToBase(*shape.host, base, step)) return nullptr;
  if (isFixed) shape.knownBases.push_back({base.Identity(), base.nameHash, static_cast<char*>(address) - entry.host});
  return address;
}

// Where the part of that class lies in the object, or null if it has none.
inline void* AddressAs(const HostTypes& types, const HostEntry& entry, const Type& base) {
  for (const KnownBase& known : ShapeIn(entry)->knownBases) {
    if (known.identity == base.Identity() && known.nameHash == base.nameHash) return entry.host + known.offset;
  }
  return SearchBase(types, entry, base);
}

// The most derived class of the object among those that RegisterBase has named.
inline HostObject MostDerived(const HostTypes& types, const HostObject& object) {
  for (const BaseClass& relation : types.Bases()) {
    void* derived =
        relation.downcast && SameType(*relation.base, *object.type) ? relation.downcast(object.Pointer()) : nullptr;
    if (derived) return MostDerived(types, {derived, *relation.derived});
  }
  return object;
}

inline const void* FirstWordOf(const void* object) {
  const void* word = nullptr;
  std::memcpy(&word, object, sizeof word);
  return word;
}

// Whether the record's class is still that of the object.
inline bool IsCurrent(const HostTypes& types, const HostEntry& entry) {
  const HostShare& share = ShareOf(entry);
  return !ShapeIn(entry)->knowsDynamicType ||
         (share.table == FirstWordOf(entry.host) && share.baseCount == types.BaseCount());
}

// Lets a record, which is not in the engine's table, stand for the object.
inline void Enter(State& state, HostEntry& entry, ClassShape& shape, void* object, const HostObject& whole) {
  const Owner* owner = OwnerOf(entry);
  const bool isWeak = owner && !owner->strong;
  entry.layout = &shape;
  entry.writable = isWeak ? nullptr : &shape;
  if (isWeak) entry.recordFlags |= kIsWeak;
  ShareOf(entry).table = shape.knowsDynamicType ? FirstWordOf(object) : nullptr;
  ShareOf(entry).baseCount = state.runtime.types.BaseCount();
  state.Hosted().Add(entry, object, whole);
}

// While an object is being destroyed, it has the class of a base. Forget must then still reach all of it.
inline void ChangeClass(State& state, HostEntry& entry, ClassShape& shape, void* object) {
  const HostObject now(object, *shape.host);
  const HostObject whole = now.Size() < entry.whole.Size() && entry.whole.Contains(now.start) ? entry.whole : now;
  state.Hosted().Remove(entry);
  Enter(state, entry, shape, object, whole);
}

// Whether the one is the other, or lies inside it.
inline bool LiesWithin(const HostObject& inner, const HostObject& outer) {
  return outer.Contains(inner.start) &&
         (inner.start != outer.start || inner.Size() <= outer.Size() || outer.type->size == 0);
}

// Visits the records of registered classes, of all modules, that share a byte with the object. It forgets the dead
// ones.
template <class Visit>
void ForEachRegistered(const State& state, const HostObject& object, const Visit& visit) {
  state.Hosted().ForEachOverlapping(object, [&](HostEntry& entry) {
    ForgetIfDead(&entry);
    if (IsRegistered(entry)) visit(entry);
  });
}

// `given` is of a registered class. Null leaves a failure pending.
SCRIPTENGINE_NOINLINE inline HostEntry* FindOrMakeRecord(State& state, const ClassShape& givenShape,
                                                         const HostObject& given) {
  const HostTypes& types = state.runtime.types;
  const HostObject object = givenShape.knowsDynamicType ? MostDerived(types, given) : given;
  ClassShape* shape = HostShapeFor(state, *object.type);
  if (!shape) return nullptr;
  HostEntry* found = nullptr;
  bool isMoreDerived = false;  // The record knows more of its class than has been given.
  Owner* owner = nullptr;
  ForEachRegistered(state, object, [&](HostEntry& entry) {
    const HostObject known = StructOf(entry);
    // An old record may tell of an object that is gone, so only the one that is given is ever looked into.
    const bool isBase = IsBaseOf(types, known, object);
    const bool isDerived =
        !isBase && (shape->knowsDynamicType ? known.start == object.start && ShapeIn(entry)->knowsDynamicType
                                            : IsBaseOf(types, object, known));
    if (OwnerOf(entry) && (isBase || LiesWithin(object, entry.whole))) owner = OwnerOf(entry);
    if (&ModuleOf(entry) != &state || !(isBase || isDerived) || (found && found->host == object.Pointer())) return;
    found = &entry;
    isMoreDerived = isDerived && !shape->knowsDynamicType;
  });
  if (found) {
    if (!isMoreDerived) ChangeClass(state, *found, *shape, object.Pointer());
    return found;
  }
  const Pinned pinned(state.runtime.heap, owner);
  found = state.Pages().NewRecord<HostEntry>(shape);
  if (!found) {
    state.runtime.OutOfMemory();
    return nullptr;
  }
  ShareOf(*found).owner = owner;
  Enter(state, *found, *shape, object.Pointer(), {object.Pointer(), *shape->host});
  state.runtime.heap.collector.Excuse(sizeof(HostEntry) + sizeof(HostShare) + 4 * sizeof(void*));
  // The step comes last. It may destroy the object, whose destructor can then Forget it.
  state.runtime.fresh = Value::Of(Tag::Userdata, found);
  state.runtime.heap.StepWithoutFinalizers();
  return found;
}

// The record for a pointer that is not null. Null if it is of no registered class, or with a failure pending.
inline HostEntry* RegisteredRecordFor(State& state, void* pointer, const Type& type) {
  const HostTypes& types = state.runtime.types;
  HostEntry* entry = state.Hosted().FindAt(pointer, [&](HostEntry& known) {
    const ClassShape& shape = *ShapeIn(known);
    // A virtual base would be looked for in the object, which may have gone.
    const auto isHere = [&](const KnownBase& base) {
      return base.identity == type.Identity() && base.nameHash == type.nameHash && base.offset == 0;
    };
    return shape.isRegistered && &shape.module == &state && AnyOf(shape.knownBases, isHere) && !IsNull(&known);
  });
  if (entry && IsCurrent(types, *entry)) return entry;
  const ClassShape* shape = state.bindings.BoundTo(type) ? nullptr : HostShapeFor(state, type);
  entry = shape ? FindOrMakeRecord(state, *shape, {pointer, *shape->host}) : nullptr;
  if (entry && entry->layout) AddressAs(types, *entry, type);
  return entry;
}

// For `x as T`, where x is not null and T may be derived from its class.
inline Object* CastTo(State& state, Object* reference, const Type& type) {
  ForgetIfDead(reference);
  if (!IsRegistered(Record::Of(reference))) return state.null;
  auto& entry = *static_cast<HostEntry*>(reference);
  const HostTypes& types = state.runtime.types;
  if (!IsCurrent(types, entry)) FindOrMakeRecord(state, *ShapeIn(entry), StructOf(entry));
  return entry.layout && AddressAs(types, entry, type) ? reference : state.null;
}

// Lets scripts keep the object alive, or with `isWeak` notice when it dies. That holds for every record of it and of
// the objects inside it.
inline void Share(State& state, HostEntry& entry, const std::shared_ptr<void>& given, bool isWeak) {
  Owner* owner = OwnerOf(entry);
  // A std::shared_ptr may have a pointer and own nothing.
  if (given.use_count() == 0 || (owner && (isWeak || owner->strong))) return;
  Heap& heap = state.runtime.heap;
  state.runtime.fresh = Value::Of(Tag::Userdata, &entry);
  if (!owner) owner = heap.New<Owner>();
  if (!owner) return state.runtime.OutOfMemory();
  if (owner->weak.expired()) owner->weak = given;
  if (!isWeak) owner->strong = owner->weak.lock();
  const HostObject whole = entry.whole;
  ForEachRegistered(state, whole, [&](HostEntry& other) {
    const bool hasOwn = OwnerOf(other) && OwnerOf(other) != owner;
    if (hasOwn || !(LiesWithin(other.whole, whole) || IsBaseOf(state.runtime.types, StructOf(entry), StructOf(other))))
      return;
    ShareOf(other).owner = owner;
    heap.collector.NoteStore(&other, owner);
    other.writable = isWeak ? nullptr : other.layout;
    other.recordFlags = static_cast<std::uint8_t>(isWeak ? other.recordFlags | kIsWeak : other.recordFlags & ~kIsWeak);
  });
}

}  // namespace scriptengine::detail::daedalus
