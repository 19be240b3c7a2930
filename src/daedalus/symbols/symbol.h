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

enum class Kind : std::uint8_t { Variable, Constant, Function, Class, Member, Prototype, Instance, Enum };

struct Code;
struct Node;

// A large game has some ten thousands of these, so they are packed.
struct Symbol {
  Symbol()
      : isLocal(false),
        external(false),
        standsIn(false),
        changes(false),
        folded(false),
        inMemory(false),
        hasEntryMark(false),
        isEdition2(false),
        isPrivate(false),
        isPending(false),
        isResolving(false),
        isOverride(false),
        isExtended(false),
        hasValue(false),
        isReadOnly(false),
        isChosen(false),
        isTask(false) {}

  std::string_view Name() const { return {characters, length}; }
  bool HasCode() const { return kind == Kind::Prototype || kind == Kind::Instance || kind == Kind::Function; }
  bool HasBody() const { return HasCode() && body != kNowhere; }
  bool HoldsValue() const { return kind == Kind::Variable || kind == Kind::Constant || kind == Kind::Instance; }
  bool IsParameter() const { return isLocal && index < parent->parameterCount; }
  bool IsMethod() const { return kind == Kind::Function && parent && parent->kind == Kind::Class; }
  // A method's name is "Class.Method", and this is the part after the dot.
  std::string_view OwnName() const { return IsMethod() ? Name().substr(parent->length + 1) : Name(); }
  // Whether it is an instance that its first use creates.
  bool IsCreatedOnUse() const { return kind == Kind::Instance && isEdition2 && HasBody(); }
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
    std::uint32_t index = 0;  // Of a local in its body, of a member among its class's fields, or of a class or enum.
    Position body;            // The opening brace. kNowhere if there is no body, or a malformed one.
  };
  Kind kind = Kind::Variable;
  Tag tag = Tag::Nil;  // The tag that goes with `object`, for an external function.
  bool isLocal : 1;
  bool external : 1;  // It belongs to the host.
  bool standsIn : 1;  // It is an extern of the API file that the host has not registered.
  bool changes : 1;   // Something assigns to it.
  bool folded : 1;    // It is a constant whose value has been built into some code.
  bool inMemory : 1;  // It is a local that cannot live in a register. See check/kept_locals.h. In edition 2, it is a
                      // value that a host function changes.
  bool hasEntryMark : 1;  // It is a body that notes in its cell when it is entered. See Unit::AllocateLocals.
  bool isEdition2 : 1;    // A file of that edition declares it, or has imported it.
  bool isPrivate : 1;
  bool isPending : 1;    // Only its name is known so far. See check/edition2/resolver.h.
  bool isResolving : 1;  // The rest is being worked out, so a use of it now is a cycle.
  bool isOverride : 1;
  bool isExtended : 1;  // Something overrides it, or it is a class that another is derived from.
  bool hasValue : 1;    // It is a variable with an initial value, or a parameter with a default.
  bool isReadOnly : 1;  // It is the variable of a loop, `this`, or the value of an enum.
  // It is one of the host's overloads, methods, properties or operators. Its `parameterCount` is 1 if it takes its
  // object first, and its `bits` are the check for a result that is dropped.
  bool isChosen : 1;
  bool isTask : 1;  // It is a function that may wait.
  // Of its value, or of a function's result. A prototype's or an instance's is a reference of its class.
  DataType type = TypeId::Void;
  Symbol* parent = nullptr;  // Its base class or prototype, what a mod overrides with it, or whatever declares it.
  Symbol* first = nullptr;   // The first of a class's own members, or of a body's parameters and locals.
  Symbol* next = nullptr;
  Object* object = nullptr;  // Its cell, a ClassShape, or what the host has registered.
  union {
    Slot bits = 0;      // Its initial value. For an array, where its values start in SymbolTable::initialValues.
    Code* code;         // The routine of a body. Null until it is wanted.
    Node* declaration;  // While it is pending.
  };
};

inline bool DerivesFrom(const Symbol* derived, const Symbol* base) {
  while (derived && derived != base) derived = derived->parent;
  return derived != nullptr;
}

// The parameters that a call spells out, which leaves out a method's object. A classic function's locals follow them.
inline Siblings<const Symbol> WrittenParameters(const Symbol& function) {
  return Siblings<const Symbol>(function.IsMethod() ? function.first->next : function.first);
}

// Whether every value of an enum is still there after a reload, in the same order and with the same number.
inline bool KeepsValues(const Symbol& now, const Symbol& before) {
  const Symbol* old = before.first;
  for (const Symbol& value : Children(now)) {
    if (old && value.number == old->number && value.bits == old->bits) old = old->next;
  }
  return !old;
}

// Whether what was stored with a type of one compile means the same with a type of the next. Each compile has its own
// symbols, but a name keeps its number.
inline bool Succeeds(DataType now, DataType before) {
  const auto isInt = [](DataType type) { return type == TypeId::Int || type == TypeId::Func; };
  if (now != before.Id()) return isInt(now) && isInt(before);
  const TypeInfo& ours = now.Info();
  const TypeInfo& theirs = before.Info();
  if (ours.host || theirs.host) return ours.host == theirs.host && ours.isConst == theirs.isConst;
  if (ours.ofEnum) return ours.ofEnum->number == theirs.ofEnum->number && KeepsValues(*ours.ofEnum, *theirs.ofEnum);
  if (ours.ofClass || theirs.ofClass)
    return ours.ofClass && theirs.ofClass && ours.ofClass->number == theirs.ofClass->number;
  const auto same = [](const TypeInfo* a, const TypeInfo* b) {
    return a && b ? Succeeds(DataType(*a), DataType(*b)) : a == b;
  };
  // A function's result is compared once, with the last of its shorter forms.
  return ours.count == theirs.count && same(ours.key, theirs.key) && same(ours.shorter, theirs.shorter) &&
         (ours.shorter || same(ours.item, theirs.item));
}

// Whether a symbol can share the cell of one of the compile before.
inline bool SameStorage(const Symbol& now, const Symbol& before) {
  if (now.external || before.external || now.IsFixed() || before.IsFixed()) return false;
  if (!now.HoldsValue() || !before.HoldsValue()) return now.kind == before.kind && now.HasCode();
  return now.type.Count() == before.type.Count() && Succeeds(now.type.Element(), before.type.Element());
}

// "a function", for a message.
SCRIPTENGINE_COLD inline const char* KindName(Kind kind) {
  static constexpr const char* kNames[] = {"a variable", "a constant",  "a function",  "a class",
                                           "a member",   "a prototype", "an instance", "an enum"};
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
