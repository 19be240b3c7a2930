// Gives each symbol its number. Scripts keep such numbers in variables, as when an `int` holds an instance or a `func`
// a function. So a name must keep its number for as long as those variables live, and no number is given out twice.
#pragma once

#include <cstdint>
#include <string_view>

#include "daedalus/symbols/symbol_table.h"

namespace scriptengine::detail::daedalus {

// The numbers that names have had before this compile.
class KnownNumbers {
 public:
  // `owner` is the class or body that declares the name, or null. Gives 0 for a new name.
  virtual std::int32_t Find(const Symbol* owner, std::string_view name) = 0;
  virtual std::int32_t Highest() const = 0;

 protected:
  ~KnownNumbers() = default;
};

// The numbers of the compile that a reload replaces.
class PreviousNumbers final : public KnownNumbers {
 public:
  PreviousNumbers(const SymbolTable& previous, Memory& memory) : previous_(previous), inOwner_(memory) {}

  std::int32_t Find(const Symbol* owner, std::string_view name) override {
    if (owner && owner != owner_) inOwner_.Open(previous_.Global(owner->Name()));
    owner_ = owner;
    const Symbol* old = owner ? inOwner_.Find(name) : previous_.Global(name);
    return old ? old->number : 0;
  }

  std::int32_t Highest() const override { return previous_.lastNumber; }

 private:
  const SymbolTable& previous_;
  const Symbol* owner_ = nullptr;
  Scope inOwner_;  // What the namesake of `owner_` declared.
};

class Numbering {
 public:
  // Without `known`, the numbers follow the order of the source.
  Numbering(SymbolTable& symbols, KnownNumbers* known) : symbols_(symbols), known_(known) {
    symbols.lastNumber = known ? known->Highest() : kNumberOfThis;
  }

  void AssignToThis(Symbol& symbol) { symbols_.SetNumber(symbol, kNumberOfThis); }

  void Assign(Symbol& symbol, const Symbol* owner) {
    const std::int32_t number = known_ ? known_->Find(owner, symbol.Name()) : 0;
    symbols_.SetNumber(symbol, number != 0 ? number : ++symbols_.lastNumber);
  }

 private:
  static constexpr std::int32_t kNumberOfThis = 1;

  SymbolTable& symbols_;
  KnownNumbers* known_;
};

}  // namespace scriptengine::detail::daedalus
