// Converts between stack values and typed slots, by the rules that the compilers apply where they know the types.
#pragma once

#include <cstdint>
#include <string>

#include "binding/number_rules.h"
#include "runtime/callbacks.h"
#include "runtime/typed_function.h"
#include "runtime/variable.h"
#include "support/optional.h"
#include "values/stack_access.h"

namespace scriptengine::detail {

// For a script, nil is zero, and a float that came from C++ never becomes an integer, just as in a call that is
// checked when it compiles. A call through the stack has neither rule.
enum class Rules { Script, Stack };

SCRIPTENGINE_COLD inline void RefuseNumber(Runtime& runtime, Scalar to, Scalar from, Slot value,
                                           std::string_view what) {
  runtime.Fail(Join(what, ": ", MisfitText(NumberValue(from, value), to)));
}

// A number as another type, by the rule of number_rules.h. If it does not fit, this gives 0 and leaves a failure
// pending, in which `what` names the place. Not for a float to an integer.
inline Slot ConvertChecked(Runtime& runtime, Scalar to, Scalar from, Slot value, std::string_view what) {
  if (SCRIPTENGINE_UNLIKELY(!NumberFits(to, from, value))) {
    RefuseNumber(runtime, to, from, value, what);
    return 0;
  }
  return Convert(to, from, value);
}

// A result's slot as a value. A pointer stays a pointer, also one to characters.
inline Value ToValue(Runtime& runtime, const Type& type, Slot slot) {
  if (type.kind == TypeKind::Number) return NumberValue(type.scalar, slot);
  if (type.IsString()) return Value::Of(Tag::String, FromSlot<String*>(slot));
  Value value;
  if (type.IsAddress()) {
    value = Value::LightUserdata(FromSlot<void*>(slot));
    value.hostType = runtime.types.NumberOf(*type.element, type.toConst);
  } else if (type.kind == TypeKind::Object) {
    value = Value::Of(Tag::Userdata, FromSlot<Userdata*>(slot));
    value.hostType = runtime.types.NumberOf(type, false);
  }
  return value;
}

// The number, pointer or stack value that a variable holds now, or else the variable itself.
SCRIPTENGINE_NOINLINE inline Value ContentOf(Runtime& runtime, Variable& variable) {
  const Layout layout = variable.Current();
  if (layout.shape == Shape::Dynamic) return variable.held;
  if (!layout.HoldsOne(TypeKind::Number) && !layout.HoldsOne(TypeKind::Pointer)) return variable.AsValue();
  return ToValue(runtime, *layout.type, LoadScalar(layout.type->scalar, variable.bytes));
}

// Where a pointer or userdata points, and at what. `size` is 0 if it is not known.
struct HostLocation {
  void* address;
  Layout layout;
  std::size_t size;
  bool readOnly;
};

SCRIPTENGINE_NOINLINE inline Optional<HostLocation> HostLocationOf(Runtime& runtime, const Value& value) {
  if (Variable* variable = AsVariable(value)) {
    return HostLocation{variable->bytes, variable->Current(), variable->size, variable->readOnly};
  }
  if (value.tag == Tag::String) {
    const std::string_view text = AsString(value)->View();
    return HostLocation{const_cast<char*>(text.data()), {Shape::Text, TypeOf<char>()}, text.size() + 1, true};
  }
  if (value.tag != Tag::LightUserdata && value.tag != Tag::Userdata) return {};
  const Type& pointer = runtime.types.PointerAt(value.hostType);
  HostLocation place = {value.pointer, {Shape::One, pointer.element}, 0, pointer.toConst};
  if (Userdata* block = AsUserdata(value)) {
    place = {block->Data(), value.hostType == 0 ? Layout() : place.layout, block->Size(), false};
  } else if (value.tag == Tag::Userdata) {
    place.address = AddressOfUserdata(value);
    if (value.hostType == 0) place.layout.shape = Shape::Raw;
  }
  return place;
}

inline bool NumberFromValue(const Value& value, Scalar to, Rules rules, Slot& slot) {
  if (value.IsNil()) {
    slot = 0;
    return rules == Rules::Script || to == Scalar::Bool;
  }
  if (!IsNumeric(value)) return false;
  if (rules == Rules::Script && value.hostType != 0 && value.tag == Tag::Real && !IsFloat(to)) return false;
  const Optional<Slot> fitted = FitNumber(to, value);
  slot = fitted.value_or(0);
  return fitted.has_value();
}

inline bool HasZero(std::string_view text) { return text.find('\0') != text.npos; }

// C text must end where the string does: not at a zero inside it, and not past a host's array that is full.
SCRIPTENGINE_COLD inline bool LocationFits(const HostTypes& types, const Value& value, const HostLocation& place,
                                           const Type& wanted) {
  if (const Variable* variable = AsVariable(value)) {
    const bool runsOn =
        !variable->owned && place.layout.shape == Shape::Text && !HasZero({variable->bytes, variable->size});
    return !(runsOn && wanted.isCharacter && place.readOnly) && AddressFits(types, *variable, place.layout, wanted);
  }
  if (value.tag == Tag::String && wanted.isCharacter && HasZero(AsString(value)->View())) return false;
  const bool hasRoom = value.tag == Tag::LightUserdata || wanted.size <= place.size;
  if (place.layout.shape != Shape::Raw) {
    return types.Converts(*place.layout.type, wanted) && (wanted.kind != TypeKind::Array || hasRoom);
  }
  return wanted.kind == TypeKind::Void ||
         (wanted.isTrivial && hasRoom && ToSlot(place.address) % wanted.alignment == 0);
}

inline bool AddressFromValue(Runtime& runtime, const Value& value, const Type& to, Slot& slot) {
  const Type& wanted = to.kind == TypeKind::Object ? to : *to.element;
  slot = 0;
  if (value.IsNil() || ((value.tag == Tag::Integer || value.tag == Tag::Boolean) && value.bits == 0)) {
    return to.kind == TypeKind::Pointer;
  }
  if (TypedFunction* function = AsTypedFunction(value)) {
    function =
        wanted.kind == TypeKind::Code ? CallVirtual(&TypedFunction::CallableAs, *function, *wanted.signature) : nullptr;
    if (function) slot = ToSlot(*CallbackAddress(runtime, *function, *wanted.signature));
    return slot != 0;
  }
  const Optional<HostLocation> place = HostLocationOf(runtime, value);
  if (!place || (place->readOnly && to.IsAddress() && !to.toConst)) return false;
  if (!LocationFits(runtime.types, value, *place, wanted)) return false;
  slot = ToSlot(runtime.types.Upcast(*place->layout.type, wanted, place->address));
  return place->address || to.kind == TypeKind::Pointer;
}

inline bool TextFromValue(Runtime& runtime, const Value& value, Rules rules, Slot* slots) {
  std::string_view text;
  if (value.tag == Tag::String) {
    text = AsString(value)->View();
  } else if (const Variable* variable = AsVariable(value)) {
    const Layout layout = variable->Current();
    if (!layout.HoldsString() && layout.shape != Shape::Text && layout.shape != Shape::Raw) return false;
    text = variable->Characters(layout);
  } else if (value.tag == Tag::LightUserdata && IsByte(*runtime.types.PointerAt(value.hostType).element)) {
    if (value.pointer) text = static_cast<const char*>(value.pointer);
  } else if (!value.IsNil() || rules == Rules::Stack) {
    return false;
  }
  slots[0] = ToSlot(text.data());
  slots[1] = text.size();
  return true;
}

// Fills the slots of a parameter. They may point into the value, which the caller keeps alive.
inline bool FromValue(Runtime& runtime, Value value, const Type& to, Rules rules, Slot* slots) {
  if (Variable* variable = AsVariable(value)) {
    const Layout layout = variable->Current();
    if (to.kind == TypeKind::Number && layout.shape == Shape::Raw) {
      if (variable->size < to.size) return false;
      *slots = LoadScalar(to.scalar, variable->bytes);
      return true;
    }
    if (layout.HoldsOne(TypeKind::String) && to.IsCharPointer() && to.toConst) {
      *slots = ToSlot(variable->Characters(layout).data());
      return !HasZero(variable->Characters(layout));
    }
    if (to.kind == TypeKind::Number && layout.IsList()) {
      const Value first = ToValue(runtime, *layout.type, LoadScalar(layout.type->scalar, variable->bytes));
      return NumberFromValue(first, to.scalar, rules, *slots);
    }
    const bool givesAddress =
        to.IsAddress() && layout.shape == Shape::One &&
        (layout.type->kind != TypeKind::Pointer || WantsAddressOfPointer(runtime.types, *layout.type, *to.element));
    if (!givesAddress) value = ContentOf(runtime, *variable);
  }
  if (to.kind == TypeKind::Number) return NumberFromValue(value, to.scalar, rules, *slots);
  if (to.IsString()) return TextFromValue(runtime, value, rules, slots);
  if (to.kind != TypeKind::Callback) return AddressFromValue(runtime, value, to, *slots);
  TypedFunction* function = AsTypedFunction(value);
  *slots = ToSlot(function);
  return function ? SameSlots(*function->signature, *to.signature) : value.IsNil();
}

// How many arguments a function of that many parameters has been given. __unm and __len get their one operand twice.
inline std::size_t ArgumentCount(Stack& stack, std::size_t parameters) {
  const auto count = static_cast<std::size_t>(stack.GetTop());
  // Two equal strings are one object too, but they are two arguments.
  const bool isOneOperand = count == 2 && StackAccess::At(stack, 1).tag > Tag::String && stack.RawEqual(1, 2);
  return parameters == 1 && isOneOperand ? 1 : count;
}

// The slot of an argument in a C function's `...`, and its type; Void if the value cannot go there.
SCRIPTENGINE_COLD inline Scalar VariadicFromValue(Runtime& runtime, Value value, Slot& slot) {
  if (Variable* variable = AsVariable(value)) {
    const Layout layout = variable->Current();
    if (layout.HoldsOne(TypeKind::String)) {
      slot = ToSlot(variable->Characters(layout).data());
      return HasZero(variable->Characters(layout)) ? Scalar::Void : kPointerScalar;
    }
    value = ContentOf(runtime, *variable);
  }
  if (value.tag == Tag::String && HasZero(AsString(value)->View())) return Scalar::Void;
  slot = value.bits;
  if (value.tag == Tag::Real) return Scalar::F64;
  if (IsNumeric(value)) return Promoted(NaturalScalar(value));
  const Optional<HostLocation> place = HostLocationOf(runtime, value);
  slot = place ? ToSlot(place->address) : 0;
  return place || value.IsNil() ? kPointerScalar : Scalar::Void;
}

// What a value is, for a message.
SCRIPTENGINE_COLD inline std::string ValueText(Runtime& runtime, Value value) {
  if (Variable* variable = AsVariable(value)) {
    value = ContentOf(runtime, *variable);
    if (AsVariable(value)) return LayoutText(variable->Current(), variable->size);
  }
  if (const TypedFunction* function = AsTypedFunction(value)) {
    return Join("a function ", SignatureText("", *function->signature));
  }
  if (value.IsNumber()) {
    return Join("the ", value.hostType ? ScalarName(NaturalScalar(value)) : "number", " ", ExactNumberText(value));
  }
  if (value.tag == Tag::String && HasZero(AsString(value)->View())) return "a string with a zero byte inside";
  const bool typed = value.tag == Tag::LightUserdata || (value.tag == Tag::Userdata && value.hostType != 0);
  if (typed) return Join(value.pointer ? "a " : "a null ", TypeText(runtime.types.PointerAt(value.hostType)));
  static constexpr char kNames[][11] = {"nil",      "a boolean", "",           "",           "",
                                        "a string", "a table",   "a function", "a userdata", "a thread"};
  return kNames[static_cast<std::size_t>(value.tag)];
}

SCRIPTENGINE_COLD inline std::string MismatchText(Runtime& runtime, const Value& value, const Type& wanted) {
  TypedFunction* function = AsTypedFunction(value);
  const Signature* code = wanted.IsCodePointer() ? wanted.element->signature : nullptr;
  if (function && code && code->trampolines &&
      (function = CallVirtual(&TypedFunction::CallableAs, *function, *code)) != nullptr) {
    // The types fit, so the cause is that no address is left.
    const Result<CodeAddress> address = CallbackAddress(runtime, *function, *code);
    if (!address) return address.Error().message;
  }
  return Join("expected ", TypeText(wanted), ", but got ", ValueText(runtime, value));
}

}  // namespace scriptengine::detail
