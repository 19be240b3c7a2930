// Works out which references an object of the host's takes with it when it goes, and makes them null.
#pragma once

#include <cstdint>

#include "daedalus/runtime/host_structs.h"
#include "support/ranges.h"

namespace scriptengine::detail::daedalus {

// Whether a bound member of the struct at `data` lies in the object.
inline bool HoldsBoundMember(const HostObject& object, const ClassShape& shape, std::uintptr_t data) {
  return AnyOf(shape.fields, [&](const Field& field) {
    return field.IsBound() && object.Contains(data + static_cast<std::uintptr_t>(field.hostOffset));
  });
}

// Whether the object is a base of the entry's, registered or not, as opposed to a member or an owner of it.
inline bool IsSameObject(const HostObject& object, const HostEntry& entry) {
  const State& state = ModuleOf(entry);
  if (IsBaseOf(state.runtime.types, object, entry.whole)) return true;
  const HostObject bound = StructOf(entry);
  const bool isSmaller = entry.whole.Contains(object.start) && object.Size() < entry.whole.Size();
  if (!isSmaller || object.type->kind != TypeKind::Object) return false;
  // No member holds another bound member, precedes a base, or lies where a pointer to virtual functions does.
  const ClassShape& shape = *ShapeIn(entry);
  return HoldsBoundMember(object, shape, bound.start) || (object.start == bound.start && shape.isPolymorphic) ||
         (object.start < bound.start && !state.bindings.BoundTo(*object.type));
}

// Whether the host has registered a field of the type `inner` at the start of `outer`, however deep inside.
inline bool StartsWithField(const NamedTypes& names, const Type& outer, const Type& inner) {
  const NamedType* named = names.Find(outer);
  return named && AnyOf(named->fields, [&](const NamedField& field) {
           const Type& first = Innermost(*field.type);
           return field.offset == 0 && first.kind == TypeKind::Object &&
                  (SameType(first, inner) || StartsWithField(names, first, inner));
         });
}

// Whether the entry's struct is the object or lies inside it.
inline bool LiesIn(const HostObject& object, const HostEntry& entry) {
  const State& state = ModuleOf(entry);
  const HostObject bound = StructOf(entry);
  if (bound.start != object.start) return object.Contains(bound.start);
  if (bound.Size() != object.Size()) return bound.Size() < object.Size();
  if (IsRegistered(entry)) return !StartsWithField(state.runtime.names, *bound.type, *object.type);
  // Of two structs that fill the same bytes, the one with members of its own is inside the other.
  const ClassShape* own = state.bindings.BoundTo(*object.type);
  return !own || !HoldsBoundMember(object, *own, object.start) || IsBaseOf(state.runtime.types, object, entry.whole) ||
         HoldsBoundMember(object, *ShapeIn(entry), bound.start);
}

// Forgets an object and the structs inside it, in one module or, with null, in all. Where its type says nothing, it
// forgets whatever starts there.
inline void Forget(const HostObjects& table, const State* module, const HostObject& given) {
  const auto forEachOverlapping = [&](const HostObject& object, const auto& visit) {
    table.ForEachOverlapping(object, [&](HostEntry& entry) {
      if (!module || &ModuleOf(entry) == module) visit(entry);
    });
  };
  if (given.type->size == 0 || IsByte(*given.type)) {
    return forEachOverlapping(given, [&](HostEntry& entry) {
      if (entry.whole.start == given.start || StructOf(entry).start == given.start) ForgetInstance(entry);
    });
  }
  HostObject object = given;
  forEachOverlapping(given, [&](const HostEntry& entry) {
    if (entry.whole.Size() > object.Size() && IsSameObject(given, entry)) object = entry.whole;
  });
  forEachOverlapping(object, [&](HostEntry& entry) {
    if (LiesIn(object, entry)) ForgetInstance(entry);
  });
}

}  // namespace scriptengine::detail::daedalus
