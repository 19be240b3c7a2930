// Carries the values of the old program's variables, changed constants and instance names over. Each new value is first
// put into a cell of its own, so that nothing that can be seen is changed until Commit.
#pragma once

#include <cstdint>
#include <string>
#include <utility>

#include "daedalus/runtime/migration/conversion.h"

namespace scriptengine::detail::daedalus {

class VariableMigration {
 public:
  VariableMigration(Changes& changes, Conversion& conversion)
      : changes_(changes),
        conversion_(conversion),
        old_(changes.old),
        next_(changes.next),
        state_(changes.state),
        staged_(state_.GetMemory()),
        isStaged_(state_.GetMemory()) {}

  // What nobody has changed takes its new initial value. The new program is not in use yet.
  void PlanReload() {
    old_.ForEachKeptValue([&](const Symbol& before) {
      Symbol* now = HolderAfter(before);
      if (now && now->kind == Kind::Constant && old_.IsChanged(before)) now->changes = now->inMemory = true;
    });
    ShareCells();
    old_.ForEachKeptValue([&](const Symbol& before) { Carry(before, false); });
  }

  // A variable keeps its saved value, and whatever the game does not mention starts afresh.
  void PlanLoad() {
    old_.ForEachKeptValue([&](const Symbol& before) { Carry(before, before.kind != Kind::Constant); });
    next_.ForEachKeptValue([&](Symbol& now) {
      // A list or a map that looks unchanged may still be shared with the game that ends.
      if (!isStaged_.Find(&now) && (IsContainer(now.type.Element()) || next_.IsChanged(now))) Stage(now);
    });
  }

  // It gives whether a constant has become a variable, so that code may hold a value that is out of date.
  bool Commit() {
    bool freesConstant = false;
    for (const auto& [symbol, values] : staged_) {
      if (symbol->IsFixed()) freesConstant = symbol->changes = symbol->inMemory = true;
      for (std::size_t index = 0; index < symbol->type.Count(); ++index)
        WriteCell(state_.runtime.heap, *symbol, index,
                  ItemAt(values, symbol->type.Element(), static_cast<std::int32_t>(index)));
    }
    return freesConstant;
  }

 private:
  // A symbol has kept its number if it has kept its name.
  Symbol* HolderAfter(const Symbol& before) const {
    Symbol* now = next_.symbols.Numbered(before.number);
    return now && now->HoldsValue() && !now->external && !now->isReadOnly && !(now->isLocal && now->isEdition2)
               ? now
               : nullptr;
  }

  // A run in progress then still shares its variables, and its marks of entry, with the new code.
  void ShareCells() {
    const auto share = [&](const Symbol& before) {
      Symbol* now = before.object && before.kind != Kind::Class ? next_.symbols.Numbered(before.number) : nullptr;
      if (now && SameStorage(*now, before)) now->object = before.object;
    };
    for (const Symbol* before : old_.symbols.declared) {
      share(*before);
      for (const Symbol* local = before->HasCode() ? before->first : nullptr; local; local = local->next) share(*local);
    }
  }

  // A cell with the symbol's initial values. Null leaves a failure pending.
  Array* Stage(Symbol& now) {
    const DataType type = now.type.Element();
    if (!EnsureCell(state_, now)) state_.runtime.OutOfMemory();
    Array* values = changes_.Failed()
                        ? nullptr
                        : changes_.keeper.Keep(NewItems(state_, type, static_cast<std::int32_t>(now.type.Count())));
    for (std::uint32_t index = 0; values && index < now.type.Count(); ++index) {
      const Slot initial = OwnValue(state_, type, next_.InitialValue(now, index));
      if (state_.runtime.state.failed) return nullptr;
      SetItem(state_.runtime.heap, values, type, static_cast<std::int32_t>(index), initial);
    }
    if (!values) return nullptr;
    isStaged_.Add(&now);
    staged_.emplace_back(&now, values);
    return values;
  }

  void Carry(const Symbol& before, bool keepsAll) {
    Symbol* now = HolderAfter(before);
    if (changes_.Failed()) return;
    if (!now) {
      if (!old_.IsChanged(before)) return;
      const Symbol* other = next_.symbols.Numbered(before.number);
      return Lose(before, other,
                  !other || other->isLocal ? "it is no longer declared"
                  : other->external        ? "it is now the host's"
                                           : Join("it is now ", KindName(other->kind)));
    }
    keepsAll = keepsAll && now->kind != Kind::Constant;
    const Conversion::Rule& rule = conversion_.RuleFor(before.type.Element(), now->type.Element());
    const auto hasValue = [](const Symbol& symbol) { return symbol.kind == Kind::Constant || symbol.hasValue; };
    if (now->object == before.object) {
      if (rule.isPlain && !hasValue(before) && !hasValue(*now)) return;
    } else if (!keepsAll && (now->IsFixed() || !IsContainer(rule.to)) && !old_.IsChanged(before)) {
      return;
    }
    Array* values = Stage(*now);
    for (std::uint32_t index = 0; values && index < before.type.Count(); ++index) {
      const Converted result =
          index < now->type.Count() ? conversion_.Convert(rule, ValueOf(before, index)) : Converted{0, Damage::Misfit};
      const bool isIntact = result.damage == Damage::Intact;
      if (!(isIntact && keepsAll) && !old_.IsChanged(before, index)) {
        // A list or a map that would start with the same items stays, since others may share it.
        if (!isIntact || !IsContainer(rule.to) || !IsCopyOf(rule.to, result.value, next_.InitialValue(*now, index)))
          continue;
      }
      if (!isIntact) Lose(before, now, CauseOf(result.damage, now->type));
      if (result.damage != Damage::Misfit)
        SetItem(state_.runtime.heap, values, rule.to, static_cast<std::int32_t>(index), result.value);
    }
  }

  void Lose(const Symbol& before, const Symbol* now, std::string cause) {
    changes_.Lose(before.isLocal ? Join(before.parent->Name(), ".", before.Name()) : std::string(before.Name()), now,
                  std::move(cause));
  }

  Changes& changes_;
  Conversion& conversion_;
  const Unit& old_;
  Unit& next_;
  State& state_;
  Vector<std::pair<Symbol*, Array*>> staged_;
  AddressIndex isStaged_;
};

}  // namespace scriptengine::detail::daedalus
