// The run-time errors of edition 2 that compiled code detects in line, and words here.
#pragma once

#include <cstdint>
#include <string>

#include "daedalus/runtime/library/value_text.h"
#include "daedalus/runtime/state.h"

namespace scriptengine::detail::daedalus {

SCRIPTENGINE_COLD inline void FailWithText(Runtime& runtime, const String& text) {
  runtime.Fail(Escaped(text.View(), "\t\n"));
}

SCRIPTENGINE_COLD inline void FailWithoutResult(Runtime& runtime) {
  runtime.Fail("this function has ended without a result, since a switch has met a value that its enum does not name");
}

SCRIPTENGINE_COLD inline void FailAssert(Runtime& runtime, const String& text) {
  runtime.Fail(Join("assertion failed: ", Escaped(text.View(), "\t\n")));
}

// `type` is that of the key, and `T` is what a register holds it as.
template <class T>
SCRIPTENGINE_COLD void FailMissingKey(Runtime& runtime, const TypeInfo& type, T key) {
  std::string name;
  if (type.id == TypeId::String) {
    name = Quote(StringIn(ToSlot(key)).View());
  } else if (type.id == TypeId::Reference) {
    const ClassShape* shape = ShapeIn(Record::Of(FromSlot<Object*>(ToSlot(key))));
    name = shape ? Join("for this instance of ", Quote(shape->name->View())) : "NULL";
  } else {
    name = SpeltValue(DataType(type), ToSlot(key), {}).View();
  }
  runtime.Fail(Join("the map has no key ", name));
}

SCRIPTENGINE_COLD inline std::string NoEnumValueText(const Symbol& ofEnum, std::int64_t number) {
  return Join("the enum ", Quote(ofEnum.Name()), ofEnum.type.Host() ? " cannot hold " : " has no value ", number);
}

// The host's enum takes any number that fits. Scripts hold it as an int, which has the same bits as an unsigned one.
inline bool HasEnumValue(const Symbol& ofEnum, std::int64_t number) {
  if (const NamedType* host = ofEnum.type.Host()) {
    const Scalar scalar = host->type->scalar;
    return HoldsInteger(SizeOf(scalar) > 4 ? Scalar::I32 : scalar, Scalar::I64, ToSlot(number)) &&
           (IsSigned(scalar) || number >= 0);
  }
  const auto low = static_cast<std::int32_t>(number);
  return low == number && EnumValueOf(ofEnum, low);
}

inline void RequireEnumValue(Runtime& runtime, const Symbol& ofEnum, std::int64_t number) {
  if (!HasEnumValue(ofEnum, number)) runtime.Fail(NoEnumValueText(ofEnum, number));
}

}  // namespace scriptengine::detail::daedalus
