// Gives each symbol its number. Scripts keep such numbers in variables, as when an `int` holds an instance or a `func`
// a function. So a name must keep its number for as long as those variables live, and no number is given out twice.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <utility>

#include "daedalus/symbols/symbol_table.h"

namespace scriptengine::detail::daedalus {

// The numbers that names have had before this compile.
class KnownNumbers {
 public:
  // `owner` is what declares the symbol, or null. `file` is the name of its file. Gives 0 for a new name.
  virtual std::int32_t Find(const Symbol& symbol, const Symbol* owner, std::string_view file) = 0;
  virtual std::int32_t Highest() const = 0;

 protected:
  ~KnownNumbers() = default;
};

// The numbers of the compile that a reload replaces.
class PreviousNumbers final : public KnownNumbers {
 public:
  PreviousNumbers(const SymbolTable& previous, Memory& memory) : previous_(previous), inOwner_(memory) {}

  std::int32_t Find(const Symbol& symbol, const Symbol* owner, std::string_view file) override {
    const Symbol* old = owner ? FindInside(*owner, symbol) : FindGlobal(symbol, file);
    // Two names of edition 2 may differ only in case, and must not get the same number.
    const bool isSame = old && (!symbol.isEdition2 || old->OwnName() == symbol.OwnName());
    return isSame && (!owner || old->parent->number == owner->number) ? old->number : 0;
  }

  std::int32_t Highest() const override { return previous_.lastNumber; }

 private:
  const Symbol* FindGlobal(const Symbol& symbol, std::string_view file) {
    if (!symbol.isPrivate) return previous_.Global(symbol.Name());
    if (!file_ || file_->file.name != file) {
      const auto* found = std::find_if(previous_.files.begin(), previous_.files.end(),
                                       [&](const FileScope& scope) { return scope.file.name == file; });
      file_ = found == previous_.files.end() ? nullptr : found;
    }
    return file_ ? file_->privates.Find(symbol.Name()) : nullptr;
  }

  const Symbol* FindInside(const Symbol& owner, const Symbol& symbol) {
    const Symbol* old = previous_.Numbered(owner.number);
    if (old && (old->kind == Kind::Class || old->kind == Kind::Enum))
      return previous_.MatchMember(old, symbol.OwnName()).Only();
    if (&owner != std::exchange(owner_, &owner)) inOwner_.Open(old);
    return inOwner_.Find(symbol.Name());
  }

  const SymbolTable& previous_;
  const FileScope* file_ = nullptr;  // Of the latest private name.
  const Symbol* owner_ = nullptr;
  Scope inOwner_;  // What the body that had the number of `owner_` declared.
};

class Numbering {
 public:
  // Without `known`, the numbers follow the order of the source.
  Numbering(SymbolTable& symbols, KnownNumbers* known) : symbols_(symbols), known_(known) {
    symbols.lastNumber = known ? known->Highest() : kNumberOfThis;
  }

  void AssignToThis(Symbol& symbol) { symbols_.SetNumber(symbol, kNumberOfThis); }

  void Assign(Symbol& symbol, const Symbol* owner) {
    const std::int32_t number =
        known_ ? known_->Find(symbol, owner, symbol.isEdition2 ? symbols_.files.back().file.name : "") : 0;
    symbols_.SetNumber(symbol, number != 0 ? number : ++symbols_.lastNumber);
  }

 private:
  static constexpr std::int32_t kNumberOfThis = 1;

  SymbolTable& symbols_;
  KnownNumbers* known_;
};

}  // namespace scriptengine::detail::daedalus
