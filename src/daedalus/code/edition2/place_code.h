// The code that reads and writes what a name, a member or an index stands for in edition 2. It works in two steps, so
// that an assignment can evaluate its value in between: first the object and the index are evaluated, and then they are
// checked and followed.
#pragma once

#include <cstdint>

#include "daedalus/code/edition2/container_code.h"
#include "daedalus/code/edition2/object_code.h"

namespace scriptengine::detail::daedalus::edition2 {

struct Place {
  const Node& access;
  Operand object = {};  // The list, map or string; or the object of a member, also one that is an array.
  Operand index = {};
  // What is meant may lie inside that: a field of a value, or an element of a host's array, however deep.
  const Node* part = nullptr;
  Symbol* field = nullptr;  // The innermost on the way.
  std::int32_t offset = 0;
  Operand moreOffset = {};         // For indexes that are no constants.
  bool isTemporary = false;        // `access` has no place, and `object` is its value.
  const Node* property = nullptr;  // What is meant is this property of all the rest.
};

class PlaceCode {
 public:
  explicit PlaceCode(CodeContext& context) : context_(context), code_(context.code), containers_(context) {}

  Place Evaluate(const Node& access) {
    if (access.form == Form::Name) return {access};
    const Node& before = *access.first;
    if (before.type == TypeId::Value || (before.type.IsArray() && before.Has(kIsHostField))) return Inside(access);
    if (access.last->form == Form::Member) return {access, context_.expressions.Evaluate(before)};
    const Operand object = before.type.IsArray() ? Evaluate(before).object : context_.expressions.Borrow(before);
    return {access, object, context_.expressions.Evaluate(*access.last->first)};
  }

  // Whether reading or writing it calls a function. Otherwise Locate can be used.
  static bool NeedsCall(const Place& place) {
    return IsProperty(place) || (IsHostField(place) && IsCollected(TypeOf(place)));
  }

  // For a loop over the array that the place stands for. The index is known to be in range.
  Operand ReadElement(const Place& array, Operand index) {
    const Node& whole = array.part ? *array.part : array.access;
    if (!whole.Has(kIsHostField)) return context_.storage.Read(Element(whole, array.object, index, false));
    Node element(Form::Index);
    element.type = whole.type.Item();
    return Read(ElementOf(array, element, index));
  }

  static bool IsInMap(const Place& place) { return !place.part && !place.property && IsIndexOf(place, TypeId::Map); }

  SCRIPTENGINE_NOINLINE void Write(const Place& place, Argument value) {
    if (!NeedsCall(place)) return context_.storage.Write(Locate(place, true), value.value);
    if (!IsProperty(place)) {
      CallForField(Helper<WriteHostField>(), place, value.type, value.value);
      return;
    }
    const Node& property = place.property ? *place.property : place.access;
    const Place owner = WithoutProperty(place);
    const DataType type = property.first->wanted;
    const Argument arguments[] = {
        {place.property ? code_.structs.NewCopy(type, Locate(owner, false).address) : place.object, type, Scalar::Void,
         true},
        value};
    code_.At(property.last->position);
    context_.hostCalls.Call(*property.last->symbol, TypeId::Void, arguments, 2);
    if (place.property) Write(owner, arguments[0]);
  }

  SCRIPTENGINE_NOINLINE Operand Read(const Place& place) {
    if (IsProperty(place)) {
      const Node& property = place.property ? *place.property : place.access;
      const Argument object = {place.property ? Read(WithoutProperty(place)) : place.object, property.first->wanted};
      code_.At(property.last->position);
      return context_.hostCalls.Call(*property.symbol, property.type, &object, 1);
    }
    if (NeedsCall(place)) return code_.AsReference(CallForField(Helper<ReadHostField>(), place, TypeOf(place)));
    if (!IsIndexOf(place, TypeId::String)) return context_.storage.Read(Locate(place, false));
    code_.At(place.access.last->position);
    code_.CheckIndex(place.index, code_.Convert(Scalar::I32, code_.LengthOf(place.object)));
    return code_.Convert(Scalar::I32, code_.Load(Scalar::U8, {place.object, sizeof(String), InRegister(place.index),
                                                              AliasOfItem(TypeId::Bool)}));
  }

  // For writing, a map gets the key if it lacks it.
  SCRIPTENGINE_NOINLINE Location Locate(const Place& place, bool writes) {
    if (!place.part && !place.isTemporary && !IsHostField(place)) return LocateWhole(place, writes);
    const DataType type = TypeOf(place);
    Address address = {place.object};
    Symbol* field = place.field;
    if (IsHostField(place)) {
      const ImportedMember& member = ImportedMemberOf(*place.access.symbol);
      code_.At(place.access.last->position);
      address = {context_.hostCalls.PartOf(place.object, *member.owner, place.access.symbol),
                 static_cast<std::int32_t>(member.field.offset),
                 {},
                 kHostMemory};
      if (!field) field = place.access.symbol;
    } else if (!place.isTemporary) {
      // A part of an item does not add a key.
      address = code_.structs.WithoutIndex(place.access.type,
                                           LocateWhole(place, writes && !IsIndexOf(place, TypeId::Map)).address);
    }
    address.offset += place.offset;
    if (place.moreOffset) address = code_.Element(address.base, place.moreOffset, 1, address.offset);
    if (!field) return {Location::Kind::Memory, type, ScalarFor(type), address, nullptr};
    return {Location::Kind::Memory, type, Innermost(*ImportedMemberOf(*field).field.type).scalar, address, field};
  }

