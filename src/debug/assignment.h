// Changes a variable for the debugger. It stores only what the script itself could have stored there.
#pragma once

#include <cstring>
#include <string>

#include "debug/evaluator.h"
#include "support/optional.h"

namespace scriptengine::detail::debug {

inline Result<> AssignNumber(const Datum& place, Scalar type, Number number) {
  const Value value = NumberValue(number.type, number.bits);
  if ((IsFloat(number.type) && !IsFloat(type)) || !NumberFits(type, number.type, number.bits))
    return Refusal(ExactNumberText(value), " does not fit ", TypeTextOf(place));
  const Slot bits = Convert(type, number.type, number.bits);
  const bool isOfScript = place.kind == Datum::Kind::Script;
  const daedalus::Symbol* ofEnum = isOfScript ? place.type.Info().ofEnum : nullptr;
  if (ofEnum && !daedalus::EnumValueOf(*ofEnum, FromSlot<std::int32_t>(bits)))
    return Refusal("the enum ", Quote(ofEnum->Name()), " has no value ", ExactNumberText(value));
  StoreScalar(isOfScript ? ScalarFor(place.type) : type, place.address, bits);
  return {};
}

inline void AssignObject(Heap& heap, const Datum& place, Object* object) {
  StoreScalar(kPointerScalar, place.address, ToSlot(object));
  if (place.holder) heap.collector.NoteStore(place.holder, object);
}

inline Result<> AssignText(Heap& heap, const Datum& place, const std::string& text) {
  if (place.kind == Datum::Kind::Script) {
    String* string = heap.Intern(text);
    if (!string) return heap.GetMemory().Exhausted();
    AssignObject(heap, place, string);
  } else if (place.kind == Datum::Kind::Row) {
    if (text.size() >= place.count) return Refusal("there is room for only ", Plural(place.count - 1, "character"));
    std::memcpy(place.address, text.c_str(), text.size() + 1);
  } else if (place.host->kind == TypeKind::String) {
    *reinterpret_cast<std::string*>(place.address) = text;
  } else {
    return Refusal(Quote(place.name), " only points to its text");
  }
  return {};
}

// The value is a reference, a container or a function that is not null.
inline bool MayHold(const Datum& place, const Datum& value) {
  if (value.kind != Datum::Kind::Script || value.unit != place.unit) return false;
  const daedalus::Symbol* ofClass = place.type.Class();
  if (ofClass && value.type == TypeId::Reference)
    return daedalus::ShapeIn(Record::Of(FromSlot<Object*>(value.Read())))->Is(daedalus::ShapeOf(*ofClass));
  // A constant list must stay the only one of its kind.
  return value.type.Is(place.type) && !TypeTextOf(place).empty() && !(IsContainer(place.type) && value.isReadOnly);
}

inline Result<> Assign(Heap& heap, const Datum& place, const Datum& value) {
  const bool isOfScript = place.kind == Datum::Kind::Script;
  if (!place.address || place.isReadOnly || (isOfScript && place.type == TypeId::Func))
    return Refusal(Quote(place.name), " cannot be changed");
  const Optional<Number> before = NumberIn(place);
  if (const Optional<Number> number = NumberIn(value); number && before)
    return AssignNumber(place, before->type, *number);
  if (const Optional<std::string_view> text = TextIn(value); text && TextIn(place))
    return AssignText(heap, place, std::string(*text));
  const Optional<void*> target = isOfScript && IsCollected(place.type) ? TargetOf(value) : std::nullopt;
  if (target && !*target && place.type == TypeId::Reference) {
    if (!place.mayBeSetToNull) return Refusal("the code here counts on ", Quote(place.name), " not becoming NULL");
    AssignObject(heap, place, place.unit->state.null);
  } else if (target && *target && MayHold(place, value)) {
    AssignObject(heap, place, FromSlot<Object*>(value.Read()));
  } else {
    return Refusal(Quote(place.name), " is ", TypeTextOf(place), ", and cannot be given ", TypeTextOf(value));
  }
  return {};
}

}  // namespace scriptengine::detail::debug
