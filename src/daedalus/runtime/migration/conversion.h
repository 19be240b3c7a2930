// Gives a value of the old program the type that its place has in the new one. It changes no old object: a list or a
// map that has to change is copied, and all who share it then share the copy. A failure is left pending.
#pragma once

#include <algorithm>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "daedalus/runtime/host_values.h"
#include "daedalus/runtime/library/lists.h"
#include "daedalus/runtime/library/maps.h"
#include "daedalus/runtime/library/value_text.h"
#include "daedalus/runtime/migration/changes.h"
#include "daedalus/runtime/value_fields.h"
#include "support/optional.h"
#include "support/vector.h"

namespace scriptengine::detail::daedalus {

// After Damage::Misfit there is no value. That of one of the host's types is good only until the next conversion.
struct Converted {
  Slot value;
  Damage damage = Damage::Intact;
};

class Conversion {
 public:
  // What is known about one pair of types.
  struct Rule {
    DataType from;
    DataType to;
    bool succeeds;  // The bytes mean the same.
    bool isPlain;   // And no value needs a look.
    Rule* item = nullptr;
    Rule* key = nullptr;
    UncountedVector<std::pair<ValueLeaf, ValueLeaf>> leaves = {};  // One that is gone has a new count of 0.
  };

  explicit Conversion(Changes& changes)
      : changes_(changes),
        state_(changes.state),
        rules_(state_.GetMemory()),
        known_(state_.GetMemory()),
        value_(state_.GetMemory()) {}

  // Neither type is an array.
  Rule& RuleFor(DataType from, DataType to) {
    const std::pair key(&from.Info(), &to.Info());
    if (auto* entry = rules_.Find(key)) return entry->value;
    const bool succeeds = Succeeds(to, from);
    Rule rule = {from, to, succeeds, succeeds};
    if (IsContainer(from) && to == from.Id()) {
      rule.item = &RuleFor(from.Item(), to.Item());
      if (from == TypeId::Map) rule.key = &RuleFor(from.Key(), to.Key());
      rule.isPlain = succeeds && rule.item->isPlain && (!rule.key || rule.key->isPlain);
    } else if (succeeds && (from == TypeId::Reference || from == TypeId::Function)) {
      rule.isPlain = !changes_.referencesChange && (from == TypeId::Reference || !changes_.FunctionsChange());
    } else if (!succeeds && from == TypeId::Value && to == TypeId::Value) {
      MatchLeaves(rule);
    }
    return rules_.Insert(key, std::move(rule));
  }

  Converted Convert(const Rule& rule, Slot value) { return rule.isPlain ? Converted{value} : Inspect(rule, value); }

  bool HasCopied() const { return hasCopied_; }

 private:
  static constexpr Converted kMisfit = {0, Damage::Misfit};

  SCRIPTENGINE_NOINLINE Converted Inspect(const Rule& rule, Slot value) {
    if (rule.from == TypeId::Enum && rule.to == TypeId::Enum)
      return Once(rule, value, [&] { return EnumValue(rule, value); });
    if (IsNumber(rule.from) && IsNumber(rule.to)) return Number(rule, value);
    if (rule.from != rule.to.Id()) return kMisfit;
    if (rule.from == TypeId::Reference) return Reference(rule, Record::Of(FromSlot<Object*>(value)));
    if (rule.from == TypeId::Function) return Function(rule, *FromSlot<FunctionValue*>(value));
    if (rule.from == TypeId::Value) return HostValue(rule, FromSlot<const char*>(value));
    if (rule.from == TypeId::List) return Once(rule, value, [&] { return Items(rule, *FromSlot<List*>(value)); });
    return rule.from == TypeId::Map ? Once(rule, value, [&] { return Entries(rule, *FromSlot<Map*>(value)); })
                                    : kMisfit;
  }

  template <class Work>
  Converted Once(const Rule& rule, Slot value, const Work& work) {
    const bool isEnum = rule.from == TypeId::Enum;
    const std::pair<const void*, Slot> key(isEnum ? static_cast<const void*>(&rule) : &rule.to.Info(), value);
    if (const auto* entry = known_.Find(key)) return entry->value;
    const Converted result = work();
    return known_.Insert(key, result);
  }

