// Which Daedalus type each C++ type stands for, and the conversions between the two and to and from stack values.
// A conversion that fails leaves the failure pending.
#pragma once

#include <array>
#include <string>

#include "binding/marshal.h"
#include "daedalus/runtime/unit.h"

namespace scriptengine::detail::daedalus {

enum class Toward { Host, Script };

// The signature with which the host calls a function that is passed for this type, or null if none can be passed.
inline const Signature* CallbackSignatureOf(const Type& type) {
  if (type.kind == TypeKind::Callback) return type.signature;
  return type.IsCodePointer() && type.element->signature->trampolines ? type.element->signature : nullptr;
}

// Void if there is none.
inline TypeId DataTypeOf(const Type& type, Toward toward) {
  if (type.kind == TypeKind::Number) return IsFloat(type.scalar) ? TypeId::Float : TypeId::Int;
  if (type.IsString() || (type.IsCharPointer() && (type.toConst || toward == Toward::Script))) return TypeId::String;
  if (CallbackSignatureOf(type)) return toward == Toward::Host ? TypeId::Func : TypeId::Void;
  return type.IsAddress() && type.element->kind == TypeKind::Object ? TypeId::Reference : TypeId::Void;
}

// The type of what a call gives. A reference to a number, a string or a pointer gives its value.
inline const Type& ValueTypeOf(const Signature& signature) {
  const Type& result = *signature.result;
  return result.kind == TypeKind::Reference && result.element->kind != TypeKind::Object ? *result.element : result;
}

// Why a parameter or result of this type cannot be used, and what to do.
SCRIPTENGINE_COLD inline std::string NoSuchType(const Type& type) {
  return Join(TypeText(type), ", which no Daedalus type can hold; ",
              type.kind == TypeKind::Object
                  ? "a struct crosses as a pointer or reference, once Module::Bind has bound a class to it"
                  : "wrap the function in one that uses numbers, strings or pointers to bound structs");
}

// Whether calls can cross between the two. The caller may drop a result.
inline bool Matches(const Symbol& function, const Signature& signature, Toward calls) {
  if (signature.variadic ? function.parameterCount < signature.count : function.parameterCount != signature.count)
    return false;
  const auto crosses = [](DataType ours, const Type& theirs, Toward toward) {
    const DataType type = DataTypeOf(theirs, toward);
    return toward == Toward::Host ? Converts(ours, type) : Converts(type, ours);
  };
  const Symbol* parameter = function.first;
  for (std::uint32_t index = 0; index < signature.count; ++index, parameter = parameter->next) {
    if (!crosses(parameter->type.Element(), *signature.parameters[index], calls)) return false;
  }
  if (calls == Toward::Host)
    return function.type == TypeId::Void || crosses(function.type, ValueTypeOf(signature), Toward::Script);
  return signature.result->kind == TypeKind::Void || crosses(function.type, *signature.result, Toward::Host);
}

// For each type, a bit for each type whose every value it holds. A look here is quicker than working that out.
inline constexpr auto kAlwaysFits = [] {
  std::array<unsigned, std::size(kScalarSizes)> table{};
  for (unsigned to = 0; to < table.size(); ++to) {
    for (unsigned from = 0; from < table.size(); ++from) {
      if (AlwaysFits(static_cast<Scalar>(to), static_cast<Scalar>(from))) table[to] |= 1U << from;
    }
  }
  return table;
}();

SCRIPTENGINE_COLD inline void RefuseNumberAt(Runtime& runtime, Scalar to, Scalar from, Slot value,
                                             const Symbol& place) {
  RefuseNumber(runtime, to, from, value, Quote(place.Name()));
}

// A number that must fit. `place` is named if it does not.
SCRIPTENGINE_ALWAYS_INLINE Slot NumberFor(Runtime& runtime, Scalar to, Scalar from, Slot value, const Symbol& place) {
  if (to == from) return value;
  const bool fits = kAlwaysFits[static_cast<std::size_t>(to)] >> static_cast<unsigned>(from) & 1U;
  if (!fits && !NumberFits(to, from, value)) {
    RefuseNumberAt(runtime, to, from, value, place);
    return 0;
  }
  return IsFloat(to) || to == Scalar::Bool ? Convert(to, from, value) : Extended(from, value);
}

// The characters of a string for a const char*, which would end at a zero byte.
inline const char* CharactersFor(Runtime& runtime, String& text, const Symbol& place) {
  text.isCText = text.isCText || !HasZero(text.View());
  if (SCRIPTENGINE_UNLIKELY(!text.isCText)) {
    runtime.Fail(Join(Quote(place.Name()), ": the string holds a zero byte, where a const char* would end"));
  }
  return text.Chars();
}

// From the slots of an argument to a value for `to`. A string or reference is safe until the next is made.
SCRIPTENGINE_ALWAYS_INLINE Slot FromHost(State& state, const Type& from, const Slot* slots, const Symbol& to) {
  const DataType type = to.type.Element();
  if (type == TypeId::Reference) return ToSlot(Wrap(state, FromSlot<void*>(*slots), *from.element, from.toConst));
  if (type != TypeId::String) return NumberFor(state.runtime, ScalarFor(type), from.scalar, *slots, to);
  const Slot text[] = {slots[0], from.IsString() ? slots[1] : kUnknownLength};
  return ToSlot(state.runtime.NewText(TextIn(text)));
}

// From a value of `from` to the slot of a result. A string or reference is safe until the next is made.
SCRIPTENGINE_ALWAYS_INLINE Slot ToHost(const State& state, const Symbol& from, Slot value, const Type& to) {
  Runtime& runtime = state.runtime;
  if (to.kind == TypeKind::Void) return 0;
  const DataType type = from.type.Element();
  if (!IsCollected(type)) return NumberFor(runtime, to.scalar, ScalarFor(type), value, from);
  runtime.fresh = Value::Of(type == TypeId::String ? Tag::String : Tag::Userdata, FromSlot<Object*>(value));
  if (type == TypeId::Reference) return ToSlot(Unwrap(state, FromSlot<Object*>(value), to));
  return to.IsString() ? value : ToSlot(CharactersFor(runtime, *FromSlot<String*>(value), from));
}

// An instance's hostType lets a typed function take it as a pointer.
inline Value ToStackValue(Runtime& runtime, DataType type, Slot slot) {
  if (!IsCollected(type)) return NumberValue(ScalarFor(type), slot);
  if (type == TypeId::String) return Value::Of(Tag::String, FromSlot<Object*>(slot));
  Record& record = Record::Of(FromSlot<Object*>(slot));
  if (!record.layout) return {};
  Value value = Value::Of(Tag::Userdata, &record);
  value.hostType =
      runtime.types.NumberOf(ShapeIn(record)->host ? *ShapeIn(record)->host : *TypeOf<RawInstance>(), !record.writable);
  return value;
}

// Nil is null, and for a script also 0 or "". `what` names the place in a message.
inline Slot FromStackValue(State& state, Value value, DataType type, Rules rules, std::string_view what) {
  Runtime& runtime = state.runtime;
  if (type == TypeId::Reference && AsVariable(value)) value = ContentOf(runtime, *AsVariable(value));
  Slot slots[2];
  if (value.IsNil() && (rules == Rules::Script || type == TypeId::Reference)) return state.Zero(type);
  if (type != TypeId::Reference) {
    const Type& from = type == TypeId::String ? *TypeOf<std::string_view>() : *NumberType(ScalarFor(type));
    if (FromValue(runtime, value, from, rules, slots))
      return type == TypeId::String ? ToSlot(runtime.NewText(TextIn(slots))) : *slots;
  } else if (AsRecord(value)) {
    return ToSlot(OwnInstance(state, Record::Of(value.object)));
  } else if (value.tag == Tag::LightUserdata || AsVariable(value)) {
    const std::optional<HostLocation> place = HostLocationOf(runtime, value);
    if (place && place->layout.HoldsOne(TypeKind::Object)) {
      return ToSlot(Wrap(state, place->address, *place->layout.type, place->readOnly));
    }
  }
  runtime.Fail(Join(Quote(what), ": expected ", StorageName(type), ", but got ", ValueText(runtime, value)));
  return 0;
}

// How a registered variable looks to a program.
struct HostVariable {
  explicit HostVariable(const Variable& variable) : element(*variable.layout.type) {
    const Shape shape = variable.layout.shape;
    const bool isObject = shape == Shape::One && element.kind == TypeKind::Object;
    readOnly = variable.readOnly || isObject || shape == Shape::Text || element.kind == TypeKind::StringView ||
               element.IsCharPointer();
    if (shape == Shape::Text) {
      type = TypeId::String;
    } else if (isObject) {
      type = TypeId::Reference;
    } else if (shape == Shape::One || shape == Shape::Array) {
      type = DataTypeOf(element, Toward::Script);
      if (shape == Shape::Array && type == TypeId::Reference) type = TypeId::Void;
      if (shape == Shape::Array && type != TypeId::Void)
        count = static_cast<std::uint32_t>(variable.size / element.size);
    }
  }

