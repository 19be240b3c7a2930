// Finds the type that edition 2 has for one of the host's, by its name or by its C++ type, and the members of those
// that the host has registered. What it finds is kept in SymbolTable::hosts.
#pragma once

#include <algorithm>
#include <string_view>

#include "binding/overload_rules.h"
#include "daedalus/runtime/host_values.h"
#include "support/ranges.h"

namespace scriptengine::detail::daedalus {

// For choosing among overloads: what it takes to pass a value of that type to a parameter that takes it.
inline Cost CostOfCrossing(DataType type, const Type& to) {
  if (type == TypeId::Enum) return to.IsEnum() ? Cost() : kLastResort;
  if (IsNumber(type))
    return to.IsEnum()                   ? kLastResort
           : to.kind == TypeKind::Number ? NumberCost(HostScalarFor(type), to.scalar)
                                         : Cost();
  if (type == TypeId::String) return TextCost(to);
  // One that would change its argument is the second choice.
  if (type == TypeId::Value) return {0, 0, to.IsAddress() && !to.toConst};
  if (!type.IsHostClass()) return {};
  const Container* smart = ContainerOf(to, Toward::Host);
  const Type& pointer = smart ? *smart->item : to;
  if (IsRawInstance(*pointer.element)) return kLastResort;
  Cost cost =
      ObjectCost(*type.Host()->types, *type.Host()->type, *pointer.element, pointer.toConst && !type.Info().isConst);
  if (smart) cost.tieBreak += smart->ownership == Ownership::Shared ? 2 : 4;
  return cost;
}

class HostTypeFinder {
 public:
  explicit HostTypeFinder(Unit& unit)
      : unit_(unit), symbols_(unit.symbols), hosts_(unit.symbols.hosts), names_(unit.runtime.names) {}

  // Error if the host has registered no such name.
  DataType Named(std::string_view name) {
    const NamedType* named = Seen(names_.Find(name));
    return named ? Import(*named).type : TypeId::Error;
  }

  // Void if there is none.
  DataType Of(const Type& type, Toward toward) {
    if (const NamedType* named = type.IsEnum() ? Seen(names_.Find(type)) : nullptr) return Import(*named).type;
    if (type.kind == TypeKind::Number && type.scalar == Scalar::Bool) return TypeId::Bool;
    if (type.kind == TypeKind::Number && type.size == 8) return IsFloat(type.scalar) ? TypeId::Double : TypeId::Long;
    if (IsUntypedPointer(type)) return TypeId::Pointer;
    if (const Container* container = ContainerOf(type, toward)) return OfContainer(*container, toward);
    const Type& object = type.IsAddress() ? *type.element : type;
    const NamedType* named = object.kind == TypeKind::Object ? NearestTo(object, toward) : nullptr;
    if (named && !named->facts.isClass) return Import(*named).type;
    return named && type.IsAddress() ? Reference(*named, type.toConst) : DataTypeOf(type, toward);
  }

  // Of an object of the host's that scripts reach where it lies, such as a variable or a field. An array of characters
  // is a string. Void if there is none.
  DataType OfPlace(const Type& type, bool isConst) {
    if (type.kind == TypeKind::Array) {
      if (type.element->isCharacter) return TypeId::String;
      const DataType element = OfPlace(*type.element, isConst);
      if (element == TypeId::Void || type.element->kind == TypeKind::Array || type.size == 0) return TypeId::Void;
      return symbols_.types.ArrayOf(element, static_cast<std::uint32_t>(type.size / type.element->size));
    }
    const NamedType* named = type.kind == TypeKind::Object ? NearestTo(type, Toward::Script) : nullptr;
    return named && named->facts.isClass ? Reference(*named, isConst) : OfItem(type, Toward::Script);
  }

  DataType Reference(const NamedType& named, bool isConst) {
    return isConst ? Import(named).constType : Import(named).type;
  }

