// Checks the names that declarations have after `was`. Each must lead an old value to exactly one place, and the maker
// of a patch must hear of a clash at once, and not from a player whose game does not load.
#pragma once

#include <string_view>
#include <utility>

#include "daedalus/check/context.h"

namespace scriptengine::detail::daedalus::edition2 {

inline void CheckFormerNames(CheckContext& context) {
  const SymbolTable& symbols = context.symbols;
  // By what declares them, or for a private global by its file.
  CountedMap<std::pair<const void*, std::string_view>, const Symbol*> taken(context.unit.state.GetMemory());
  for (auto* entry = symbols.formerNames.First(); entry; entry = symbols.formerNames.Next(entry)) {
    const auto [symbol, position] = entry->key;
    const std::string_view name = entry->value;
    const bool isGlobal =
        !symbol->isLocal && !symbol->IsMethod() && symbol->kind != Kind::Member && !symbol->isReadOnly;
    const Symbol* rival = nullptr;
    if (symbol->isLocal) {
      for (const Symbol& parameter : Children(*symbol->parent)) rival = parameter.Name() == name ? &parameter : rival;
    } else {
      rival = isGlobal ? symbols.GlobalSeenAt(name, position) : symbols.ExactMember(symbol->parent, name);
    }
    const void* scope = !isGlobal           ? static_cast<const void*>(symbol->parent)
                        : symbol->isPrivate ? symbols.FileAt(position)
                                            : nullptr;
    const Symbol* first = taken.Insert({scope, name}, symbol);
    if (isGlobal && symbol->isOverride) {
      context.Error(position, "an override has the name of what it overrides; write 'was' there");
    } else if (rival) {
      context.Error(position, Quote(name), " is still declared, at ", context.PlaceOf(*rival),
                    ", so it cannot be the old name of ", Quote(symbol->OwnName()));
    } else if (first != symbol) {
      context.Error(position, Quote(name), " is the old name of both ", Quote(first->OwnName()), " and ",
                    Quote(symbol->OwnName()));
    }
  }
}

}  // namespace scriptengine::detail::daedalus::edition2