  const Type& element;
  TypeId type = TypeId::Void;  // Of an element.
  std::uint32_t count = 0;     // 0 unless it is an array.
  bool readOnly = false;
};

// What the host has registered for an external function.
inline Value HostValueOf(const Symbol& function) { return Value::Of(function.tag, function.object); }

// The same if it is called with its arguments in slots, and otherwise null.
inline TypedFunction* TypedCallee(const Symbol& function) {
  const Value value = HostValueOf(function);
  return RoleOf(value) == Role::TypedFunction ? AsTypedFunction(value) : nullptr;
}

inline Variable& VariableOf(const Symbol& symbol) { return *static_cast<Variable*>(symbol.object); }

// An element of any variable or constant that is in memory.
inline Slot ReadVariable(State& state, const Symbol& symbol, std::int32_t index) {
  const auto at = static_cast<std::size_t>(index);
  if (!symbol.IsHostVariable()) return ValueOf(symbol, at);
  const Variable& variable = VariableOf(symbol);
  const Type& element = *variable.layout.type;
  char* bytes = variable.bytes + at * element.size;
  if (element.kind == TypeKind::Object) return ToSlot(Wrap(state, bytes, element, variable.readOnly));
  if (variable.layout.shape == Shape::Text) return ToSlot(state.runtime.NewText(variable.Characters(variable.layout)));
  if (element.IsString()) return ToSlot(state.runtime.NewText(CharactersAt(element, bytes)));
  const Slot slot = LoadScalar(element.scalar, bytes);
  return FromHost(state, element, &slot, symbol);
}

inline void WriteVariable(State& state, const Symbol& symbol, std::int32_t index, Slot value) {
  const auto at = static_cast<std::size_t>(index);
  if (!symbol.external) return WriteCell(state.runtime.heap, symbol, at, value);
  const Variable& variable = VariableOf(symbol);
  const Type& element = *variable.layout.type;
  char* bytes = variable.bytes + at * element.size;
  if (element.kind == TypeKind::String) {
    *reinterpret_cast<std::string*>(bytes) = StringIn(value).View();
  } else if (const Slot slot = ToHost(state, symbol, value, element); !state.runtime.state.failed) {
    StoreScalar(element.scalar, bytes, slot);
    if (!element.IsAddress() || !IsRawInstance(*element.element)) return;
    // The host's variable may now be all that refers to the instance.
    if (slot != 0) state.runtime.pointees.Add(FromSlot<Object*>(value), FromSlot<void*>(slot), 1);
    state.runtime.pointees.HoldFor(bytes, FromSlot<std::uintptr_t>(slot));
  }
}

inline bool IsWritable(const Symbol& symbol) {
  return !symbol.external || (symbol.kind == Kind::Variable && !HostVariable(VariableOf(symbol)).readOnly);
}

}  // namespace scriptengine::detail::daedalus