  // For a type that has a Host.
  Vector<ImportedMember>& MembersOf(DataType type) { return Import(*type.Host()).members; }

  // The members of that name, of the nearest class that has any.
  Vector<ImportedMember*> Find(DataType type, std::string_view name) {
    Vector<ImportedMember*> found(unit_.state.GetMemory());
    for (ImportedMember& member : MembersOf(type)) {
      if (member.name == name && (found.empty() || found[0]->owner == member.owner)) found.push_back(&member);
    }
    return found;
  }

  // Whether one object can be of both classes, by the bases that the host has registered.
  bool MayBeBoth(const NamedType& left, const NamedType& right) const {
    bool isFound = &left == &right;
    ForEachRelation([&](const BaseClass& relation) {
      const Vector<const NamedType*> ancestors = AncestorsOf(*relation.derived);
      const auto has = [&](const NamedType& named) {
        return std::find(ancestors.begin(), ancestors.end(), &named) != ancestors.end();
      };
      isFound = isFound || (has(left) && has(right));
    });
    return isFound;
  }

  Symbol& SymbolFor(ImportedMember& member) {
    if (member.symbol) return *member.symbol;
    const std::string_view name = symbols_.MethodName(member.owner->name, member.name);
    if (member.function)
      return *(member.symbol = &NewFunction(name, *member.function, member.kind != FunctionKind::Operator));
    member.symbol = &symbols_.New(Kind::Member, name, kNowhere);
    member.symbol->bits = ToSlot(&member);
    return *member.symbol;
  }

  // For one function of the Overloads that `named` stands for.
  Symbol& SymbolFor(const Symbol& named, TypedFunction& function, std::size_t index) {
    Symbol*& symbol = hosts_.overloads.Insert({&named, index}, nullptr);
    return symbol ? *symbol : *(symbol = &NewFunction(named.Name(), function, false));
  }

  void OfferNames(NearestName& nearest) const {
    names_.ForEach([&](const NamedType& named) { nearest.Consider(named.name); });
  }

 private:
  const NamedType* Seen(const NamedType* named) const {
    return named && named->index < unit_.typeCount ? named : nullptr;
  }

  template <class Visit>
  void ForEachRelation(const Visit& visit) const {
    std::size_t count = 0;
    for (const BaseClass& relation : unit_.runtime.types.Bases()) {
      if (count++ < unit_.baseCount) visit(relation);
    }
  }

  // The registered classes among the type and its bases, the nearest first.
  Vector<const NamedType*> AncestorsOf(const Type& type) const {
    Vector<const Type*> all({&type}, unit_.state.GetMemory());
    Vector<const NamedType*> registered(unit_.state.GetMemory());
    for (std::size_t next = 0; next < all.size(); ++next) {
      const NamedType* named = Seen(names_.Find(*all[next]));
      if (named && named->facts.isClass) registered.push_back(named);
      ForEachRelation([&](const BaseClass& relation) {
        const auto isBase = [&](const Type* known) { return SameType(*known, *relation.base); };
        if (SameType(*relation.derived, *all[next]) && !AnyOf(all, isBase)) all.push_back(relation.base);
      });
    }
    return registered;
  }

  // Scripts see an object of a class that is not registered as one of its base.
  const NamedType* NearestTo(const Type& object, Toward toward) const {
    if (const NamedType* named = Seen(names_.Find(object)); named || toward == Toward::Host || unit_.typeCount == 0)
      return named;
    const Vector<const NamedType*> ancestors = AncestorsOf(object);
    return ancestors.empty() ? nullptr : ancestors[0];
  }

  // A pointer to a value has no type there, since a script would keep only a copy.
  DataType OfItem(const Type& type, Toward toward) {
    const DataType item = Of(type, toward);
    return item == TypeId::Value && type.IsAddress() ? TypeId::Void : item;
  }

