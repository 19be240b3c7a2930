// Finds the parameters and locals of one body by name.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>

#include "daedalus/symbols/symbol.h"
#include "support/name_map.h"

namespace scriptengine::detail::daedalus {

using SymbolMap = NameMap<Symbol*, LetterCase::Ignored>;

// Most bodies have so few locals that a search is quicker than a hash table. So only the later ones go into a table.
class Scope {
 public:
  explicit Scope(Memory& memory) : memory_(memory), table_(memory) {}

  // Starts afresh with what the owner has declared so far. Null leaves it empty.
  void Open(const Symbol* owner) {
    if (count_ > kFew) table_ = SymbolMap(memory_);
    count_ = 0;
    for (Symbol* local = owner ? owner->first : nullptr; local; local = local->next) Add(*local);
  }

  void Add(Symbol& local) {
    if (count_ < kFew) {
      few_[count_] = &local;
    } else {
      table_.Insert(local.Name(), &local);
    }
    ++count_;
  }

  Symbol* Find(std::string_view name) const {
    for (std::uint32_t index = 0; index < std::min(count_, kFew); ++index) {
      if (EqualIgnoringCase(few_[index]->Name(), name)) return few_[index];
    }
    Symbol* const* found = table_.Find(name);
    return found ? *found : nullptr;
  }

  std::uint32_t Size() const { return count_; }

 private:
  static constexpr std::uint32_t kFew = 12;

  Memory& memory_;
  Symbol* few_[kFew] = {};
  SymbolMap table_;
  std::uint32_t count_ = 0;
};

}  // namespace scriptengine::detail::daedalus
