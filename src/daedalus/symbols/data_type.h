// The types of Daedalus. A type's size, whether the collector traces it, what it converts to and how it is spelled are
// all decided in this file.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "binding/arithmetic.h"
#include "support/text.h"

namespace scriptengine::detail::daedalus {

struct Symbol;

// What sort of type it is. All references have the same id, whatever their class, and so do all arrays.
enum class TypeId : std::uint8_t {
  Void,
  Int,
  Float,
  String,
  Func,  // The number of a function.
  Reference,
  Array,
  // No variable has the remaining types. They occur only in expressions.
  Dynamic,   // The result of a function that is called through the value stack, until its use says what it must be.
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
  std::string_view name;  // As a script spells it. Empty if it cannot, and for an array.
  Scalar scalar;          // The machine type of a register that holds it.
  Representation representation;
  Symbol* ofClass = nullptr;          // Of a reference. Null for the type `instance`, which takes any class.
  const TypeInfo* element = nullptr;  // Of an array.
  std::uint32_t count = 1;            // Of an array's elements.
};

// One row for each TypeId, in the same order. A TypeTable makes the references of a class and the arrays from these.
inline constexpr TypeInfo kBasicTypes[] = {
    {TypeId::Void, "void", Scalar::Void, Representation::Other},
    {TypeId::Int, "int", Scalar::I32, Representation::Number},
    {TypeId::Float, "float", Scalar::F32, Representation::Number},
    {TypeId::String, "string", kPointerScalar, Representation::Collected},
    {TypeId::Func, "func", Scalar::I32, Representation::Number},
    {TypeId::Reference, "instance", kPointerScalar, Representation::Collected},
    {TypeId::Array, "", Scalar::Void, Representation::Other},
    {TypeId::Dynamic, "", kPointerScalar, Representation::Other},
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
// So an object that outlives a reload keeps only a TypeId.
class DataType {
 public:
  constexpr DataType(TypeId id) : info_(&kBasicTypes[static_cast<std::size_t>(id)]) {}
  constexpr explicit DataType(const TypeInfo& info) : info_(&info) {}

  constexpr const TypeInfo& Info() const { return *info_; }
  constexpr TypeId Id() const { return info_->id; }

  // Comparing with an id asks for the sort of type: `type == TypeId::Reference` holds for references of every class.
  constexpr bool operator==(TypeId id) const { return info_->id == id; }
  constexpr bool operator!=(TypeId id) const { return info_->id != id; }

  // Null unless it is a reference of one class.
  constexpr Symbol* Class() const { return info_->ofClass; }

  // What is no array counts as its own only element.
  constexpr bool IsArray() const { return info_->element != nullptr; }
  constexpr DataType Element() const { return IsArray() ? DataType(*info_->element) : *this; }
  constexpr std::uint32_t Count() const { return info_->count; }

 private:
  const TypeInfo* info_;
};

constexpr Scalar ScalarFor(DataType type) { return type.Info().scalar; }
constexpr bool IsCollected(DataType type) { return type.Info().representation == Representation::Collected; }
constexpr bool IsNumber(DataType type) { return type.Info().representation == Representation::Number; }
constexpr bool IsInteger(DataType type) { return IsNumber(type) && !IsFloat(ScalarFor(type)); }
constexpr std::size_t BytesOf(DataType type) { return type.Count() * SizeOf(ScalarFor(type.Element())); }

// Whether a value goes from one type to the other without being asked to. A number goes to any that ranks at least as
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

// The type as a message spells it: "int", "C_NPC" or "string[3]".
SCRIPTENGINE_COLD inline std::string TypeName(DataType type) {
  const std::string_view element = type.Element().Info().name;
  return type.IsArray() ? Join(element, "[", type.Count(), "]") : std::string(element);
}

// The same for a message about how a value is stored, to which its class makes no difference.
SCRIPTENGINE_COLD inline std::string StorageName(DataType type) { return TypeName(type.IsArray() ? type : type.Id()); }

// The type that this word stands for in every program, or Error if there is none.
inline DataType BasicTypeNamed(std::string_view word) {
  for (const TypeInfo& type : kBasicTypes) {
    if (!type.name.empty() && EqualIgnoringCase(type.name, word)) return type.id;
  }
  return EqualIgnoringCase(word, "funcref") ? TypeId::Func : TypeId::Error;
}

}  // namespace scriptengine::detail::daedalus
