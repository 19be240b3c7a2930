// What a name stands for. Symbols belong to one compile. Whatever must outlive a reload is in the symbol's `object`.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "daedalus/symbols/data_type.h"
#include "support/children.h"
#include "support/sources.h"
#include "values/value.h"

namespace scriptengine::detail::daedalus {

enum class Kind : std::uint8_t { Variable, Constant, Function, Class, Member, Prototype, Instance };

struct Code;

// A large game has some ten thousands of these, so they are packed.
struct Symbol {
  Symbol()
      : isLocal(false),
        external(false),
        standsIn(false),
        changes(false),
        folded(false),
        inMemory(false),
        hasEntryMark(false) {}

  std::string_view Name() const { return {characters, length}; }
  bool HasCode() const { return kind == Kind::Prototype || kind == Kind::Instance || kind == Kind::Function; }
  bool HasBody() const { return HasCode() && body != kNowhere; }
  bool HoldsValue() const { return kind == Kind::Variable || kind == Kind::Constant || kind == Kind::Instance; }
  bool IsParameter() const { return isLocal && index < parent->parameterCount; }
  // Whether its value lies in a variable that the host has registered.
  bool IsHostVariable() const { return external && object && kind != Kind::Function; }
  // Whether it is a `const func`, which scripts can call as they would the function that it holds.
  bool IsAlias() const { return kind == Kind::Constant && type == TypeId::Func && !IsHostVariable(); }
  // The games let scripts assign to a constant. It is fixed if nothing does.
  bool IsFixed() const { return kind == Kind::Constant && !changes; }

  const char* characters = nullptr;
  std::uint32_t length = 0;
  Position position = kNowhere;
  std::int32_t number = 0;  // 0 for a registered name that the program does not declare.
  std::uint32_t parameterCount = 0;
  union {
    std::uint32_t index = 0;  // Of a local in its body, of a member among its class's fields, or of a class.
    Position body;            // The opening brace. kNowhere if there is no body, or a malformed one.
  };
  Kind kind = Kind::Variable;
  Tag tag = Tag::Nil;  // The tag that goes with `object`, for an external function.
  bool isLocal : 1;
  bool external : 1;      // It belongs to the host.
  bool standsIn : 1;      // It is an extern of the API file that the host has not registered.
  bool changes : 1;       // Something assigns to it.
  bool folded : 1;        // It is a constant whose value has been built into some code.
  bool inMemory : 1;      // It is a local that cannot live in a register. See check/kept_locals.h.
  bool hasEntryMark : 1;  // It is a body that notes in its cell when it is entered. See Unit::AllocateLocals.
  // Of its value, or of a function's result. A prototype's or an instance's is a reference of its class.
  DataType type = TypeId::Void;
  Symbol* parent = nullptr;  // Its base class or prototype; or the class or body that declares it.
  Symbol* first = nullptr;   // The first of a class's own members, or of a body's parameters and locals.
  Symbol* next = nullptr;
  Object* object = nullptr;  // Its cell, a ClassShape, or what the host has registered.
  union {
    Slot bits = 0;  // A constant's initial value. For an array, where its values start in SymbolTable::initialValues.
    Code* code;     // The routine of a body. Null until it is wanted.
  };
};

inline bool DerivesFrom(const Symbol* derived, const Symbol* base) {
  while (derived && derived != base) derived = derived->parent;
  return derived != nullptr;
}

// Whether the symbols of two compiles can share one cell.
inline bool SameStorage(const Symbol& left, const Symbol& right) {
  if (left.external || right.external || left.IsFixed() || right.IsFixed()) return false;
  if (!left.HoldsValue() || !right.HoldsValue()) return left.kind == right.kind && left.HasCode();
  if (left.type.Count() != right.type.Count()) return false;
  const DataType ours = left.type.Element();
  const DataType theirs = right.type.Element();
  if (IsNumber(ours) && IsNumber(theirs)) return ScalarFor(ours) == ScalarFor(theirs);
  // Each compile has its own symbol for a class, so classes are compared by name.
  return ours == theirs.Id() && EqualIgnoringCase(ours.Info().name, theirs.Info().name);
}

// "a function", for a message.
SCRIPTENGINE_COLD inline const char* KindName(Kind kind) {
  static constexpr const char* kNames[] = {"a variable", "a constant",  "a function", "a class",
                                           "a member",   "a prototype", "an instance"};
  return kNames[static_cast<std::size_t>(kind)];
}

// "int Name(float, C_NPC)", for a message.
SCRIPTENGINE_COLD inline std::string DeclarationText(const Symbol& function) {
  std::string text = Join(TypeName(function.type), " ", function.Name(), "(");
  for (const Symbol& local : Children(function)) {
    if (local.IsParameter()) text += Join(local.index > 0 ? ", " : "", TypeName(local.type.Element()));
  }
  return text + ")";
}

}  // namespace scriptengine::detail::daedalus
