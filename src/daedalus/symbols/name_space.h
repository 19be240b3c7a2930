// The names of one class, or the global ones. A name that a classic file declares matches in any letter case, so no
// other may differ from it only in that. Those of edition 2 may differ from each other so.
#pragma once

#include <string_view>

#include "daedalus/symbols/scope.h"

namespace scriptengine::detail::daedalus {

// What a name means to classic code and to the host, for which an exact spelling wins and any other will do.
struct NameMatch {
  Symbol* Only() const { return rival ? nullptr : symbol; }

  Symbol* symbol = nullptr;
  Symbol* rival = nullptr;  // A second one that fits as well.
};

class NameSpace {
 public:
  explicit NameSpace(Memory& memory) : classic_(memory), exact_(memory), anyCase_(memory) {}

  // The symbol that keeps this one from having its name, or null.
  Symbol* RivalOf(const Symbol& symbol) const {
    return symbol.isEdition2 ? Find(symbol.OwnName()) : FindInAnyCase(symbol.OwnName()).symbol;
  }

  // The same, and without a rival it is added.
  Symbol* Add(Symbol& symbol) {
    const std::string_view name = symbol.OwnName();
    if (!symbol.isEdition2) {
      if (const NameMatch* other = anyCase_.Find(name)) return other->symbol;
      const auto [entry, isNew] = classic_.Insert(name, &symbol);
      return isNew ? nullptr : *entry;
    }
    if (Symbol* rival = Find(name)) return rival;
    exact_.Insert(name, &symbol);
    if (const auto [match, isNew] = anyCase_.Insert(name, {&symbol}); !isNew) match->rival = &symbol;
    return nullptr;
  }

  // As edition 2 looks it up.
  Symbol* Find(std::string_view name) const {
    Symbol* const* found = classic_.Find(name);
    if (!found) found = exact_.Find(name);
    return found ? *found : nullptr;
  }

  NameMatch FindInAnyCase(std::string_view name) const {
    if (Symbol* symbol = Find(name)) return {symbol};
    const NameMatch* match = anyCase_.Find(name);
    return match ? *match : NameMatch();
  }

  template <class Visit>
  void ForEachName(const Visit& visit) const {
    const auto each = [&](std::string_view name, const Symbol*) { visit(name); };
    classic_.ForEach(each);
    exact_.ForEach(each);
  }

 private:
  SymbolMap classic_;
  NameMap<Symbol*> exact_;
  NameMap<NameMatch, LetterCase::Ignored> anyCase_;  // The same symbols as in `exact_`.
};

// Nothing if there is no rival.
SCRIPTENGINE_COLD inline std::string AmbiguityText(std::string_view name, NameMatch match) {
  if (!match.rival) return "";
  return Join(Quote(name), " could be ", Quote(match.symbol->OwnName()), " or ", Quote(match.rival->OwnName()),
              "; spell it exactly");
}

}  // namespace scriptengine::detail::daedalus
