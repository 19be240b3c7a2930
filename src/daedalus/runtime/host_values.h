// Which Daedalus type each C++ type stands for, and the conversions between the two and to and from stack values.
// A conversion that fails leaves the failure pending.
#pragma once

#include <array>
#include <string>

#include "binding/marshal.h"
#include "daedalus/runtime/unit.h"
#include "support/optional.h"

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

// The std::vector, map or smart pointer that crosses by copy for this type, or null. What the host would change in a
// copy is lost, so toward it a reference must be const.
inline const Container* ContainerOf(const Type& type, Toward toward) {
  if (type.kind != TypeKind::Reference) return type.container;
  return type.toConst || toward == Toward::Script ? type.element->container : nullptr;
}

inline bool IsSmartPointer(const Container* container) { return container && container->IsSmartPointer(); }

inline bool IsUntypedPointer(const Type& type) {
  return type.kind == TypeKind::Pointer && type.element->kind == TypeKind::Void;
}

// For a reference of a class that the host has registered.
inline bool ReferenceCrosses(DataType ours, const Type& theirs, Toward toward) {
  const Container* container = ContainerOf(theirs, toward);
  const Type& pointer = IsSmartPointer(container) ? *container->item : theirs;
  if (!pointer.IsAddress() || pointer.element->kind != TypeKind::Object) return false;
  if (IsRawInstance(*pointer.element)) return true;
  const NamedType& named = *ours.Host();
  if (toward == Toward::Host)
    return (pointer.toConst || !ours.Info().isConst) && named.types->Converts(*named.type, *pointer.element);
  return (ours.Info().isConst || !pointer.toConst) && named.types->Converts(*pointer.element, *named.type);
}

// A value is copied, so the host can take or give it only in ways by which it would not see a change.
inline bool ValueCrosses(DataType ours, const Type& theirs) {
  return SameType(theirs.kind == TypeKind::Reference && theirs.toConst ? *theirs.element : theirs, *ours.Host()->type);
}

// Whether a value can go between the two types. Whether a number fits is seen only when it does.
inline bool Crosses(DataType ours, const Type& theirs, Toward toward) {
  if (ours.IsHostClass()) return ReferenceCrosses(ours, theirs, toward);
  if (ours == TypeId::Value) return ValueCrosses(ours, theirs);
  if (ours == TypeId::Pointer) return IsUntypedPointer(theirs);
  if (ours == TypeId::Enum && ours.Host() && theirs.IsEnum()) return ExactlySameType(*ours.Host()->type, theirs);
  if (IsContainer(ours)) {
    const Container* container = ContainerOf(theirs, toward);
    if (!container || container->IsSmartPointer() || (ours == TypeId::Map) != (container->key != nullptr)) return false;
    // Two keys must not become one.
    const bool keysCross =
        !container->key || (Crosses(ours.Key(), *container->key, toward) &&
                            (ours.Key() == TypeId::Bool) == (container->key->scalar == Scalar::Bool));
    return keysCross && Crosses(ours.Item(), *container->item, toward);
  }
  if (ours == TypeId::Function) return toward == Toward::Host && CallbackSignatureOf(theirs);
  if (IsNumber(ours)) ours = IsInteger(ours) ? TypeId::Int : TypeId::Float;
  const DataType type = DataTypeOf(theirs, toward);
  return toward == Toward::Host ? Converts(ours, type) : Converts(type, ours);
}

// The type of what a call gives. A reference to a number, a string or a pointer gives its value.
inline const Type& ValueTypeOf(const Signature& signature) {
  const Type& result = *signature.result;
  return result.kind == TypeKind::Reference && result.element->kind != TypeKind::Object ? *result.element : result;
}

// Why a parameter or result of this type cannot be used, and what to do.
SCRIPTENGINE_COLD inline std::string NoSuchType(const Type& type, Edition edition = Edition::Classic) {
  const bool isClassic = edition == Edition::Classic;
  const char* advice = "wrap the function in one that uses numbers, strings or pointers to bound structs";
  if (type.container && isClassic) {
    advice = "a std::vector, a map or a smart pointer crosses only to a file that starts with 'edition 2;'";
  } else if (type.container) {
    advice = "give what it holds to RegisterType or RegisterValue";
  } else if (type.kind == TypeKind::Object) {
    advice = isClassic ? "a struct crosses as a pointer or reference, once Module::Bind has bound a class to it"
                       : "a struct crosses by value once it has been given to RegisterValue";
  }
  return Join(TypeText(type), ", which no ", type.container && isClassic ? "classic" : "Daedalus", " type can hold; ",
              advice);
}

