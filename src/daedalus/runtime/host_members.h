// What compiled code calls for the members of the host's registered types, where it cannot do the work in line. Each
// leaves a failure pending.
#pragma once

#include <cstdint>
#include <cstring>
#include <string>

#include "daedalus/runtime/helpers.h"
#include "support/ranges.h"

namespace scriptengine::detail::daedalus {

// The part of the object that is of the class `shape`. For a null reference, `member` is named in the error; without
// one it gives null.
inline void* PartOf(State& state, Object* reference, ClassShape& shape, const Symbol* member) {
  ForgetIfDead(reference);
  Record& record = Record::Of(reference);
  if (!record.layout) {
    if (member)
      state.runtime.Fail(Join(member->kind == Kind::Function ? "" : "the field ", Quote(member->Name()),
                              " is used through a null reference"));
    return nullptr;
  }
  void* part =
      IsRegistered(record) ? AddressAs(state.runtime.types, static_cast<HostEntry&>(record), *shape.host) : nullptr;
  if (!part) {
    state.runtime.Fail(Join("expected the host's ", Quote(shape.name->View()), ", but got an instance of ",
                            Quote(ShapeIn(record)->name->View())));
  } else if (part == HostStructOf(record) && record.writable) {
    record.writable = &shape;
  }
  return part;
}

// These two are for a field whose type in scripts is one of the collector's. `offset` leads to an element of an array.
inline Object* ReadHostField(State& state, Object* reference, ClassShape& shape, const Symbol& member,
                             const TypeInfo& info, std::uint32_t offset) {
  const auto* object = static_cast<const char*>(PartOf(state, reference, shape, &member));
  if (!object) return nullptr;
  const NamedField& field = ImportedMemberOf(member).field;
  const char* bytes = object + field.offset + offset;
  const Type& type = Innermost(*field.type);
  const DataType wanted(info);
  if (type.IsString()) return StringAt(state.runtime, type, bytes);
  if (type.isCharacter) {
    const std::string_view all(bytes, field.type->size);  // A full array has no zero.
    return StepCollector(state.runtime, state.runtime.NewText(all.substr(0, all.find('\0'))));
  }
  if (type.kind == TypeKind::Object && !type.container) return Wrap(state, const_cast<char*>(bytes), type, false);
  const Slot slot = type.container ? ToSlot(bytes) : LoadScalar(kPointerScalar, bytes);
  return FromSlot<Object*>(ValueFromHost(state, type, &slot, wanted, member));
}

inline void WriteHostField(State& state, Object* reference, ClassShape& shape, const Symbol& member,
                           const TypeInfo& info, std::uint32_t offset, Object* value) {
  const NamedField& field = ImportedMemberOf(member).field;
  const Type& type = Innermost(*field.type);
  // This may run a destructor, so the object is looked for only afterwards.
  const Slot slot = ValueToHost(state, DataType(info), member, ToSlot(value), type);
  auto* object = static_cast<char*>(state.runtime.state.failed ? nullptr : PartOf(state, reference, shape, &member));
  if (!object) return;
  char* bytes = object + field.offset + offset;
  if (type.container) {
    const Pinned pinned(state.runtime.heap, FromSlot<Object*>(slot));
    type.container->swap(bytes, AddressOfHeld(FromSlot<Object*>(slot)));
    FreeHeld(FromSlot<Object*>(slot));
  } else if (type.IsString()) {
    *reinterpret_cast<std::string*>(bytes) = StringIn(slot).View();
  } else {
    StoreScalar(kPointerScalar, bytes, slot);
  }
}

// What `==` says of a value type that has no operator for it. The checker has seen that the fields cover it.
inline std::int32_t HaveEqualFields(const NamedTypes& names, const Type& type, const char* left, const char* right) {
  if (type.kind == TypeKind::Array) {
    for (std::size_t at = 0; at < type.size; at += type.element->size) {
      if (!HaveEqualFields(names, *type.element, left + at, right + at)) return false;
    }
    return true;
  }
  if (type.kind != TypeKind::Object)
    return Evaluate(Condition::Equal, type.scalar, LoadScalar(type.scalar, left), LoadScalar(type.scalar, right));
  const NamedType* named = names.Find(type);
  return named && AllOf(named->fields, [&](const NamedField& field) {
           return HaveEqualFields(names, *field.type, left + field.offset, right + field.offset) != 0;
         });
}

}  // namespace scriptengine::detail::daedalus
