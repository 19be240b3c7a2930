// The types of Daedalus. A type's size, whether the collector traces it, how it is spelled and what it converts to in a
// classic file are all decided here. check/edition2/conversions.h has the conversions of edition 2.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "binding/arithmetic.h"
#include "binding/named_types.h"
#include "support/text.h"

namespace scriptengine::detail::daedalus {

struct ImportedType;
struct Symbol;

enum class Edition : std::uint8_t { Classic = 1, Second };

// What sort of type it is. All references have the same id, whatever their class, and so do all arrays or lists.
enum class TypeId : std::uint8_t {
  Void,
  Int,
  Float,
  String,
  Func,  // The number of a function.
  Reference,
  Array,
  // Only edition 2 can spell these.
  Bool,  // It is held as an int that is 0 or 1.
  Long,
  Double,
  Enum,
  List,
  Map,
  Function,  // A function that scripts can call, or a method with its object.
  Task,      // The handle that `start` gives.
  Pointer,   // A void* of the host's, which scripts can only pass on.
  Value,     // A struct of the host's. It lies in place, and a register or a Slot holds its address.
  // No variable has the remaining types. They occur only in expressions.
  Dynamic,   // The result of a function that is called through the value stack, until its use says what it must be.
  Boxed,     // A Dynamic value that a task keeps while it waits.
  Presence,  // A reference of which it only matters whether it is null.
  Error,     // The type of whatever has been reported as wrong. It fits anywhere, so that no second message follows.
};

// How a value is held.
enum class Representation : std::uint8_t {
  Other,
  Number,     // In place.
  Collected,  // As the address of an object of the collector. That is never a null pointer.
};

// The description of one type. There is only one for each, so two types are equal if their descriptions are the same.
struct TypeInfo {
  TypeId id;
  std::string_view name;  // As a script spells it. Empty if it cannot, and for a type that is built from others.
  Scalar scalar;          // The machine type of a register that holds it.
  Representation representation;
  Symbol* ofClass = nullptr;  // Of a reference. Null for the type `instance`, which takes any class.
  Symbol* ofEnum = nullptr;
  const TypeInfo* item = nullptr;     // What an array, a list or a map holds, or what a function gives.
  const TypeInfo* key = nullptr;      // Of a map; or a function's last parameter, if it has any.
  const TypeInfo* shorter = nullptr;  // The same function without that parameter.
  std::uint32_t count = 1;            // Of an array's elements.
  int depth = 0;                      // How deeply other types nest inside it.
  // Of a reference, a value or an enum whose type the host has registered.
  const NamedType* host = nullptr;
  const ImportedType* imported = nullptr;  // Only of such a reference, which has no `ofClass`.
  bool isConst = false;
  const void* zero = nullptr;  // Of a value: as many zeros as it has bytes.
};

// One row for each TypeId, in the same order. A TypeTable makes all other types from these.
inline constexpr TypeInfo kBasicTypes[] = {
    {TypeId::Void, "void", Scalar::Void, Representation::Other},
    {TypeId::Int, "int", Scalar::I32, Representation::Number},
    {TypeId::Float, "float", Scalar::F32, Representation::Number},
    {TypeId::String, "string", kPointerScalar, Representation::Collected},
    {TypeId::Func, "func", Scalar::I32, Representation::Number},
    {TypeId::Reference, "instance", kPointerScalar, Representation::Collected},
    {TypeId::Array, "", Scalar::Void, Representation::Other},
    {TypeId::Bool, "bool", Scalar::I32, Representation::Number},
    {TypeId::Long, "long", Scalar::I64, Representation::Number},
    {TypeId::Double, "double", Scalar::F64, Representation::Number},
    {TypeId::Enum, "", Scalar::I32, Representation::Number},
    {TypeId::List, "", kPointerScalar, Representation::Collected},
    {TypeId::Map, "", kPointerScalar, Representation::Collected},
    {TypeId::Function, "", kPointerScalar, Representation::Collected},
    {TypeId::Task, "Task", kPointerScalar, Representation::Collected},
    {TypeId::Pointer, "pointer", kPointerScalar, Representation::Other},
    {TypeId::Value, "", kPointerScalar, Representation::Other},
    {TypeId::Dynamic, "", kPointerScalar, Representation::Other},
    {TypeId::Boxed, "", kPointerScalar, Representation::Collected},
    {TypeId::Presence, "", kPointerScalar, Representation::Other},
    {TypeId::Error, "", Scalar::I32, Representation::Other},
};

static_assert(
    [] {
      std::size_t row = 0;
      for (const TypeInfo& type : kBasicTypes) {
        if (static_cast<std::size_t>(type.id) != row++) return false;
      }
      return row == static_cast<std::size_t>(TypeId::Error) + 1;
    }(),
    "kBasicTypes needs one row for each TypeId, in the same order");

// A type, as a value that is as cheap to copy as a pointer. One that involves a class or an array belongs to a compile.
// So an object that outlives a reload keeps only what Lasting gives.
class DataType {
 public:
  constexpr DataType(TypeId id) : info_(&kBasicTypes[static_cast<std::size_t>(id)]) {}
  constexpr explicit DataType(const TypeInfo& info) : info_(&info) {}

  constexpr const TypeInfo& Info() const { return *info_; }
  constexpr TypeId Id() const { return info_->id; }

