// Gives each symbol its number. Scripts keep such numbers in variables, as when an `int` holds an instance or a `func`
// a function. So a name must keep its number for as long as those variables live, and no number is given out twice.
#pragma once

#include <cstdint>
#include <string_view>
#include <utility>

#include "daedalus/symbols/scope.h"
#include "daedalus/symbols/symbol_table.h"

namespace scriptengine::detail::daedalus {

// The numbers that names have had in the compile that a reload replaces, or in a saved game.
class KnownNumbers {
 public:
  KnownNumbers(const SymbolTable& previous, Memory& memory) : previous_(previous), inOwner_(memory) {}

  // The symbol belongs to `symbols`. `owner` is what declares it, or null. Gives 0 for a new name.
  std::int32_t Find(const SymbolTable& symbols, const Symbol& symbol, const Symbol* owner) {
    const Symbol* old = symbols.ByAnyName(symbol, [&](std::string_view name) {
      const Symbol* found = owner ? FindInside(*owner, name) : FindGlobal(symbols, symbol, name);
      // Two names of edition 2 may differ only in case, and must not get the same number.
      return found && (!symbol.isEdition2 || found->OwnName() == name) ? found : nullptr;
    });
    return old && (!owner || old->parent->number == owner->number) ? old->number : 0;
  }

  std::int32_t Highest() const { return previous_.lastNumber; }

 private:
  // A name may have become private to its file, or have ceased to be.
  const Symbol* FindGlobal(const SymbolTable& symbols, const Symbol& symbol, std::string_view name) {
    const Symbol* shared = previous_.Global(name);
    if (!symbol.isEdition2) return shared;
    if (const std::string_view file = symbols.FileAt(symbol.position)->name; !file_ || file_->name != file)
      file_ = previous_.FileNamed(file);
    const Symbol* own = file_ ? file_->privates.Find(name) : nullptr;
    if (!symbol.isPrivate) return shared ? shared : own;
    return own ? own : shared && file_ && file_->Holds(shared->position) ? shared : nullptr;
  }

  const Symbol* FindInside(const Symbol& owner, std::string_view name) {
    const Symbol* old = previous_.Numbered(owner.number);
    if (old && (old->kind == Kind::Class || old->kind == Kind::Enum)) return previous_.MatchMember(old, name).Only();
    if (&owner != std::exchange(owner_, &owner)) inOwner_.Open(old);
    return inOwner_.Find(name);
  }

  const SymbolTable& previous_;
  const FileScope* file_ = nullptr;  // Of the latest global of edition 2.
  const Symbol* owner_ = nullptr;
  Scope inOwner_;  // What the body that had the number of `owner_` declared.
};

class Numbering {
 public:
  static constexpr std::int32_t kNumberOfThis = 1;

  // Without `known`, the numbers follow the order of the source.
  Numbering(SymbolTable& symbols, KnownNumbers* known) : symbols_(symbols), known_(known) {
    symbols.lastNumber = known ? known->Highest() : kNumberOfThis;
  }

  void AssignToThis(Symbol& symbol) { symbols_.SetNumber(symbol, kNumberOfThis); }

  void Assign(Symbol& symbol, const Symbol* owner) {
    const std::int32_t number = known_ ? known_->Find(symbols_, symbol, owner) : 0;
    symbols_.SetNumber(symbol, number != 0 ? number : ++symbols_.lastNumber);
  }

 private:
  SymbolTable& symbols_;
  KnownNumbers* known_;
};

}  // namespace scriptengine::detail::daedalus