  // A number that has never had a name, such as a set of flags, stays as it is.
  Converted EnumValue(const Rule& rule, Slot value) const {
    const Symbol& ofEnum = *rule.to.Info().ofEnum;
    bool hadName = false;
    for (const Symbol& old : Children(*rule.from.Info().ofEnum)) {
      if (FromSlot<std::int32_t>(old.bits) != FromSlot<std::int32_t>(value)) continue;
      hadName = true;
      if (const Symbol* now = changes_.next.symbols.ExactMember(&ofEnum, old.Name())) return {now->bits};
      const Symbol* renamed = changes_.SuccessorOf(old);
      if (renamed && renamed->parent == &ofEnum) return {renamed->bits};
    }
    return hadName ? Converted{0, Damage::EnumValue} : Converted{value};
  }

  static Converted Number(const Rule& rule, Slot value) {
    const DataType to = rule.to;
    const Optional<Slot> number = FitValue(ScalarFor(to), NumberValue(ScalarFor(rule.from), value));
    if (!number || (to == TypeId::Bool && *number > 1)) return kMisfit;
    return to == TypeId::Enum && !EnumValueOf(*to.Info().ofEnum, FromSlot<std::int32_t>(*number)) ? kMisfit
                                                                                                  : Converted{*number};
  }

  // The null reference if the object or its class is gone. That loss is listed for the class.
  Record& Successor(Record& old) const {
    Record& record = changes_.Replaced(old);
    return !IsNull(&record) && changes_.SuccessorOf(*ShapeIn(record)) ? record : *state_.null;
  }

  bool IsOfClass(const Record& record, const Symbol& ofClass) const {
    return changes_.SuccessorOf(*ShapeIn(record))->Is(ShapeOf(ofClass));
  }

  Converted Reference(const Rule& rule, Record& old) const {
    Record& record = Successor(old);
    const Converted kept = {ToSlot<Object*>(&record)};
    const DataType to = rule.to;
    if (!record.layout) return kept;
    if (IsRegistered(record) != to.IsHostClass()) return kMisfit;
    if (to.IsHostClass()) {
      const bool keepsConst = to.Info().isConst || !rule.from.Info().isConst;
      return keepsConst && state_.runtime.types.Converts(*ShapeIn(record)->host, *to.Host()->type) ? kept : kMisfit;
    }
    // Scripts can put an object of any class into a reference. Then each use fails, as it did before.
    const bool neverFitted = rule.from.Class() && !ShapeIn(old)->Is(ShapeOf(*rule.from.Class()));
    return !to.Class() || neverFitted || IsOfClass(record, *to.Class()) ? kept : kMisfit;
  }

  Converted Function(const Rule& rule, FunctionValue& old) {
    const Converted none = {state_.Zero(TypeId::Function)};
    if (old.number == 0) return none;
    const Symbol* function = changes_.next.symbols.Numbered(old.number);
    Record* receiver = old.receiver ? &Successor(Record::Of(old.receiver)) : nullptr;
    const bool fits = function && function->kind == Kind::Function && !function->isTask &&
                      function->IsMethod() == (receiver != nullptr) &&
                      changes_.next.symbols.types.ValueOf(*function).Is(rule.to);
    if (!fits || (receiver && receiver->layout && !IsOfClass(*receiver, *function->parent)))
      return {none.value, Damage::Function};
    if (receiver == old.receiver) return {ToSlot<Object*>(&old)};
    Object* made = changes_.keeper.Keep(NewFunctionValue(state_, old.number, receiver));
    return made ? Converted{ToSlot(made)} : none;
  }

  void MatchLeaves(Rule& rule) const {
    const NamedTypes& names = state_.runtime.names;
    const UncountedVector<ValueLeaf> now = LeavesOf(names, *rule.to.Host());
    for (ValueLeaf& old : LeavesOf(names, *rule.from.Host())) {
      const auto found =
          std::find_if(now.begin(), now.end(), [&](const ValueLeaf& leaf) { return leaf.path == old.path; });
      const bool isThere = found != now.end() && found->scalar != Scalar::Void;
      rule.leaves.emplace_back(std::move(old), isThere ? *found : ValueLeaf{"", Scalar::Void, 0, 0});
    }
  }

