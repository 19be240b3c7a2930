// The code that reads and writes a variable, a member or an element of either, for both editions.
#pragma once

#include <cstdint>

#include "daedalus/code/creation_code.h"

namespace scriptengine::detail::daedalus {

// A place in the source that uses a member through a reference which is declared with that class.
struct MemberAccess {
  const Field& GetField() const { return FieldOf(ShapeOf(*ofClass), *member); }

  const Symbol* ofClass = nullptr;
  Symbol* member = nullptr;
  Position position = kNowhere;
};

// Where a value lies, as far as the code has worked that out.
struct Location {
  enum class Kind : std::uint8_t {
    Value,         // In a register, or a constant. That is the address's base.
    Memory,        // At the address.
    HostVariable,  // A string or an object of the host's, which a helper converts.
    HostMember,    // It may lie in the host's struct in another form, so a helper reaches it. The address's base is the
                   // reference.
  };

  Kind kind;
  DataType type;
  Scalar stored;  // The type in memory, which for the host's variable may be any number.
  Address address;
  Symbol* symbol;            // Null for an item of a list or a map.
  Operand holder = {};       // For Memory, the object that it lies in. Empty if it is the host's.
  MemberAccess access = {};  // For a HostMember.
};

// A reference, and the address that the offsets of its fields count from.
struct Fields {
  Operand reference;
  Operand base;
};

class StorageCode {
 public:
  // Unless the body `runsOften`, short code matters more than fast code.
  StorageCode(Emitter& emitter, bool runsOften) : code_(emitter), runsOften_(runsOften) {}

  // An index has been checked, here and below.
  Location Variable(Symbol& symbol, Operand index) {
    const DataType element = symbol.type.Element();
    const Scalar type = ScalarFor(element);
    if (const Operand held = code_.RegisterOf(symbol)) {
      if (symbol.type.IsArray()) return InArray(held, element, index);
      return {
          element == TypeId::Value ? Location::Kind::Memory : Location::Kind::Value, element, type, {held}, &symbol};
    }
    if (code_.IsInFrame(symbol)) return InFrame(code_.frame, element, code_.frameOffsets[symbol.index], index);
    if (symbol.IsFixed() && index.IsConstant() && index.bits < symbol.type.Count()) {
      symbol.folded = true;
      const Operand value = Constant(type, ValueOf(symbol, static_cast<std::size_t>(index.bits)));
      return {
          element == TypeId::Value ? Location::Kind::Memory : Location::Kind::Value, element, type, {value}, &symbol};
    }
    if (!symbol.external) {
      return {Location::Kind::Memory,
              element,
              type,
              {Constant(AddressInCell(symbol)), 0, index, AliasOfVariable(symbol)},
              &symbol,
              Constant(symbol.object)};
    }
    const detail::Variable& variable = VariableOf(symbol);
    const Location::Kind kind = IsCollected(element) ? Location::Kind::HostVariable : Location::Kind::Memory;
    return {kind,
            element,
            variable.layout.type->scalar,
            {Constant(variable.bytes), 0, index, AliasOfVariable(symbol)},
            &symbol};
  }

  // In an Array of the collector's.
  static Location InArray(Operand array, DataType element, Operand index) {
    return {Location::Kind::Memory,
            element,
            ScalarFor(element),
            {array, sizeof(Array), index, AliasOfItem(element)},
            nullptr,
            array};
  }

  static Location InFrame(Operand frame, DataType element, std::int32_t offset, Operand index = Constant(0)) {
    return {Location::Kind::Memory,
            element,
            ScalarFor(element),
            {frame, kPlainFieldsOffset + offset, index},
            nullptr,
            frame};
  }

  // For an object whose class has been checked.
  Location InFields(const MemberAccess& access, const Fields& fields, Operand index) const {
    const DataType element = access.member->type.Element();
    return {Location::Kind::Memory,
            element,
            ScalarFor(element),
            {fields.base, access.GetField().Offset(), index, AliasOfMember(code_.state, *access.member)},
            access.member,
            fields.reference};
  }

  bool NeedsHelper(const MemberAccess& access) const {
    return access.member->type.Element() == TypeId::String ||
           code_.state.bindings.MayConvert(ShapeOf(*access.ofClass), access.member->index);
  }

