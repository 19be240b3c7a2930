// Owns the symbols and types of one compile, and finds a symbol by its name or by its number.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>

#include "daedalus/symbols/scope.h"
#include "daedalus/symbols/type_table.h"
#include "support/nearest_name.h"

namespace scriptengine::detail::daedalus {

class SymbolTable {
 public:
  explicit SymbolTable(Memory& memory)
      : types(memory),
        declared(memory),
        imports(memory),
        initialValues(memory),
        memory_(memory),
        pool_(memory),
        numbered_(memory),
        globals_(memory),
        classes_(memory) {}

  // It cannot be found until it has been added.
  Symbol& New(Kind kind, std::string_view name, Position position) {
    Symbol& symbol = pool_.New();
    symbol.kind = kind;
    symbol.characters = name.data();
    symbol.length = Count(name);
    symbol.position = position;
    if (kind == Kind::Class) {
      symbol.index = Count(classes_);
      classes_.push_back({types.NewReference(symbol), SymbolMap(memory_)});
    }
    return symbol;
  }

  // Each of these two gives the symbol that already has the name, or null.
  Symbol* AddGlobal(Symbol& symbol) {
    declared.push_back(&symbol);
    const auto [entry, isNew] = globals_.Insert(symbol.Name(), &symbol);
    return isNew ? nullptr : *entry;
  }
  Symbol* AddMember(const Symbol& ofClass, Symbol& member) {
    Symbol* rival = MemberOf(&ofClass, member.Name());
    classes_[ofClass.index].members.Insert(member.Name(), &member);
    return rival;
  }

  void SetNumber(Symbol& symbol, std::int32_t number) {
    symbol.number = number;
    numbered_.push_back(&symbol);
  }

  // After a reload, whose symbols do not get their numbers in order.
  void SortByNumber() {
    std::sort(numbered_.begin(), numbered_.end(),
              [](const Symbol* left, const Symbol* right) { return left->number < right->number; });
  }

  Symbol* Global(std::string_view name) const {
    Symbol* const* found = globals_.Find(name);
    return found ? *found : nullptr;
  }

  // It also looks in the bases. The class may be null.
  Symbol* MemberOf(const Symbol* ofClass, std::string_view name) const {
    for (; ofClass; ofClass = ofClass->parent) {
      if (Symbol* const* found = classes_[ofClass->index].members.Find(name)) return *found;
    }
    return nullptr;
  }

  Symbol* Numbered(std::int32_t number) const {
    const std::size_t guess = static_cast<std::uint32_t>(number) - 1U;  // Right until a reload removes a symbol.
    if (guess < numbered_.size() && numbered_[guess]->number == number) return numbered_[guess];
    const auto found =
        std::lower_bound(numbered_.begin(), numbered_.end(), number,
                         [](const Symbol* symbol, std::int32_t wanted) { return symbol->number < wanted; });
    return found != numbered_.end() && (*found)->number == number ? *found : nullptr;
  }

  // The function that a `const func` is declared to hold. Any other symbol stands for itself.
  Symbol* Aliased(Symbol* symbol) const {
    if (!symbol || !symbol->IsAlias()) return symbol;
    Symbol* target = Numbered(FromSlot<std::int32_t>(symbol->bits));
    return target && target->kind == Kind::Function ? target : symbol;
  }

  DataType ReferenceTo(const Symbol& ofClass) const { return classes_[ofClass.index].reference; }

  // Visits locals, members and imports too.
  template <class Visit>
  void ForEach(const Visit& visit) {
    pool_.ForEach(visit);
  }

  void OfferGlobals(NearestName& nearest) const {
    globals_.ForEach([&](std::string_view name, const Symbol*) { nearest.Consider(name); });
  }

  TypeTable types;
  Vector<Symbol*> declared;    // The globals, in the order of the source.
  NameMap<Symbol*> imports;    // The registered names as the program spells them. Null for one that is not there.
  Vector<Slot> initialValues;  // Of the constant arrays, as the source gives them.
  Symbol* thisSymbol = nullptr;
  Symbol* importedSelf = nullptr;  // The host's `self`, if the program uses it.
  std::int32_t lastNumber = 0;     // The highest that this compile or an earlier one has given out.

 private:
  struct ClassEntry {
    DataType reference;
    SymbolMap members;  // Without the inherited ones.
  };

  Memory& memory_;
  Pool<Symbol> pool_;
  Vector<Symbol*> numbered_;
  SymbolMap globals_;
  Vector<ClassEntry> classes_;
};

inline void OfferMembers(const Symbol* ofClass, NearestName& nearest) {
  for (; ofClass; ofClass = ofClass->parent) {
    for (const Symbol& member : Children(*ofClass)) nearest.Consider(member.Name());
  }
}

SCRIPTENGINE_COLD inline std::string NoMemberText(const Symbol& ofClass, std::string_view name) {
  NearestName nearest(name);
  OfferMembers(&ofClass, nearest);
  return Join("the class ", Quote(ofClass.Name()), " has no member ", Quote(name), nearest.Suggestion());
}

}  // namespace scriptengine::detail::daedalus
