// The code that reads and writes variables, elements and members. An index is evaluated and checked before the
// references that lead to its array are followed.
#pragma once

#include <cstdint>

#include "daedalus/emitter.h"

namespace scriptengine::detail::daedalus {

class PlaceCode {
 public:
  struct Place {
    enum class Route : std::uint8_t { Value, Memory, HostVariable, StringMember };

    Route route;
    Scalar stored;    // The type in memory, which for the host's variable may be any number.
    Address address;  // For a Value the base is the register or constant, and for a StringMember the reference.
    const Symbol* symbol;
    const Node* member = nullptr;
  };

  PlaceCode(Emitter& emitter, bool runsOften)
      : code_(emitter), runsOften_(runsOften), known_(emitter.state.GetMemory()) {}

  SCRIPTENGINE_NOINLINE Place Locate(const Node& access, bool writes) {
    Operand index = Constant(0);
    if (access.second) {
      index = code_.Evaluate(*access.second);
      code_.At(access.second->position);
      code_.CheckIndex(index, static_cast<std::int32_t>(TargetOf(access).Elements()));
    }
    return Follow(access, index, writes);
  }

  SCRIPTENGINE_NOINLINE Operand Read(const Place& place) {
    switch (place.route) {
      case Place::Route::Value: return place.address.base;
      case Place::Route::HostVariable:
        return code_.Help<ReadHostVariable>(Constant(&code_.state), Constant(place.symbol), place.address.index);
      case Place::Route::StringMember: return HelpMember<ReadStringMember>(*place.member, place.address);
      case Place::Route::Memory: break;
    }
    return Fitted(ScalarFor(place.symbol->type), code_.Load(place.stored, place.address), place);
  }

  SCRIPTENGINE_NOINLINE void Write(const Place& place, Operand value) {
    switch (place.route) {
      case Place::Route::Value: return code_.Assign(place.address.base, value);
      case Place::Route::HostVariable:
        code_.Help<WriteHostVariable>(Constant(&code_.state), Constant(place.symbol), place.address.index, value);
        return;
      case Place::Route::StringMember: return void(HelpMember<WriteStringMember>(*place.member, place.address, value));
      case Place::Route::Memory: return code_.Store(place.address, Fitted(place.stored, value, place));
    }
  }

  // In code that neither calls nor assigns a reference, one check of a variable's class serves all uses of its members.

  // Notes the variables that such code uses members of. Gives a measure of the checks that this saves.
  std::uint32_t Survey(const Node& node, std::uint32_t weight = 1) {
    if (!(node.effects & kUsesMember)) return 0;
    std::uint32_t saved = 0;
    if (node.form == Form::Access && node.first) {
      if (FindKnown(node)) {
        saved = weight;
      } else if (known_.size() < kMostKnown) {
        known_.push_back({&node, {}});
        saved = weight - 1;
      }
    }
    if (node.form == Form::While) weight = kLoopWeight;
    for (const Node& inner : Inside(node)) saved += Survey(inner, weight);
    return saved + (node.second ? Survey(*node.second, weight) : 0);
  }

  // Goes to `otherwise` unless each of them refers to a writable instance of exactly its class.
  void CheckSurveyed(LabelId otherwise) {
    for (Known& known : known_) {
      const Node& member = *known.access->first;
      const Operand reference = Read(Variable(*known.access->symbol, Constant(0)));
      code_.Branch(Condition::NotEqual, code_.LoadPart(reference, &Record::writable),
                   Constant(&ShapeOf(*member.ofClass)), otherwise);
      known.base = BaseIn(reference, member);
    }
  }

  void ForgetSurveyed() { known_.clear(); }

 private:
  static constexpr std::size_t kMostKnown = 6;
  static constexpr std::uint32_t kLoopWeight = 8;

  struct Known {
    const Node* access;
    Operand base;
  };