  // An object of exactly the declared class is reached in line. A helper deals with derived classes, null and const.
  Location Member(const MemberAccess& access, Operand reference, Operand index, bool writes) {
    const Address through = {reference, 0, index};
    const DataType element = access.member->type.Element();
    if (NeedsHelper(access))
      return {Location::Kind::HostMember, element, ScalarFor(element), through, access.member, reference, access};
    const auto search = [&] {
      return CallForMember(writes ? ReadingHelper<BaseOfMember<true>>() : ReadingHelper<BaseOfMember<false>>(), access,
                           through);
    };
    if (!runsOften_) return InFields(access, {reference, code_.DerivedFrom(search(), reference)}, index);
    const Operand base = code_.LoadBase(reference, access.GetField().IsBound());
    const Operand shape = code_.LoadShape(reference, writes);
    code_.SeldomUnless(Condition::Equal, shape, Constant(&ShapeOf(*access.ofClass)),
                       [&] { code_.Assign(base, search()); });
    return InFields(access, {reference, base}, index);
  }

  // A value of the host's type is copied, unless it is a local that nothing can change before the statement ends.
  Operand Read(const Location& location) {
    if (location.type == TypeId::Value) {
      const Symbol* symbol = location.symbol;
      const bool stays = symbol && code_.RegisterOf(*symbol) && !symbol->inMemory;
      return stays ? location.address.base : code_.structs.NewCopy(location.type, location.address);
    }
    const Operand value = code_.Typed(location.type, Fetch(location));
    if (location.symbol && location.symbol->IsCreatedOnUse()) CreateIfMissing(code_, *location.symbol, value);
    return value;
  }

  SCRIPTENGINE_NOINLINE void Write(const Location& location, Operand value) {
    const Address& address = location.address;
    if (location.type == TypeId::Value) return code_.structs.Copy(location.type, address, {value});
    switch (location.kind) {
      case Location::Kind::Value: code_.Assign(address.base, value); break;
      case Location::Kind::HostVariable:
        code_.CallHelper<WriteHostVariable, Collecting::Never>(Constant(&code_.state), Constant(location.symbol),
                                                               address.index, value);
        break;
      case Location::Kind::HostMember: {
        const auto writer = [](auto zero) {
          return &Helper<WriteMember<decltype(zero)>, Failing::Possible, Collecting::Never>();
        };
        CallForMember(*WithRegisterType(location.type, writer), location.access, address, value);
        break;
      }
      case Location::Kind::Memory:
        code_.StoreTyped(location.type, location.holder, address, ConvertFor(location, location.stored, value));
        break;
    }
  }

 private:
  SCRIPTENGINE_NOINLINE Operand Fetch(const Location& location) {
    const Address& address = location.address;
    switch (location.kind) {
      case Location::Kind::Value: return address.base;
      case Location::Kind::HostVariable:
        return code_.CallHelper<ReadHostVariable>(Constant(&code_.state), Constant(location.symbol), address.index);
      case Location::Kind::HostMember: return CallForMember(ReaderFor(location.type), location.access, address);
      case Location::Kind::Memory: break;
    }
    const Operand value = code_.Load(location.stored, address);
    if (location.holder) return value;
    return code_.Convert(ScalarFor(location.type), ConvertFor(location, HostScalarFor(location.type), value));
  }

  // Only a string in the host's struct is copied to the heap.
  const Callee& ReaderFor(DataType type) const {
    if (type == TypeId::String && code_.state.bindings.Any())
      return Helper<ReadMember<Object*>, Failing::Possible, Collecting::SparesArguments>();
    return *WithRegisterType(type, [](auto zero) { return &ReadingHelper<ReadMember<decltype(zero)>>(); });
  }

  Operand ConvertFor(const Location& location, Scalar to, Operand value) {
    return location.symbol ? code_.ConvertChecked(to, value, "'", location.symbol->Name(), "'") : value;
  }

  template <class... More>
  Operand CallForMember(const Callee& helper, const MemberAccess& access, const Address& address, More... more) {
    return code_.CallHost(helper, {Constant(&code_.unit), Constant(access.member), Constant(&ShapeOf(*access.ofClass)),
                                   Constant(access.position), address.base, address.index, more...});
  }

  Emitter& code_;
  bool runsOften_;
};

}  // namespace scriptengine::detail::daedalus
