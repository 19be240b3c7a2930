// The host's registered types as one compile sees them. A body is checked again when its code is first wanted, and the
// host may have registered more by then. So all that a check has found out is kept here. check/host_types.h fills it.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string_view>

#include "daedalus/symbols/symbol.h"
#include "support/ordered_map.h"
#include "support/stable_list.h"

namespace scriptengine::detail::daedalus {

// A field, unless it has a function.
struct ImportedMember {
  std::string_view name;
  const NamedType* owner;
  NamedField field;
  FunctionKind kind;
  TypedFunction* function;
  Symbol* symbol = nullptr;  // Made at its first use.
};

struct ImportedType {
  ImportedType(Memory& memory, const NamedType& host) : named(host), ancestors(memory), members(memory) {}

  const NamedType& named;
  DataType type = TypeId::Error;
  DataType constType = TypeId::Error;  // Of a class.
  Vector<const NamedType*> ancestors;  // Itself and then its registered bases, the nearest first.
  Vector<ImportedMember> members;      // Those of each ancestor in turn.
};

struct HostImports {
  explicit HostImports(Memory& memory) : types(memory), byNamed(memory), overloads(memory), choices(memory) {}

  // The function that was chosen for the call or the operator at that place, or null.
  Symbol* ChoiceAt(Position position) const {
    const auto* entry = choices.Find(position);
    return entry ? entry->value : nullptr;
  }

  StableList<ImportedType> types;
  CountedMap<const NamedType*, ImportedType*> byNamed;
  CountedMap<std::pair<const Symbol*, std::size_t>, Symbol*>
      overloads;  // By the name's symbol, and their place in its set.
  CountedMap<Position, Symbol*> choices;
  bool hasClasses = false;
  bool hasValues = false;
};

// The symbol of a host's field has this as its `bits`.
inline const ImportedMember& ImportedMemberOf(const Symbol& field) {
  return *FromSlot<const ImportedMember*>(field.bits);
}

// For a reference of a host's class: 0 if that is `base`, more the further away that is, and -1 if it is no base.
inline int StepsToBase(DataType derived, const NamedType* base) {
  const Vector<const NamedType*>& ancestors = derived.Info().imported->ancestors;
  const auto* found = std::find(ancestors.begin(), ancestors.end(), base);
  return found == ancestors.end() ? -1 : static_cast<int>(found - ancestors.begin());
}

}  // namespace scriptengine::detail::daedalus
