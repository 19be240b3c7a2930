// The code that reads and writes variables, elements and members. As in the games, an index is evaluated and checked
// before the references that lead to its array are followed.
#pragma once

#include <cstdint>

#include "daedalus/code/emitter.h"

namespace scriptengine::detail::daedalus {

// Where a value lies, as far as the code has worked that out.
struct Location {
  enum class Kind : std::uint8_t {
    Value,         // In a register, or a constant. That is the address's base.
    Memory,        // At the address.
    HostVariable,  // A string or an object of the host's, which a helper converts.
    StringMember,  // It may be a std::string, so a helper reaches it. The address's base is the reference.
  };

  Kind kind;
  Scalar stored;  // The type in memory, which for the host's variable may be any number.
  Address address;
  const Symbol* symbol;
  Operand holder = {};           // For Memory, the cell or record that it lies in. Empty if it is the host's.
  const Node* object = nullptr;  // For a StringMember, the link of the chain before it.
};

class LocationCode {
 public:
  LocationCode(Emitter& emitter, ExpressionEmitter& expressions, bool runsOften)
      : code_(emitter), expressions_(expressions), runsOften_(runsOften) {}

  Location Locate(const Node& access, bool writes) {
    Operand index = Constant(0);
    if (const Node* expression = IndexOf(access)) {
      index = expressions_.Evaluate(*expression);
      code_.At(expression->position);
      code_.CheckIndex(index, static_cast<std::int32_t>(access.symbol->type.Count()));
    }
    return Follow(access, index, writes);
  }

  Operand Read(const Location& location) { return code_.Typed(location.symbol->type.Element(), Fetch(location)); }

  SCRIPTENGINE_NOINLINE void Write(const Location& location, Operand value) {
    const Address& address = location.address;
    switch (location.kind) {
      case Location::Kind::Value: code_.Assign(address.base, value); break;
      case Location::Kind::HostVariable:
        code_.CallHelper<WriteHostVariable, Collecting::Never>(Constant(&code_.state), Constant(location.symbol),
                                                               address.index, value);
        break;
      case Location::Kind::StringMember: CallMemberHelper<WriteStringMember>(*location.object, address, value); break;
      case Location::Kind::Memory:
        code_.StoreTyped(location.symbol->type.Element(), location.holder, address,
                         ConvertFor(location, location.stored, value));
        break;
    }
  }

  // Goes to `otherwise` unless each variable of the group refers to a writable instance of exactly its class. Until
  // LeaveGroup, their members are then reached without a check.
  void EnterGroup(const CheckGroup& group, LabelId otherwise) {
    for (std::size_t index = 0; index < group.count; ++index) {
      const Node& variable = *group.accesses[index]->first;
      const Operand reference = Read(Variable(*variable.symbol, Constant(0)));
      code_.Branch(Condition::NotEqual, code_.LoadShape(reference, true), ShapeFor(variable), otherwise);
      checked_[index] = {reference, BaseIn(reference, variable)};
    }
    group_ = &group;
  }

  void LeaveGroup() { group_ = nullptr; }

 private:
  // A reference, and the address that the offsets of its fields count from.
  struct Fields {
    Operand reference;
    Operand base;
  };

  // Here and below, `object` is a link of a chain, and the member is the suffix after it.
  static Operand ShapeFor(const Node& object) { return Constant(&ShapeOf(*object.type.Class())); }
  static bool HasMember(const Node& object) { return object.next && object.next->form == Form::Member; }

  SCRIPTENGINE_NOINLINE Operand Fetch(const Location& location) {
    const Address& address = location.address;
    switch (location.kind) {
      case Location::Kind::Value: return address.base;
      case Location::Kind::HostVariable:
        return code_.CallHelper<ReadHostVariable>(Constant(&code_.state), Constant(location.symbol), address.index);
      case Location::Kind::StringMember:
        // Only a string in the host's struct is copied to the heap.
        if (code_.state.bindings.Any())
          return CallMemberHelper<ReadStringMember, Collecting::SparesArguments>(*location.object, address);
        return CallMemberHelper<ReadStringMember>(*location.object, address);
      case Location::Kind::Memory: break;
    }
    return ConvertFor(location, ScalarFor(location.symbol->type.Element()), code_.Load(location.stored, address));
  }

  // Those of the chain's first member, if the group has checked its variable. Otherwise empty.
  Fields CheckedFieldsOf(const Node& access) const {
    for (std::size_t index = 0; group_ && index < group_->count; ++index) {
      if (SharesClassCheck(*group_->accesses[index], access)) return checked_[index];
    }
    return {};
  }

