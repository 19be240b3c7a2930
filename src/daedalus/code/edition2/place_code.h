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
};

class PlaceCode {
 public:
  explicit PlaceCode(CodeContext& context) : context_(context), code_(context.code), containers_(context) {}

  Place Evaluate(const Node& access) {
    if (access.form == Form::Name) return {access};
    const Node& before = *access.first;
    if (access.last->form == Form::Member) return {access, context_.expressions.Evaluate(before)};
    const Operand object = before.type.IsArray() ? Evaluate(before).object : context_.expressions.Borrow(before);
    return {access, object, context_.expressions.Evaluate(*access.last->first)};
  }

  static bool IsInMap(const Place& place) { return IsIndexOf(place, TypeId::Map); }

  SCRIPTENGINE_NOINLINE Operand Read(const Place& place) {
    if (!IsIndexOf(place, TypeId::String)) return context_.storage.Read(Locate(place, false));
    code_.At(place.access.last->position);
    code_.CheckIndex(place.index, code_.Convert(Scalar::I32, code_.LengthOf(place.object)));
    return code_.Convert(Scalar::I32, code_.Load(Scalar::U8, {place.object, sizeof(String), InRegister(place.index)}));
  }

  // For writing, a map gets the key if it lacks it.
  SCRIPTENGINE_NOINLINE Location Locate(const Place& place, bool writes) {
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

 private:
  static bool IsIndexOf(const Place& place, TypeId type) {
    return IndexOf(place.access) && place.access.first->type == type;
  }

  // A constant would be added to the address, which one that is far out of range must not be.
  Operand InRegister(Operand index) { return index.IsConstant() ? code_.NewVariable(TypeId::Int, index) : index; }

  CodeContext& context_;
  Emitter& code_;
  ContainerCode containers_;
};

}  // namespace scriptengine::detail::daedalus::edition2
