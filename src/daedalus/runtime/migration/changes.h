// What the parts of a migration share: the two programs, what has become of each class, and what is lost. The old
// program is the compile that a reload replaces, or a saved game.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "daedalus/runtime/unit.h"
#include "daedalus/symbols/fingerprint.h"
#include "support/address_index.h"
#include "support/losses.h"
#include "support/optional.h"
#include "support/ranges.h"

namespace scriptengine::detail::daedalus {

// Why a value did not come through as it was. Those further down weigh more.
enum class Damage : std::uint8_t { Intact, Field, Function, EnumValue, Misfit };

// It completes the sentence "the value is lost, because ...". `type` is the new one.
SCRIPTENGINE_COLD inline std::string CauseOf(Damage damage, DataType type) {
  if (damage == Damage::Field) return "a field of the host's type is gone or cannot hold it";
  if (damage == Damage::Function) return "its function is gone or no longer fits";
  return damage == Damage::EnumValue ? "its enum no longer has that name"
                                     : Join("its new type ", TypeName(type), " cannot hold it");
}

class Changes {
 public:
  Changes(const Unit& from, Unit& to, LossList& list)
      : old(from),
        next(to),
        state(to.state),
        runtime(to.runtime),
        keeper(to.runtime),
        losses_(list),
        watch_(state.GetMemory()),
        successors_(state.GetMemory()),
        lost_(state.GetMemory()),
        replaced_(state.GetMemory()),
        replacements_(state.GetMemory()) {}

  // A failure is then pending. Asking may collect.
  bool Failed() const {
    if (watch_.IsExhausted()) runtime.OutOfMemory();
    return runtime.state.failed;
  }

  // The symbol of the new program that has kept this one's number, if it is of the same kind.
  Symbol* SuccessorOf(const Symbol& before) const {
    Symbol* now = next.symbols.Numbered(before.number);
    return now && now->kind == before.kind ? now : nullptr;
  }

  // Once the new program has all its shapes.
  void MatchClasses() {
    for (const Symbol* before : old.symbols.classes) {
      const Symbol* now = SuccessorOf(*before);
      successors_.Insert(&ShapeOf(*before), now ? &ShapeOf(*now) : nullptr);
      const auto baseOf = [](const Symbol& symbol) { return symbol.parent ? symbol.parent->number : 0; };
      if (!now || baseOf(*now) != baseOf(*before)) referencesChange = true;
    }
  }

  // The class that an object is going to have, or null if that is gone.
  const ClassShape* SuccessorOf(const ClassShape& shape) const {
    const auto* entry = successors_.Find(&shape);
    return entry ? entry->value : &shape;
  }

  // For a record of a saved game that only stands for one of the host's objects. `record` may be the null reference.
  void Replace(const Record& standIn, Record& record) {
    replaced_.Add(&standIn);
    replacements_.push_back(keeper.Keep(&record));
    referencesChange = true;
  }
  Record& Replaced(Record& record) const {
    const std::uint32_t* index = replaced_.Find(&record);
    return index ? *replacements_[*index] : record;
  }

  // Whether some function is gone or has another signature.
  bool FunctionsChange() {
    if (functionsChange_) return *functionsChange_;
    const auto differs = [&](const Symbol* before) {
      if (before->kind != Kind::Function) return false;
      const Symbol* now = SuccessorOf(*before);
      return !now || SignatureFingerprint(*now) != SignatureFingerprint(*before);
    };
    const Vector<Symbol*>& all = old.symbols.AllNumbered();
    return *(functionsChange_ = AnyOf(all, differs));
  }

  // Each name is listed once for each `what`.
  SCRIPTENGINE_COLD void Lose(const std::string& name, const Symbol* now, std::string cause,
                              std::string_view what = LossList::kChangedValue) {
    if (!std::exchange(lost_.Insert({name, what}, false), true))
      losses_.Add(name, now ? now->position : kNowhere, std::move(cause), what);
  }

  const Unit& old;
  Unit& next;
  State& state;
  Runtime& runtime;
  Keeper keeper;                  // It holds all that the migration makes.
  bool referencesChange = false;  // Some may have to become null, or to lead elsewhere.

 private:
  LossList& losses_;
  MemoryWatch watch_;
  CountedMap<const ClassShape*, const ClassShape*> successors_;
  CountedMap<std::pair<std::string, std::string_view>, bool> lost_;
  AddressIndex replaced_;
  Vector<Record*> replacements_;
  Optional<bool> functionsChange_;
};

}  // namespace scriptengine::detail::daedalus
