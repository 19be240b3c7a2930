// What a name stands for. Symbols belong to one compile; what must outlive a reload hangs from `object`.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "binding/scalar.h"
#include "support/sources.h"
#include "values/value.h"

namespace scriptengine::detail::daedalus {

enum class DataType : std::uint8_t {
  Void,
  Int,
  Float,
  String,
  Func,
  Reference,
  // The rest are only the types of expressions.
  Dynamic,   // What a function called through the stack gives, until its use says what it must be.
  Presence,  // A reference that is only compared with NULL.
  Mistake,   // Already reported; it fits anywhere.
};

constexpr bool IsInteger(DataType type) { return type == DataType::Int || type == DataType::Func; }
// Held as an Object*, which is never null.
constexpr bool IsCollected(DataType type) { return type == DataType::String || type == DataType::Reference; }
constexpr std::size_t BytesOf(DataType type) { return IsCollected(type) ? sizeof(void*) : 4; }
constexpr Scalar ScalarFor(DataType type) {
  if (type == DataType::Void) return Scalar::Void;
  return IsInteger(type) ? Scalar::I32 : type == DataType::Float ? Scalar::F32 : kPointerScalar;
}

enum class Kind : std::uint8_t { Variable, Constant, Function, Class, Member, Prototype, Instance };

struct Code;

struct Symbol {
  Symbol()
      : isArray(false),
        isLocal(false),
        external(false),
        standsIn(false),
        changes(false),
        folded(false),
        inMemory(false),
        guarded(false) {}

  std::string_view Name() const { return {characters, length}; }
  std::uint32_t Elements() const { return isArray ? count : 1; }
  bool HasCode() const { return kind == Kind::Prototype || kind == Kind::Instance || kind == Kind::Function; }
  bool HasBody() const { return HasCode() && body != kNowhere; }
  bool HoldsValue() const { return kind == Kind::Variable || kind == Kind::Constant || kind == Kind::Instance; }
  bool IsAlias() const { return kind == Kind::Constant && type == DataType::Func && !isArray && !(external && object); }
  bool IsFixed() const { return kind == Kind::Constant && !changes; }

  const char* characters = nullptr;
  std::uint32_t length = 0;
  Position position = kNowhere;
  std::int32_t number = 0;  // 0 for a registered name that the program does not declare.
  std::uint32_t count = 0;  // An array's elements, or a function's parameters.
  union {
    std::uint32_t index = 0;  // Of a local, of a member with the inherited ones before it, or of a class.
    Position body;            // The opening brace; kNowhere if there is no body, or a malformed one.
  };
  Kind kind = Kind::Variable;
  DataType type = DataType::Void;  // A function's is its result's.
  Tag tag = Tag::Nil;              // Of `object`, for an external function.
  bool isArray : 1;
  bool isLocal : 1;
  bool external : 1;          // The host's.
  bool standsIn : 1;          // An extern of the API file that the host has not registered.
  bool changes : 1;           // Something assigns to it.
  bool folded : 1;            // Some code holds this constant's value.
  bool inMemory : 1;          // A local that cannot live in a register.
  bool guarded : 1;           // A body whose cell is among Unit::guards.
  Symbol* ofClass = nullptr;  // A reference's, prototype's or instance's; null for the type `instance`.
  Symbol* parent = nullptr;   // A base class or parent; or the class or function that this belongs to.
  Symbol* first = nullptr;    // Of a class's own members, or of a body's parameters and locals.
  Symbol* next = nullptr;
  Object* object = nullptr;  // A Cell, a ClassShape, or what the host registered.
  union {
    Slot bits = 0;  // A constant's initial value; for an array, where its values start in Unit::initialValues.
    Code* code;     // Null until it is wanted.
  };
};

inline bool DerivesFrom(const Symbol* derived, const Symbol* base) {
  while (derived && derived != base) derived = derived->parent;
  return derived != nullptr;
}

// Whether the symbols of two compiles can share one Cell.
inline bool SameStorage(const Symbol& left, const Symbol& right) {
  if (left.external || right.external || left.IsFixed() || right.IsFixed()) return false;
  if (!left.HoldsValue() || !right.HoldsValue()) return left.kind == right.kind && left.HasCode();
  const bool sameClass = left.ofClass && right.ofClass ? EqualIgnoringCase(left.ofClass->Name(), right.ofClass->Name())
                                                       : left.ofClass == right.ofClass;
  const bool sameType = left.type == right.type || (IsInteger(left.type) && IsInteger(right.type));
  return sameType && sameClass && left.Elements() == right.Elements();
}

// The type as a script spells it.
SCRIPTENGINE_COLD inline std::string_view TypeName(DataType type, const Symbol* ofClass = nullptr) {
  static constexpr const char* kNames[] = {"void", "int", "float", "string", "func", "instance", "", "", ""};
  return type == DataType::Reference && ofClass ? ofClass->Name() : kNames[static_cast<std::size_t>(type)];
}

SCRIPTENGINE_COLD inline std::string TypeText(DataType type, bool isArray, std::size_t count) {
  return isArray ? Join(TypeName(type), "[", count, "]") : std::string(TypeName(type));
}

// "a function", for a message.
SCRIPTENGINE_COLD inline const char* KindName(Kind kind) {
  static constexpr const char* kNames[] = {"a variable", "a constant",  "a function", "a class",
                                           "a member",   "a prototype", "an instance"};
  return kNames[static_cast<std::size_t>(kind)];
}

}  // namespace scriptengine::detail::daedalus