  static const Field& FieldFor(const Node& member) { return FieldOf(ShapeOf(*member.ofClass), *member.symbol); }

  const Known* FindKnown(const Node& access) const {
    for (const Known& known : known_) {
      const bool sameBase = FieldFor(*known.access->first).IsBound() == FieldFor(*access.first).IsBound();
      if (known.access->symbol == access.symbol && sameBase) return &known;
    }
    return nullptr;
  }

  Operand Fitted(Scalar to, Operand value, const Place& place) {
    return code_.Fitted(to, value, "'", place.symbol->Name(), "'");
  }

  Operand BaseIn(Operand reference, const Node& member) {
    return code_.LoadPart(reference, FieldFor(member).IsBound() ? &Record::data : &Record::own);
  }

  template <auto kFunction, class... More>
  Operand HelpMember(const Node& member, const Address& address, More... more) {
    return code_.Help<kFunction>(Constant(&code_.unit), Constant(member.symbol), Constant(&ShapeOf(*member.ofClass)),
                                 Constant(member.position), address.base, address.index, more...);
  }

  SCRIPTENGINE_NOINLINE Place Follow(const Node& access, Operand index, bool writes) {
    const auto indexFor = [&](const Node* next) { return next ? Constant(0) : index; };
    const Known* known = access.first ? FindKnown(access) : nullptr;
    const Node* member = known ? access.first->next : access.first;
    if (!access.second || access.first || access.symbol->external) code_.At(access.position);
    Place place =
        known ? InMemory(*access.first, known->base, indexFor(member)) : Variable(*access.symbol, indexFor(member));
    for (; member && !code_.MustStop(); member = member->next) {
      place = Member(*member, Read(place), indexFor(member->next), writes && !member->next);
    }
    return place;
  }

  Place Variable(Symbol& symbol, Operand index) {
    const Scalar type = ScalarFor(symbol.type);
    if (const Operand held = code_.RegisterOf(symbol)) return {Place::Route::Value, type, {held}, &symbol};
    const bool inRange = index.IsConstant() && index.bits < symbol.Elements();
    if (symbol.IsFixed() && inRange) {
      symbol.folded = true;
      return {
          Place::Route::Value, type, {Constant(type, ValueOf(symbol, static_cast<std::size_t>(index.bits)))}, &symbol};
    }
    if (!symbol.external) return {Place::Route::Memory, type, {Constant(CellOf(symbol).At(0)), 0, index}, &symbol};
    const detail::Variable& variable = VariableOf(symbol);
    return {IsCollected(symbol.type) ? Place::Route::HostVariable : Place::Route::Memory,
            variable.layout.type->scalar,
            {Constant(variable.bytes), 0, index},
            &symbol};
  }

  static Place InMemory(const Node& member, Operand base, Operand index) {
    return {
        Place::Route::Memory, ScalarFor(member.symbol->type), {base, FieldFor(member).Offset(), index}, member.symbol};
  }

  Place Member(const Node& member, Operand reference, Operand index, bool writes) {
    const Address through = {reference, 0, index};
    if (member.symbol->type == DataType::String) {
      return {Place::Route::StringMember, kPointerScalar, through, member.symbol, &member};
    }
    const auto search = [&] {
      return writes ? HelpMember<BaseOfMember<true>>(member, through)
                    : HelpMember<BaseOfMember<false>>(member, through);
    };
    if (!runsOften_) return InMemory(member, search(), index);
    const Operand base = BaseIn(reference, member);
    code_.SeldomUnless(Condition::Equal, code_.LoadPart(reference, writes ? &Record::writable : &Record::shape),
                       Constant(&ShapeOf(*member.ofClass)), [&] { code_.Assign(base, search()); });
    return InMemory(member, base, index);
  }

  Emitter& code_;
  bool runsOften_;  // Otherwise short code matters more than fast code.
  Vector<Known> known_;
};

}  // namespace scriptengine::detail::daedalus