  Operand ConvertFor(const Location& location, Scalar to, Operand value) {
    return code_.ConvertChecked(to, value, "'", location.symbol->Name(), "'");
  }

  Operand BaseIn(Operand reference, const Node& object) {
    return code_.LoadBase(reference, FieldAfter(object).IsBound());
  }

  template <auto kFunction, Collecting kCollecting = Collecting::Never, class... More>
  Operand CallMemberHelper(const Node& object, const Address& address, More... more) {
    const Node& member = *object.next;
    return code_.CallHelper<kFunction, kCollecting>(Constant(&code_.unit), Constant(member.symbol), ShapeFor(object),
                                                    Constant(member.position), address.base, address.index, more...);
  }

  // Goes from the variable through each member. The index belongs to the last of them.
  SCRIPTENGINE_NOINLINE Location Follow(const Node& access, Operand index, bool writes) {
    const Node* link = &RootOf(access);
    const bool hasMembers = FirstMemberOf(access) != nullptr;
    // An element of the program's own array cannot fail here, so it stays at the position of its index.
    if (!IndexOf(access) || hasMembers || link->symbol->external) code_.At(access.position);
    if (!hasMembers) return Variable(*link->symbol, index);
    const auto indexAt = [&](const Node& member) { return HasMember(member) ? Constant(0) : index; };
    const Fields checked = CheckedFieldsOf(access);
    Location location =
        checked.base ? InFields(*link, checked, indexAt(*link->next)) : Variable(*link->symbol, Constant(0));
    if (checked.base) link = link->next;
    for (; HasMember(*link) && !code_.MustStop(); link = link->next) {
      location = Member(*link, Read(location), indexAt(*link->next), writes && !HasMember(*link->next));
    }
    return location;
  }

  Location Variable(Symbol& symbol, Operand index) {
    const DataType element = symbol.type.Element();
    const Scalar type = ScalarFor(element);
    if (const Operand held = code_.RegisterOf(symbol)) return {Location::Kind::Value, type, {held}, &symbol};
    if (symbol.IsFixed() && index.IsConstant() && index.bits < symbol.type.Count()) {
      symbol.folded = true;
      const Operand value = Constant(type, ValueOf(symbol, static_cast<std::size_t>(index.bits)));
      return {Location::Kind::Value, type, {value}, &symbol};
    }
    if (!symbol.external)
      return {
          Location::Kind::Memory, type, {Constant(AddressInCell(symbol)), 0, index}, &symbol, Constant(symbol.object)};
    const detail::Variable& variable = VariableOf(symbol);
    const Location::Kind kind = IsCollected(element) ? Location::Kind::HostVariable : Location::Kind::Memory;
    return {kind, variable.layout.type->scalar, {Constant(variable.bytes), 0, index}, &symbol};
  }

  static Location InFields(const Node& object, const Fields& fields, Operand index) {
    const Node& member = *object.next;
    return {Location::Kind::Memory,
            ScalarFor(member.type),
            {fields.base, FieldAfter(object).Offset(), index},
            member.symbol,
            fields.reference};
  }

  // An object of exactly the declared class is reached in line. A helper deals with derived classes, null and const.
  Location Member(const Node& object, Operand reference, Operand index, bool writes) {
    const Node& member = *object.next;
    const Address through = {reference, 0, index};
    if (member.type == TypeId::String) {
      return {Location::Kind::StringMember, kPointerScalar, through, member.symbol, reference, &object};
    }
    const auto search = [&] {
      return writes ? CallMemberHelper<BaseOfMember<true>>(object, through)
                    : CallMemberHelper<BaseOfMember<false>>(object, through);
    };
    if (!runsOften_) return InFields(object, {reference, code_.DerivedFrom(search(), reference)}, index);
    const Operand base = BaseIn(reference, object);
    const Operand shape = code_.LoadShape(reference, writes);
    code_.SeldomUnless(Condition::Equal, shape, ShapeFor(object), [&] { code_.Assign(base, search()); });
    return InFields(object, {reference, base}, index);
  }

  Emitter& code_;
  ExpressionEmitter& expressions_;
  bool runsOften_;  // Otherwise short code matters more than fast code.
  const CheckGroup* group_ = nullptr;
  Fields checked_[CheckGroup::kMostAccesses];
};

}  // namespace scriptengine::detail::daedalus
