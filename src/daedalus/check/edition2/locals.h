// The parameters and locals that a place in a body can see. None hides another, so a name has at most one meaning.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "daedalus/symbols/symbol_table.h"

namespace scriptengine::detail::daedalus::edition2 {

class Locals {
 public:
  explicit Locals(Memory& memory) : memory_(memory), visible_(memory), declared_(memory), symbols_(memory) {}

  // For the next body. The symbols that New has made end here.
  void Reset() {
    constexpr std::uint32_t kMostKept = 64;
    LeaveBlock(0);
    if (count_ > kMostKept) visible_ = NameMap<Symbol*>(memory_);
    symbols_.Reset();
    count_ = 0;
  }

  // A local belongs to one check of its body, and has no number.
  Symbol& New(Kind kind, std::string_view name, Position position) {
    Symbol& symbol = symbols_.New();
    symbol.kind = kind;
    symbol.characters = name.data();
    symbol.length = detail::Count(name);
    symbol.position = position;
    return symbol;
  }

  // One that no name leads to.
  Symbol& NewHidden(DataType type, Position position) {
    Symbol& symbol = New(Kind::Variable, {}, position);
    symbol.type = type;
    symbol.isLocal = symbol.isEdition2 = true;
    symbol.index = count_++;
    return symbol;
  }

  // It gives the local that already has the name, or null.
  Symbol* Add(Symbol& local) {
    local.index = count_++;
    Symbol*& place = *visible_.Insert(local.Name(), nullptr).value;
    if (place) return place;
    place = &local;
    declared_.push_back(&local);
    return nullptr;
  }

  Symbol* Find(std::string_view name) const {
    Symbol* const* found = visible_.Find(name);
    return found ? *found : nullptr;
  }

  // It gives what to pass to LeaveBlock.
  std::size_t EnterBlock() const { return declared_.size(); }
  void LeaveBlock(std::size_t outer) {
    for (; declared_.size() > outer; declared_.pop_back()) *visible_.Find(declared_.back()->Name()) = nullptr;
  }

  const Vector<Symbol*>& Visible() const { return declared_; }
  void Offer(NearestName& nearest) const {
    for (const Symbol* local : declared_) nearest.Consider(local->Name());
  }

  // In the whole body so far.
  std::uint32_t Count() const { return count_; }

 private:
  Memory& memory_;
  NameMap<Symbol*> visible_;  // Null for one whose block has ended.
  Vector<Symbol*> declared_;
  Pool<Symbol> symbols_;
  std::uint32_t count_ = 0;
};

}  // namespace scriptengine::detail::daedalus::edition2