// Whether calls can cross between the two. The caller may drop a result. With `hasReceiver`, the function is a method
// whose object is known already.
inline bool Matches(const Symbol& function, const Signature& signature, Toward calls, bool hasReceiver = false) {
  const std::uint32_t count = function.parameterCount - (hasReceiver ? 1 : 0);
  if (signature.variadic ? count < signature.count : count != signature.count) return false;
  const Symbol* parameter = hasReceiver ? function.first->next : function.first;
  for (std::uint32_t index = 0; index < signature.count; ++index, parameter = parameter->next) {
    const Type& theirs = *signature.parameters[index];
    if (!Crosses(parameter->type.Element(), theirs, calls)) return false;
    // The script would change only its own copy.
    if (ContainerOf(theirs, Toward::Script) && !ContainerOf(theirs, Toward::Host) &&
        (IsContainer(parameter->type) || parameter->type.IsHostClass()))
      return false;
  }
  if (signature.result->kind == TypeKind::Pause)
    return function.isTask && (calls == Toward::Script || FitsOnStack(function.type));
  if (function.isTask && calls == Toward::Script) return false;
  if (calls == Toward::Host)
    return function.type == TypeId::Void || Crosses(function.type, ValueTypeOf(signature), Toward::Script);
  return signature.result->kind == TypeKind::Void ||
         (function.type != TypeId::Function && Crosses(function.type, *signature.result, Toward::Host));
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

// The reference for the smart pointer at that address.
inline Object* WrapSmartPointer(State& state, const Container& container, const void* address) {
  struct Work {
    State& state;
    const Container& container;
    Object* reference;
  };
  Work work = {state, container, nullptr};
  const auto visit = [](void* context, const Slot*, const Slot* item) {
    auto& [module, smart, reference] = *static_cast<Work*>(context);
    reference = Wrap(module, FromSlot<void*>(item[0]), *smart.item->element, smart.item->toConst);
    if (!reference || !IsRegistered(Record::Of(reference))) return false;
    Share(module, *static_cast<HostEntry*>(reference), *FromSlot<const std::shared_ptr<void>*>(item[1]),
          smart.ownership == Ownership::Weak);
    return false;
  };
  container.forEach(address, visit, &work);
  return work.reference;
}

// Makes the smart pointer at that address, which is empty, lead to the reference's object.
inline void UnwrapSmartPointer(const State& state, Object* reference, const Container& container, void* address,
                               const Symbol& place) {
  void* pointer = Unwrap(state, reference, *container.item);
  if (!pointer) return;
  const Record& record = Record::Of(reference);
  if (!IsRegistered(record) || !OwnerOf(record)) {
    return state.runtime.Fail(Join(Quote(place.Name()), ": a smart pointer is wanted, but the host has given this ",
                                   Quote(ShapeIn(record)->name->View()), " only as a plain pointer or reference"));
  }
  const std::shared_ptr<void> owner = OwnerOf(record)->weak.lock();
  const Slot item[] = {ToSlot(pointer), ToSlot(&owner)};
  if (owner.use_count() > 0) container.add(address, nullptr, item);
}

// From the slots of an argument to a value of that type, which is no list or map. `to` is named if that fails. A string
// or reference is safe until the next is made.
SCRIPTENGINE_ALWAYS_INLINE Slot FromHost(State& state, const Type& from, const Slot* slots, DataType type,
                                         const Symbol& to) {
  if (type == TypeId::Reference) {
    const Container* container = type.IsHostClass() ? ContainerOf(from, Toward::Script) : nullptr;
    if (container) return ToSlot(WrapSmartPointer(state, *container, FromSlot<void*>(*slots)));
    return ToSlot(Wrap(state, FromSlot<void*>(*slots), *from.element, from.toConst));
  }
  if (type != TypeId::String) return NumberFor(state.runtime, HostScalarFor(type), from.scalar, *slots, to);
  const Slot text[] = {slots[0], from.IsString() ? slots[1] : kUnknownLength};
  return ToSlot(state.runtime.NewText(TextIn(text)));
}

// The other way, to the slot of a result.
SCRIPTENGINE_ALWAYS_INLINE Slot ToHost(const State& state, DataType type, const Symbol& from, Slot value,
                                       const Type& to) {
  Runtime& runtime = state.runtime;
  if (to.kind == TypeKind::Void) return 0;
  if (type == TypeId::Value) return CopyToHeap(runtime, FromSlot<const void*>(value), to);
  if (!IsCollected(type)) return NumberFor(runtime, to.scalar, HostScalarFor(type), value, from);
  runtime.fresh = Value::Of(type == TypeId::String ? Tag::String : Tag::Userdata, FromSlot<Object*>(value));
  if (type == TypeId::Reference) return ToSlot(Unwrap(state, FromSlot<Object*>(value), to));
  return to.IsString() ? value : ToSlot(CharactersFor(runtime, *FromSlot<String*>(value), from));
}

// False leaves a failure pending.
inline bool RequireStackType(Runtime& runtime, DataType type) {
  if (FitsOnStack(type)) return true;
  runtime.Fail(Join("a ", TypeName(type), " cannot go through the value stack"));
  return false;
}

// An instance's hostType lets a typed function take it as a pointer.
inline Value ToStackValue(Runtime& runtime, DataType type, Slot slot) {
  if (!RequireStackType(runtime, type)) return {};
  if (!IsCollected(type)) return NumberValue(HostScalarFor(type), slot);
  if (type == TypeId::String) return Value::Of(Tag::String, FromSlot<Object*>(slot));
  Record& record = Record::Of(FromSlot<Object*>(slot));
  if (IsNull(&record)) return {};
  Value value = Value::Of(Tag::Userdata, &record);
  value.hostType = runtime.types.NumberOf(ShapeIn(record)->host ? *ShapeIn(record)->host : *TypeOf<RawInstance>(),
                                          IsRegistered(record) ? type.Info().isConst : !record.writable);
  return value;
}

// Nil is null, and for a script also 0 or "". `what` names the place in a message.
inline Slot FromStackValue(State& state, Value value, DataType type, Rules rules, std::string_view what) {
  Runtime& runtime = state.runtime;
  if (!RequireStackType(runtime, type)) return 0;
  if (type == TypeId::Reference && AsVariable(value)) value = ContentOf(runtime, *AsVariable(value));
  Slot slots[2];
  if (value.IsNil() && (rules == Rules::Script || type == TypeId::Reference)) return state.Zero(type);
  if (type == TypeId::Reference && value.tag == Tag::LightUserdata && !value.pointer) return state.Zero(type);
  if (type != TypeId::Reference) {
    const Type& from = type == TypeId::String ? *TypeOf<std::string_view>() : *NumberType(HostScalarFor(type));
    if (FromValue(runtime, value, from, rules, slots))
      return type == TypeId::String ? ToSlot(runtime.NewText(TextIn(slots))) : *slots;
  } else if (AsRecord(value)) {
    return ToSlot(OwnInstance(state, Record::Of(value.object)));
  } else if (value.tag == Tag::LightUserdata || AsVariable(value)) {
    const Optional<HostLocation> place = HostLocationOf(runtime, value);
    if (place && place->layout.HoldsOne(TypeKind::Object) &&
        !(place->readOnly && type.IsHostClass() && !type.Info().isConst)) {
      return ToSlot(Wrap(state, place->address, *place->layout.type, place->readOnly));
    }
  }
  runtime.Fail(Join(Quote(what), ": expected ", StorageName(type == TypeId::Enum ? TypeId::Int : type), ", but got ",
                    ValueText(runtime, value)));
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

inline bool ReturnsPause(const Symbol& function) {
  const TypedFunction* typed = function.external ? TypedCallee(function) : nullptr;
  return typed && typed->signature->result->kind == TypeKind::Pause;
}

inline Variable& VariableOf(const Symbol& symbol) { return *static_cast<Variable*>(symbol.object); }

// An element of any variable or constant that is in memory.
inline Slot ReadVariable(State& state, const Symbol& symbol, std::int32_t index) {
  const auto at = static_cast<std::size_t>(index);
  if (!symbol.IsHostVariable()) return ValueOf(symbol, at);
  const Variable& variable = VariableOf(symbol);
  const Type& element = *variable.layout.type;
  char* bytes = variable.bytes + at * element.size;
  if (symbol.type.Element() == TypeId::Value) return ToSlot(bytes);
  if (IsSmartPointer(element.container)) return ToSlot(WrapSmartPointer(state, *element.container, bytes));
  if (element.kind == TypeKind::Object) return ToSlot(Wrap(state, bytes, element, variable.readOnly));
  if (variable.layout.shape == Shape::Text) return ToSlot(state.runtime.NewText(variable.Characters(variable.layout)));
  if (element.IsString()) return ToSlot(state.runtime.NewText(CharactersAt(element, bytes)));
  const Slot slot = LoadScalar(element.scalar, bytes);
  return FromHost(state, element, &slot, symbol.type.Element(), symbol);
}

inline void WriteVariable(State& state, const Symbol& symbol, std::int32_t index, Slot value) {
  const auto at = static_cast<std::size_t>(index);
  if (!symbol.external) return WriteCell(state.runtime.heap, symbol, at, value);
  const Variable& variable = VariableOf(symbol);
  const Type& element = *variable.layout.type;
  char* bytes = variable.bytes + at * element.size;
  if (symbol.type.Element() == TypeId::Value) {
    StoreAt(symbol.type.Element(), bytes, value);
  } else if (element.kind == TypeKind::String) {
    *reinterpret_cast<std::string*>(bytes) = StringIn(value).View();
  } else if (const Slot slot = ToHost(state, symbol.type.Element(), symbol, value, element);
             !state.runtime.state.failed) {
    StoreScalar(element.scalar, bytes, slot);
    if (!element.IsAddress() || !IsRawInstance(*element.element)) return;
    // The host's variable may now be all that refers to the instance.
    if (slot != 0) state.runtime.pointees.Add(FromSlot<Object*>(value), FromSlot<void*>(slot), 1);
    state.runtime.pointees.HoldFor(bytes, FromSlot<std::uintptr_t>(slot));
  }
}

inline bool IsWritable(const Symbol& symbol) {
  if (symbol.isReadOnly) return false;
  if (!symbol.external || symbol.kind != Kind::Variable) return !symbol.external;
  return !(symbol.type.Element() == TypeId::Value ? VariableOf(symbol).readOnly
                                                  : HostVariable(VariableOf(symbol)).readOnly);
}

}  // namespace scriptengine::detail::daedalus