 private:
  static bool IsProperty(const Place& place) {
    return place.property || (!place.isTemporary && place.access.Has(kIsHostProperty));
  }
  // Whether it is a field of an object of the host's, or lies in one.
  static bool IsHostField(const Place& place) { return !place.isTemporary && place.access.Has(kIsHostField); }
  static DataType TypeOf(const Place& place) { return (place.part ? *place.part : place.access).type; }

  static Place WithoutProperty(Place place) {
    place.property = nullptr;
    return place;
  }

  // An element of the host's array that the place stands for.
  Place ElementOf(Place array, const Node& element, Operand index) {
    Symbol& field = array.part ? *array.field : *array.access.symbol;
    const auto stride = static_cast<std::int32_t>(ImportedMemberOf(field).field.type->element->size);
    const Operand distance = code_.Binary(Operator::Multiply, index, Constant(stride));
    array.moreOffset = array.moreOffset ? code_.Binary(Operator::Add, array.moreOffset, distance) : distance;
    array.part = &element;
    array.field = &field;
    return array;
  }

  // For a member of a value, or an element of a host's array.
  SCRIPTENGINE_NOINLINE Place Inside(const Node& access) {
    const Node& before = *access.first;
    const bool hasPlace = IsAccess(before) && !before.Has(kIsHostProperty);
    Place place = hasPlace ? Evaluate(before) : Place{before, context_.expressions.Evaluate(before)};
    if (!hasPlace) place.isTemporary = true;
    if (access.Has(kIsHostProperty)) {
      place.property = &access;
    } else if (access.Has(kIsHostField)) {
      place.part = &access;
      place.field = access.symbol;
      place.offset += static_cast<std::int32_t>(ImportedMemberOf(*access.symbol).field.offset);
    } else {
      const Operand index = context_.expressions.Evaluate(*access.last->first);
      code_.At(access.last->position);
      code_.CheckIndex(index, static_cast<std::int32_t>(before.type.Count()));
      return ElementOf(place, access, index.IsConstant() && index.bits >= before.type.Count() ? Constant(0) : index);
    }
    return place;
  }

  template <class... More>
  Operand CallForField(const Callee& helper, const Place& place, DataType type, More... more) {
    const Symbol& field = *place.access.symbol;
    code_.At(place.access.last->position);
    const ClassShape* shape = HostShapeFor(code_.state, *ImportedMemberOf(field).owner->type);
    return code_.CallHost(helper, {Constant(&code_.state), place.object, Constant(shape), Constant(&field),
                                   Constant(&type.Info()), place.moreOffset ? place.moreOffset : Constant(0), more...});
  }

  Location LocateWhole(const Place& place, bool writes) {
    const Node& access = place.access;
    if (access.form == Form::Name || access.last->form == Form::Member)
      return Element(access, place.object, Constant(0), writes);
    const DataType type = access.first->type;
    code_.At(access.last->position);
    if (type == TypeId::Map) {
      const Operand entry = writes ? containers_.Ensure(type, place.object, place.index)
                                   : containers_.Require(type, place.object, place.index);
      return containers_.InMap(type, place.object, entry);
    }
    if (type == TypeId::List) return containers_.CheckedInList(type, place.object, place.index);
    code_.CheckIndex(place.index, static_cast<std::int32_t>(type.Count()));
    const bool isHopeless = place.index.IsConstant() && place.index.bits >= type.Count();
    return Element(*access.first, place.object, isHopeless ? Constant(0) : place.index, writes);
  }

  // Of a variable or a member. The index is known to be in range.
  Location Element(const Node& access, Operand object, Operand index, bool writes) {
    if (access.form == Form::Postfix)
      return ObjectCode(context_).Member(*access.first, object, *access.last, index, writes);
    code_.At(access.position);
    return context_.storage.Variable(*access.symbol, index);
  }

  static bool IsIndexOf(const Place& place, TypeId type) {
    return !place.isTemporary && IndexOf(place.access) && place.access.first->type == type;
  }

  // A constant would be added to the address, which one that is far out of range must not be.
  Operand InRegister(Operand index) { return index.IsConstant() ? code_.NewVariable(TypeId::Int, index) : index; }

  CodeContext& context_;
  Emitter& code_;
  ContainerCode containers_;
};

}  // namespace scriptengine::detail::daedalus::edition2