  // Comparing with an id asks for the sort of type: `type == TypeId::Reference` holds for references of every class.
  constexpr bool operator==(TypeId id) const { return info_->id == id; }
  constexpr bool operator!=(TypeId id) const { return info_->id != id; }

  constexpr bool Is(DataType other) const { return info_ == other.info_; }

  // Null unless it is a reference of one class.
  constexpr Symbol* Class() const { return info_->ofClass; }

  // Null unless the host has registered it.
  constexpr const NamedType* Host() const { return info_->host; }
  constexpr bool IsHostClass() const { return info_->imported != nullptr; }

  // What is no array counts as its own only element.
  constexpr bool IsArray() const { return info_->id == TypeId::Array; }
  constexpr DataType Element() const { return IsArray() ? Item() : *this; }
  constexpr std::uint32_t Count() const { return info_->count; }

  constexpr DataType Item() const { return DataType(*info_->item); }
  constexpr DataType Key() const { return DataType(*info_->key); }

  // Of a function.
  constexpr DataType Result() const { return Item(); }
  // It visits the parameters in order.
  template <class Visit>
  void ForEachParameter(const Visit& visit) const {
    if (!info_->shorter) return;
    DataType(*info_->shorter).ForEachParameter(visit);
    visit(Key());
  }

 private:
  const TypeInfo* info_;
};

constexpr Scalar ScalarFor(DataType type) { return type.Info().scalar; }
constexpr bool IsCollected(DataType type) { return type.Info().representation == Representation::Collected; }
constexpr bool IsNumber(DataType type) { return type.Info().representation == Representation::Number; }
constexpr bool IsInteger(DataType type) { return IsNumber(type) && !IsFloat(ScalarFor(type)); }
constexpr bool IsContainer(DataType type) { return type == TypeId::List || type == TypeId::Map; }
constexpr std::size_t BytesOf(DataType type) {
  const DataType element = type.Element();
  return type.Count() * (element == TypeId::Value ? element.Host()->type->size : SizeOf(ScalarFor(element)));
}
// In the collector's objects. A value that needs more is copied before the host sees it.
constexpr std::size_t AlignmentOf(DataType element) {
  return element == TypeId::Value ? std::min<std::size_t>(element.Host()->type->alignment, 8) : BytesOf(element);
}

// How such a value is stored, as a type that outlasts the compile. That of a value belongs to the module.
constexpr DataType Lasting(DataType type) { return type == TypeId::Value ? type : type.Id(); }

// Whether the value stack has a place for it.
constexpr bool FitsOnStack(DataType type) { return type.Id() < TypeId::List || type.Id() > TypeId::Value; }

// The type that the host sees. A number that is converted to it is then also right for a register.
constexpr Scalar HostScalarFor(DataType type) { return type == TypeId::Bool ? Scalar::Bool : ScalarFor(type); }

// The type that a classic file sees, or Error if it cannot use this one.
constexpr DataType AsClassic(DataType type) {
  if (type == TypeId::Bool || type == TypeId::Enum) return TypeId::Int;
  return type.IsHostClass() || (type.Id() >= TypeId::Long && type.Id() <= TypeId::Value) ? TypeId::Error : type;
}

// Whether a classic file lets a value go from one type to the other. A number goes to any that ranks at least as
// high in C's arithmetic. The classes of references are not compared, since only the checker knows their bases.
constexpr bool Converts(DataType from, DataType to) {
  if (IsNumber(from) && IsNumber(to)) return CommonType(ScalarFor(from), ScalarFor(to)) == ScalarFor(to);
  return from != TypeId::Void && from == to.Id();
}

// The type in which an operator works on two numbers.
constexpr DataType Wider(DataType left, DataType right) {
  if (left == TypeId::Error || right == TypeId::Error) return TypeId::Error;
  return Converts(right, left) ? left : right;
}

// The type as a message spells it: "int", "C_NPC", "string[3]" or "list<func(int) bool>".
SCRIPTENGINE_COLD inline std::string TypeName(DataType type) {
  if (type.IsArray()) return Join(TypeName(type.Item()), "[", type.Count(), "]");
  if (type == TypeId::List) return Join("list<", TypeName(type.Item()), ">");
  if (type == TypeId::Map) return Join("map<", TypeName(type.Key()), ", ", TypeName(type.Item()), ">");
  if (type != TypeId::Function) return Join(type.Info().isConst ? "const " : "", type.Info().name);
  std::string parameters;
  type.ForEachParameter([&](DataType one) { parameters += Join(parameters.empty() ? "" : ", ", TypeName(one)); });
  return Join("func(", parameters, ")", type.Result() == TypeId::Void ? "" : " " + TypeName(type.Result()));
}

// The same for a message about how a value is stored, to which its class makes no difference.
SCRIPTENGINE_COLD inline std::string StorageName(DataType type) { return TypeName(type.Class() ? type.Id() : type); }

// The type that this word stands for in every program, or Error if there is none.
inline DataType BasicTypeNamed(std::string_view word, Edition edition = Edition::Classic) {
  const bool isClassic = edition == Edition::Classic;
  const auto isSpelt = [&](std::string_view name) { return isClassic ? EqualIgnoringCase(name, word) : name == word; };
  for (const TypeInfo& type : kBasicTypes) {
    if (isClassic && type.id == TypeId::Bool) break;
    if (!type.name.empty() && isSpelt(type.name)) return type.id;
  }
  return isSpelt("funcref") ? TypeId::Func : TypeId::Error;
}

}  // namespace scriptengine::detail::daedalus