  DataType OfContainer(const Container& container, Toward toward) {
    const DataType item = OfItem(*container.item, toward);
    if (container.IsSmartPointer()) return item.IsHostClass() ? item : TypeId::Void;
    const DataType key = container.key ? OfItem(*container.key, toward) : TypeId::Int;
    if (item == TypeId::Void || key == TypeId::Void) return TypeId::Void;
    return container.key ? symbols_.types.MapOf(key, item) : symbols_.types.ListOf(item);
  }

  ImportedType& Import(const NamedType& named) {
    ImportedType*& known = hosts_.byNamed.Insert(&named, nullptr);
    if (known) return *known;
    ImportedType& imported = hosts_.types.Add(ImportedType(unit_.state.GetMemory(), named));
    known = &imported;
    if (named.facts.isClass) {
      hosts_.hasClasses = true;
      imported.ancestors = AncestorsOf(*named.type);
      imported.type = symbols_.types.NewHostReference(imported, false);
      imported.constType = symbols_.types.NewHostReference(imported, true);
    } else {
      imported.ancestors.push_back(&named);
      imported.type = named.type->IsEnum() ? NewEnum(named) : ValueTypeFor(named);
    }
    for (const NamedType* owner : imported.ancestors) {
      for (const NamedField& field : owner->fields) imported.members.push_back({field.name, owner, field, {}, nullptr});
      for (const NamedFunction& one : owner->functions)
        imported.members.push_back({one.name, owner, {}, one.kind, one.function});
    }
    return imported;
  }

  DataType ValueTypeFor(const NamedType& named) {
    hosts_.hasValues = true;
    for (const ValueType& known : unit_.state.valueTypes) {
      if (known.info.host == &named) return DataType(known.info);
    }
    const Type& type = *named.type;
    ValueType& made = unit_.state.valueTypes.Add(
        {DataType(TypeId::Value).Info(), Vector<char>(type.size + type.alignment, '\0', unit_.state.GetMemory())});
    made.info.name = named.name;
    made.info.host = &named;
    made.info.zero = made.zeros.data() + (0 - ToSlot(made.zeros.data())) % type.alignment;
    return DataType(made.info);
  }

  // Scripts hold an enum as an int, so they do not get a value that needs more.
  DataType NewEnum(const NamedType& named) {
    Symbol& symbol = symbols_.New(Kind::Enum, named.name, kNowhere, &named);
    symbol.isEdition2 = true;
    symbol.type = symbols_.TypeNamedBy(symbol);
    Symbol** link = &symbol.first;
    for (const NamedConstant& constant : named.constants) {
      if (!NumberFits(Scalar::I32, named.type->scalar, constant.bits)) continue;
      Symbol& value = symbols_.New(Kind::Constant, constant.name, kNowhere);
      value.isEdition2 = value.isReadOnly = true;
      value.type = symbol.type;
      value.parent = &symbol;
      value.bits = Extended(Scalar::I32, Convert(Scalar::I32, named.type->scalar, constant.bits));
      symbols_.AddMember(symbol, value);
      *std::exchange(link, &value.next) = &value;
    }
    return symbol.type;
  }

  Symbol& NewFunction(std::string_view name, TypedFunction& function, bool takesObject) {
    Symbol& symbol = symbols_.New(Kind::Function, name, kNowhere);
    symbol.external = symbol.isEdition2 = symbol.isChosen = true;
    symbol.parameterCount = takesObject;
    symbol.object = &function;
    symbol.tag = Tag::Function;
    symbol.type = ReturnsPause(symbol) ? TypeId::Dynamic : Of(ValueTypeOf(*function.signature), Toward::Script);
    symbol.bits = ToSlot(names_.CheckFor(name, *function.signature->result));
    return symbol;
  }

  Unit& unit_;
  SymbolTable& symbols_;
  HostImports& hosts_;
  const NamedTypes& names_;
};

}  // namespace scriptengine::detail::daedalus
