// What the host has said about its types: the classes, structs and enums that have names in scripts, the checks of
// ignored results, and the pointers that must not be null. Names and types here are the engine's own copies, and never
// move.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "binding/type_facts.h"
#include "binding/type_rules.h"
#include "support/memory.h"
#include "support/name_map.h"

namespace scriptengine::detail {

class TypedFunction;

class HostTypes;
struct Value;

struct NamedField {
  std::string_view name;
  const Type* type;  // In a value type: a number, enum, pointer, array or another struct.
  std::size_t offset;
  bool isConst;
};

// Its first parameter is the object. That of an operator may instead be its second.
struct NamedFunction {
  std::string_view name;
  FunctionKind kind;
  TypedFunction* function;
};

struct NamedConstant {
  std::string_view name;
  Slot bits;
};

struct NamedType {
  std::string_view name;
  const Type* type;           // An enum's has the kind Number.
  Vector<NamedField> fields;  // In the order of registration, as are the constants.
  Vector<NamedConstant> constants;
  Vector<NamedFunction> functions;
  TypeFacts facts;
  std::size_t index;       // In the order of registration.
  const HostTypes* types;  // They know its bases.
};

// A host function of one parameter that gives nothing and may fail.
struct ResultCheck {
  std::string_view function;  // Empty if it is for every result of the parameter's type.
  const Type* parameter;
  TypedFunction* check;
};

// What both languages and the stack say of null for a parameter whose pointee is NeverNull.
SCRIPTENGINE_COLD inline std::string NeverNullText(const Type& pointer) {
  return Join("expected ", TypeText(pointer), ", but got null");
}

// Only a host that registers any of this has such a table. See runtime/type_registry.h.
struct NamedTypeTable {
  explicit NamedTypeTable(Memory& memory)
      : types(memory), byName(memory), typeChecks(memory), functionChecks(memory), neverNull(memory) {}

  // The functions that a sequence script calls as "Type.Name", as one new value that nothing keeps alive. Nil if there
  // are none.
  virtual Value FunctionsNamed(std::string_view path) = 0;

  Vector<NamedType*> types;
  NameMap<NamedType*> byName;
  Vector<ResultCheck> typeChecks;
  NameMap<ResultCheck> functionChecks;
  Vector<const Type*> neverNull;

 protected:
  ~NamedTypeTable() = default;
};

class NamedTypes {
 public:
  SCRIPTENGINE_NOINLINE const NamedType* Find(std::string_view name) const {
    NamedType* const* found = table_ ? table_->byName.Find(name) : nullptr;
    return found ? *found : nullptr;
  }

  // Null for a plain integer, and for an enum or struct that is not registered.
  SCRIPTENGINE_NOINLINE const NamedType* Find(const Type& type) const {
    if (!table_ || !type.spelling) return nullptr;
    for (const NamedType* named : table_->types) {
      if (ExactlySameType(*named->type, type)) return named;
    }
    return nullptr;
  }

  // Gives `visit` each NamedType, in the order of registration.
  template <class Visit>
  void ForEach(Visit visit) const {
    if (!table_) return;
    for (const NamedType* named : table_->types) visit(*named);
  }

  // The list only grows. So a compiler that makes its code later can note the count, and ask about only that many.
  std::size_t NeverNullCount() const { return table_ ? table_->neverNull.size() : 0; }
  bool IsNeverNull(const Type& pointee) const { return IsNeverNull(pointee, NeverNullCount()); }
  bool IsNeverNull(const Type& pointee, std::size_t count) const {
    for (std::size_t index = 0; index < count; ++index) {
      if (ExactlySameType(*table_->neverNull[index], pointee)) return true;
    }
    return false;
  }

  // The check that was given for that name, or null.
  TypedFunction* CheckFor(std::string_view function) const {
    const ResultCheck* named = table_ ? table_->functionChecks.Find(function) : nullptr;
    return named ? named->check : nullptr;
  }

  // The check for an ignored result, or null. It lives as long as the engine. One that was given for the function's
  // name may have a parameter of any type, so the result must be converted to that as an argument is.
  TypedFunction* CheckFor(std::string_view function, const Type& result) const {
    if (!table_ || result.scalar == Scalar::Void) return nullptr;
    if (TypedFunction* named = CheckFor(function)) return named;
    for (const ResultCheck& typed : table_->typeChecks) {
      if (ExactlySameType(*typed.parameter, result)) return typed.check;
    }
    return nullptr;
  }

  // Null while nothing is registered.
  NamedTypeTable* Table() const { return table_; }

 private:
  friend class TypeRegistry;

  NamedTypeTable* table_ = nullptr;
};

}  // namespace scriptengine::detail
