// Writes the names and the types of a program into a saved game, so that the game can be read without that program.
#pragma once

#include <string>
#include <utility>

#include "daedalus/runtime/saves/format.h"
#include "daedalus/runtime/unit.h"
#include "daedalus/runtime/value_fields.h"
#include "support/address_index.h"
#include "support/ranges.h"
#include "support/vector.h"

namespace scriptengine::detail::daedalus {

// How the values of one of the host's types are saved.
struct SavedFields {
  UncountedVector<ValueLeaf> leaves;
  const char* problem;  // Why they cannot be, or null.
};

class TypeWriter {
 public:
  TypeWriter(const Unit& unit, ByteWriter& out)
      : unit_(unit), out_(out), enums_(unit.state.GetMemory()), values_(unit.state.GetMemory()) {}

  void Symbols() {
    const SymbolTable& symbols = unit_.symbols;
    out_.Number(Scalar::I32, ToSlot(symbols.lastNumber));
    out_.Unsigned(symbols.files.size());
    for (const FileScope& file : symbols.files) out_.Text(file.name);
    out_.Unsigned(symbols.declared.size());
    for (const Symbol* global : symbols.declared) {
      File(global->position);
      if (global->isEdition2) out_.Unsigned(global->isPrivate);
      Name(*global);
    }
  }

  // 0 for a classic file.
  void File(Position position) {
    const FileScope* file = unit_.symbols.FileAt(position);
    out_.Unsigned(file ? static_cast<std::size_t>(file - unit_.symbols.files.data()) + 1 : 0);
  }

  void NumberOf(const Symbol* symbol) { out_.Unsigned(symbol ? static_cast<std::uint32_t>(symbol->number) : 0); }

  void Write(DataType type) {
    const TypeInfo& info = type.Info();
    for (const auto& [code, id] : kPlainSavedTypes) {
      if (type == id) return Put(code);
    }
    if (type.IsHostClass()) return Put(info.isConst ? SavedType::ConstHostClass : SavedType::HostClass);
    if (type == TypeId::Value) return ValueType(type);
    if (type == TypeId::Enum && type.Host()) return HostEnum(*info.ofEnum);
    if (type == TypeId::Reference || type == TypeId::Enum) {
      Put(type == TypeId::Enum ? SavedType::Enum : SavedType::Reference);
      return NumberOf(type == TypeId::Enum ? info.ofEnum : info.ofClass);
    }
    if (!info.item) return Put(SavedType::Pointer);  // It is Boxed, and writing its value fails.
    Put(type.IsArray() ? SavedType::Array : type == TypeId::List ? SavedType::List : SavedType::Map);
    if (type.IsArray()) out_.Unsigned(type.Count());
    if (type == TypeId::Map) Write(type.Key());
    Write(type.Item());
  }

  // For a type that has been written.
  const SavedFields& FieldsOf(DataType type) const { return fields_[*values_.Find(type.Host())]; }

 private:
  void Put(SavedType code) { out_.Unsigned(static_cast<unsigned>(code)); }

  void Name(const Symbol& symbol) {
    out_.Code(kSavedKinds, symbol.kind);
    out_.Text(symbol.OwnName());
    NumberOf(&symbol);
    if (symbol.parent && symbol.parent->kind == Kind::Enum) out_.Number(Scalar::I32, symbol.bits);
    if (!HasParts(symbol)) return;
    std::size_t count = 0;
    for (const Symbol* part = symbol.first; part; part = part->next) ++count;
    out_.Unsigned(count);
    for (const Symbol& part : Children(symbol)) Name(part);
  }

  // Here and below, only the first mention is followed by a description.
  void HostEnum(const Symbol& ofEnum) {
    Put(SavedType::HostEnum);
    const auto [number, isNew] = enums_.Add(&ofEnum);
    out_.Unsigned(number);
    if (!isNew) return;
    out_.Text(ofEnum.Name());
    std::size_t count = 0;
    for (const Symbol* value = ofEnum.first; value; value = value->next) ++count;
    out_.Unsigned(count);
    for (const Symbol& value : Children(ofEnum)) {
      out_.Text(value.Name());
      out_.Number(Scalar::I32, value.bits);
    }
  }

  // A type that cannot be saved is described as one byte. That does no harm as long as there is no value of it.
  void ValueType(DataType type) {
    Put(SavedType::Value);
    const NamedType& named = *type.Host();
    const auto [number, isNew] = values_.Add(&named);
    out_.Unsigned(number);
    if (!isNew) return;
    SavedFields fields = {LeavesOf(unit_.runtime.names, named), nullptr};
    const auto isPointer = [](const ValueLeaf& leaf) { return leaf.scalar == Scalar::Void; };
    if (!FieldsCover(unit_.runtime.names, named)) {
      fields.problem = "the fields that the host has registered do not cover it";
    } else if (AnyOf(fields.leaves, isPointer)) {
      fields.problem = "one of its fields is a pointer";
    }
    if (fields.problem) fields.leaves = {{"", Scalar::U8, 0, 1}};
    out_.Text(named.name);
    out_.Unsigned(fields.leaves.size());
    for (const ValueLeaf& leaf : fields.leaves) {
      out_.Text(leaf.path);
      out_.Code(kSavedScalars, leaf.scalar);
      out_.Unsigned(leaf.count);
    }
    fields_.push_back(std::move(fields));
  }

  const Unit& unit_;
  ByteWriter& out_;
  AddressIndex enums_;
  AddressIndex values_;
  UncountedVector<SavedFields> fields_;  // By the numbers of `values_`.
};

}  // namespace scriptengine::detail::daedalus
