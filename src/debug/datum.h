// A value that the debugger looks at, of either language or of the host's, and its text. Reading one runs no script and
// none of the host's functions, and makes no object.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <utility>

#include "daedalus/runtime/host_classes.h"
#include "daedalus/runtime/library/maps.h"
#include "daedalus/runtime/library/value_text.h"
#include "daedalus/runtime/tasks/task.h"
#include "runtime/variable.h"
#include "support/optional.h"

namespace scriptengine::detail::debug {

using daedalus::DataType;
using daedalus::TypeId;

struct Datum {
  enum class Kind : std::uint8_t {
    Script,  // Of the Daedalus type `type`.
    Host,    // Of the C++ type `host`.
    Row,     // `count` values of that type, side by side. If they are characters, they are text up to a zero.
    List,    // The elements of `buffer`, which are of several types.
    Text,    // `text`, which is a string unless `host` is null. Then it describes something that cannot be looked into.
  };

  Slot Read() const {
    if (!address) return bits;
    return kind == Kind::Script ? daedalus::LoadAt(type, address) : LoadScalar(host->scalar, address);
  }

  Kind kind = Kind::Text;
  std::string name;
  DataType type = TypeId::Void;
  daedalus::Unit* unit = nullptr;
  const Type* host = nullptr;
  std::size_t count = 0;
  const Variable* buffer = nullptr;
  std::string text;
  char* address = nullptr;  // Null if it is only a value, which is then `bits`.
  Slot bits = 0;
  Object* holder = nullptr;  // The collector's object that the address lies in.
  bool isReadOnly = false;
  bool mayBeSetToNull = true;
};

inline Datum Described(std::string text) {
  Datum datum;
  datum.text = std::move(text);
  return datum;
}

inline Datum TextDatum(std::string_view text) {
  Datum datum = Described(std::string(text));
  datum.host = TypeOf<std::string>();
  return datum;
}

inline Datum HostValue(const Type& type, Slot bits) {
  Datum datum;
  datum.kind = Datum::Kind::Host;
  datum.host = &type;
  datum.bits = bits;
  return datum;
}

inline Datum NumberDatum(Scalar type, Slot bits) { return HostValue(*NumberType(type), bits); }

inline Datum HostPlace(const Type& type, char* address, bool isReadOnly) {
  Datum datum = HostValue(type, 0);
  datum.address = address;
  datum.isReadOnly = isReadOnly;
  if (type.kind != TypeKind::Array) return datum;
  datum.kind = Datum::Kind::Row;
  datum.host = type.element;
  datum.count = type.element->size > 0 ? type.size / type.element->size : 0;
  return datum;
}

inline Datum ScriptValue(daedalus::Unit* unit, DataType type, Slot bits) {
  if (type == TypeId::Value) return HostPlace(*type.Host()->type, FromSlot<char*>(bits), true);
  Datum datum;
  datum.kind = Datum::Kind::Script;
  datum.unit = unit;
  datum.type = type;
  datum.bits = bits;
  return datum;
}

inline Datum ScriptPlace(daedalus::Unit* unit, DataType type, char* address, Object* holder, bool isReadOnly) {
  Datum datum = ScriptValue(unit, type, 0);
  datum.address = address;
  datum.holder = holder;
  datum.isReadOnly = isReadOnly;
  return datum;
}

// Of the value stack.
inline Datum StackDatum(Runtime& runtime, const Value& value) {
  if (IsNumeric(value)) return NumberDatum(NaturalScalar(value), FitNumber(NaturalScalar(value), value).value_or(0));
  if (value.tag == Tag::String) return TextDatum(AsString(value)->View());
  if (value.tag == Tag::LightUserdata) return HostValue(runtime.types.PointerAt(value.hostType), ToSlot(value.pointer));
  Variable* variable = AsVariable(value);
  if (!variable) return Described(ValueText(runtime, value));
  const Layout layout = variable->Current();
  if (layout.shape == Shape::Dynamic)
    return AsVariable(variable->held) ? Described("a buffer") : StackDatum(runtime, variable->held);
  const Type& element = layout.shape == Shape::Raw    ? *TypeOf<std::uint8_t>()
                        : layout.shape == Shape::Text ? *TypeOf<char>()
                                                      : *layout.type;
  Datum datum = HostPlace(element, variable->bytes, variable->readOnly);
  datum.holder = variable;
  if (layout.shape == Shape::One) return datum;
  datum.kind = layout.shape == Shape::Mixed ? Datum::Kind::List : Datum::Kind::Row;
  datum.host = &element;
  datum.buffer = variable;
  datum.count = layout.shape == Shape::Mixed ? variable->fields.size() : variable->size / element.size;
  return datum;
}

struct Number {
  Scalar type;
  Slot bits;
};

inline Optional<Number> NumberIn(const Datum& datum) {
  if (datum.kind == Datum::Kind::Host && datum.host->kind == TypeKind::Number)
    return Number{datum.host->scalar, Extended(datum.host->scalar, datum.Read())};
  if (datum.kind != Datum::Kind::Script || !IsNumber(datum.type)) return {};
  return Number{HostScalarFor(datum.type), Extended(ScalarFor(datum.type), datum.Read())};
}

inline Optional<std::string_view> TextIn(const Datum& datum) {
  if (datum.kind == Datum::Kind::Text) return datum.host ? Optional<std::string_view>(datum.text) : std::nullopt;
  if (datum.kind == Datum::Kind::Script && datum.type == TypeId::String)
    return datum.Read() != 0 ? daedalus::StringIn(datum.Read()).View() : std::string_view();
  if (datum.kind == Datum::Kind::Row && datum.host->isCharacter) {
    const std::string_view all(datum.address, datum.count);
    return all.substr(0, all.find('\0'));
  }
  if (datum.kind != Datum::Kind::Host) return {};
  if (datum.host->IsString()) return CharactersAt(*datum.host, datum.address);
  // A pointer to char that is not const may as well lead to bytes without a zero.
  if (datum.host->IsCharPointer() && datum.host->toConst && datum.Read() != 0)
    return std::string_view(FromSlot<const char*>(datum.Read()));
  return {};
}

// What a reference, a container or a pointer leads to, which may be null. Empty for any other value.
inline Optional<void*> TargetOf(const Datum& datum) {
  if (datum.kind == Datum::Kind::Host && datum.host->IsAddress()) return FromSlot<void*>(datum.Read());
  if (datum.kind != Datum::Kind::Script || IsNumber(datum.type) || datum.type.IsArray() || TextIn(datum)) return {};
  auto* object = FromSlot<Object*>(datum.Read());
  if (!object || datum.type == TypeId::Pointer) return object;
  if (datum.type == TypeId::Task) return daedalus::Task::Of(object);
  if (datum.type == TypeId::Function && static_cast<daedalus::FunctionValue*>(object)->number == 0) return nullptr;
  return datum.type == TypeId::Reference && daedalus::IsNull(object) ? nullptr : object;
}

// A container in an object of an earlier compile has a type that does not name its items.
inline std::string TypeTextOf(const Datum& datum) {
  switch (datum.kind) {
    case Datum::Kind::Script: {
      const DataType type = datum.type;
      const bool isVague = !type.Info().item && (IsContainer(type) || type == TypeId::Function);
      return isVague ? "" : TypeName(type);
    }
    case Datum::Kind::Host: return TypeText(*datum.host);
    case Datum::Kind::Row: return Join(TypeText(*datum.host), "[", datum.count, "]");
    case Datum::Kind::List: return "list";
    case Datum::Kind::Text: break;
  }
  return datum.host ? "string" : "";
}

inline std::string QuotedText(std::string_view text) {
  constexpr std::size_t kLongest = 10000;
  std::string inner;
  for (const char character : text.substr(0, kLongest)) {
    const std::size_t special = std::string_view("\"\\\n\r\t").find(character);
    inner += special == text.npos ? std::string(1, character) : Join("\\", "\"\\nrt"[special]);
  }
  return Join("\"", Escaped(inner), text.size() > kLongest ? "\"..." : "\"");
}

inline std::string AddressText(const void* address) {
  return Join("0x", daedalus::SpeltValue(TypeId::Long, ToSlot(address), {0, -1, false, true}).View());
}

}  // namespace scriptengine::detail::debug
