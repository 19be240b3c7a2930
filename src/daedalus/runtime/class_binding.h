// Ties a class's members to those of a C++ struct, after checking each one's type and size.
#pragma once

#include <string>
#include <string_view>

#include "daedalus/runtime/entry.h"

namespace scriptengine::detail::daedalus {

// Whether scripts can use the host's member. Of a longer array they use the start. In a class of edition 2 a number may
// have another size, and is then converted.
inline bool LiesAs(const Field& field, const Type& host, bool mayConvert) {
  const bool isArray = host.kind == TypeKind::Array;
  const Type& element = isArray ? *host.element : host;
  if (isArray != field.isArray || host.size / element.size < field.count) return false;
  if (field.type == TypeId::String) return element.kind == TypeKind::String;
  if (element.kind != TypeKind::Number || !IsNumber(field.type)) return false;
  return (mayConvert || element.size == BytesOf(field.type)) && IsFloat(element.scalar) != IsInteger(field.type);
}

// The failure has its place, and has not been reported.
SCRIPTENGINE_COLD inline Failure RefuseBinding(const Unit& unit, Position position, std::string message) {
  Failure failure = Fail(ErrorKind::Usage, std::move(message));
  unit.sources.Locate(DiagnosticOf(failure), position);
  return failure;
}

// `fields` are those of the class, or a copy of them.
inline Result<> BindMember(const Unit& unit, const Symbol& ofClass, Vector<Field>& fields, const StructMember& theirs) {
  const std::string_view name = theirs.name->View();
  const Type& host = *theirs.type;
  const Symbol* member = unit.symbols.MemberOf(&ofClass, name);
  if (!member && theirs.isOptional) return {};
  if (!member) return RefuseBinding(unit, ofClass.position, NoFieldText(unit.symbols, ofClass, name));
  Field& field = fields[member->index];
  if (field.IsBound())
    return RefuseBinding(unit, member->position, Join("the member ", Quote(name), " is bound twice"));
  if (!LiesAs(field, host, member->isEdition2)) {
    return RefuseBinding(unit, member->position,
                         Join("the member ", Quote(member->Name()), " of ", Quote(ofClass.Name()), " is ",
                              StorageName(member->type), ", but the host's is ", TypeText(host)));
  }
  field.hostOffset = theirs.offset;
  field.hostType = &host;
  return {};
}

// Whether every host function that is given a reference of this class takes the struct.
inline Result<> CheckPointerUses(const Unit& unit, const Symbol& ofClass, const Type& host) {
  const PointerUse* first = nullptr;
  for (const PointerUse& use : unit.pointerUses.ValuesOf(&ofClass)) {
    if (!unit.runtime.types.Converts(host, *use.element) && (!first || use.position < first->position)) first = &use;
  }
  if (!first) return {};
  return RefuseBinding(unit, first->position,
                       Join("this function takes a ", TypeText(*first->element), ", but ", Quote(ofClass.Name()),
                            " is bound to ", TypeText(host)));
}

// Has each body translated afresh on its next use.
inline void RetireCode(Unit& unit) {
  unit.RetireCode(Invocation::InProgress(unit.state));
  Entry::UnlinkAll(unit);
}

// Each of `members` has a name, a type, an offset and `isOptional`.
template <class Members>
Result<> BindClass(Unit& unit, const Symbol& ofClass, const Type& host, bool isPolymorphic, const Members& members) {
  State& state = unit.state;
  ClassShape& shape = ShapeOf(ofClass);
  const auto refuse = [&](const std::string& reason) {
    return Fail(ErrorKind::Usage, Join("cannot bind ", Quote(ofClass.Name()), ": ", reason));
  };
  if (shape.mayHaveInstances) unit.FindClassesInUse();
  if (shape.host) return refuse(Join("it is already bound to ", TypeText(*shape.host)));
  if (const ClassShape* rival = state.bindings.BoundTo(host)) {
    return refuse(Join(Quote(rival->name->View()), " is already bound to ", TypeText(host)));
  }
  if (const NamedType* named = state.seesHostClasses ? unit.runtime.names.Find(host) : nullptr;
      named && named->facts.isClass) {
    return refuse(Join("scripts already know ", TypeText(host), " as the host's class ", Quote(named->name)));
  }
  if (shape.mayHaveInstances) return refuse("it already has instances");
  if (Invocation::InProgress(state) || state.isBusy || state.current != &unit) return refuse("the module is in use");
  Vector<Field> fields = shape.fields;
  shape.structMembers.clear();
  for (const auto& member : members) {
    const Type& type = unit.runtime.types.Own(*member.type);
    String* name = unit.runtime.heap.Intern(member.name);
    if (!name) return state.GetMemory().Exhausted();
    shape.structMembers.push_back({name, &type, member.offset, member.isOptional});
    if (Result<> bound = BindMember(unit, ofClass, fields, shape.structMembers.back()); !bound) return bound;
  }
  if (Result<> used = CheckPointerUses(unit, ofClass, host); !used) return used;
  shape.fields = std::move(fields);
  shape.BindTo(unit.runtime.types.Own(host), isPolymorphic);
  state.bindings.Add(shape, state.null);
  RetireCode(unit);
  return {};
}

}  // namespace scriptengine::detail::daedalus