  // It comes from a saved game, and goes field by field.
  Converted HostValue(const Rule& rule, const char* old) {
    if (rule.from.Host()->name != rule.to.Host()->name) return kMisfit;
    value_.assign(BytesOf(rule.to), '\0');
    Converted result = {ToSlot(value_.data())};
    for (const auto& [from, to] : rule.leaves) {
      for (std::size_t index = 0; index < from.count; ++index) {
        const Slot bits = from.Read(old, index);
        const Optional<Slot> number = index >= to.count          ? std::nullopt
                                      : from.scalar == to.scalar ? bits
                                                                 : FitValue(to.scalar, NumberValue(from.scalar, bits));
        if (number) StoreScalar(to.scalar, value_.data() + to.offset + index * SizeOf(to.scalar), *number);
        if (!number && bits != 0) result.damage = Damage::Field;
      }
    }
    return result;
  }

  // Whether a list or a map can stay as it is, though its type does not say so.
  template <class Container>
  bool Stays(const Rule& rule, const Container& old, std::int32_t end) {
    for (std::int32_t index = 0; rule.succeeds && index < end; ++index) {
      if constexpr (std::is_same_v<Container, Map>) {
        if (!IsLive(old, index)) continue;
        if (!StaysSame(*rule.key, KeyAt(old, index))) return false;
      }
      if (!StaysSame(*rule.item, ItemAt(old, index))) return false;
    }
    return rule.succeeds;
  }
  bool StaysSame(const Rule& rule, Slot value) {
    const Converted result = Convert(rule, value);
    return result.value == value && result.damage == Damage::Intact;
  }

  Converted Items(const Rule& rule, List& old) {
    if (Stays(rule, old, old.length)) return {ToSlot<Object*>(&old)};
    hasCopied_ = true;
    List* list = changes_.keeper.Keep(NewListOf(state_, rule.to.Item().Info(), old.length));
    if (!list) return kMisfit;
    Converted result = {ToSlot<Object*>(list)};
    for (std::int32_t index = 0; index < old.length; ++index) {
      const Converted item = Convert(*rule.item, ItemAt(old, index));
      if (item.damage == Damage::Misfit) return kMisfit;
      result.damage = std::max(result.damage, item.damage);
      SetItem(state_.runtime.heap, list->items, list->itemType, index, item.value);
    }
    return result;
  }

  // An entry whose key is gone is dropped. The others keep their stamps, so that a waiting loop keeps its place.
  Converted Entries(const Rule& rule, Map& old) {
    if (Stays(rule, old, old.end)) return {ToSlot<Object*>(&old)};
    hasCopied_ = true;
    Map* map = changes_.keeper.Keep(NewMap(state_, rule.to.Key().Id(), rule.to.Item()));
    if (!map) return kMisfit;
    Converted result = {ToSlot<Object*>(map)};
    for (std::int32_t entry = old.first; entry < old.end; ++entry) {
      if (!IsLive(old, entry)) continue;
      const Converted key = Convert(*rule.key, KeyAt(old, entry));
      const Converted item = Convert(*rule.item, ItemAt(old, entry));
      result.damage = std::max({result.damage, key.damage, item.damage});
      if (result.damage == Damage::Misfit) return kMisfit;
      if (key.damage != Damage::Intact || (map->keyType == TypeId::Reference && IsNull(FromSlot<Object*>(key.value))))
        continue;
      const std::int32_t before = map->length;
      map->lastStamp = StampAt(old, entry) - 2;
      if (!SetEntry(state_, *map, key.value, item.value) || map->length == before) return kMisfit;
    }
    map->lastStamp = old.lastStamp;
    return result;
  }

  Changes& changes_;
  State& state_;
  CountedMap<std::pair<const TypeInfo*, const TypeInfo*>, Rule> rules_;
  CountedMap<std::pair<const void*, Slot>, Converted> known_;  // Lists, maps and the values of enums.
  Vector<char> value_;
  bool hasCopied_ = false;
};

}  // namespace scriptengine::detail::daedalus
