// Reads the names and the types in a saved game. Anyone may have made those bytes, so everything is checked, and what
// is made takes memory in proportion to them.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>

#include "daedalus/runtime/library/allocation.h"
#include "daedalus/runtime/saves/format.h"
#include "daedalus/runtime/saves/saved_game.h"
#include "daedalus/runtime/value_fields.h"
#include "daedalus/symbols/numbering.h"
#include "support/vector.h"

namespace scriptengine::detail::daedalus {

class TypeReader {
 public:
  TypeReader(SavedGame& game, ByteReader& in)
      : game_(game),
        symbols_(game.symbols),
        in_(in),
        watch_(game.state.GetMemory()),
        enums_(game.state.GetMemory()),
        values_(game.state.GetMemory()),
        leaves_(game.state.GetMemory()) {}

  // Asking may collect.
  bool Failed() const {
    if (watch_.IsExhausted()) game_.runtime.OutOfMemory();
    return in_.Failed();
  }

  // Each file has one position, which is its number.
  void Symbols() {
    constexpr std::int32_t kHighest = 1 << 30;  // It leaves room for the names that patches add.
    symbols_.lastNumber = FromSlot<std::int32_t>(in_.Number(Scalar::I32));
    in_.Require(symbols_.lastNumber >= Numbering::kNumberOfThis && symbols_.lastNumber <= kHighest,
                "its symbols have no valid numbers");
    for (std::uint32_t count = in_.Size(); count > 0 && !Failed(); --count)
      symbols_.files.push_back({{{}, {}, Count(symbols_.files) + 1}, in_.Text(), NameSpace(game_.state.GetMemory())});
    for (std::uint32_t count = in_.Size(); count > 0 && !Failed(); --count) {
      const Position file = File();
      const bool isPrivate = file != kNowhere && in_.Flag();
      Symbol& global = Name(nullptr, file);
      global.isPrivate = isPrivate;
      symbols_.AddGlobal(global);
    }
    symbols_.SortByNumber();
    const Vector<Symbol*>& all = symbols_.AllNumbered();
    const auto clash = [](const Symbol* left, const Symbol* right) { return left->number == right->number; };
    in_.Require(std::adjacent_find(all.begin(), all.end(), clash) == all.end(), "two symbols have one number");
  }

  Position File() { return in_.UpTo(symbols_.files.size()); }

  // Null for the number 0.
  Symbol* Numbered() {
    const std::uint32_t number = in_.UpTo(INT32_MAX);
    Symbol* symbol = symbols_.Numbered(static_cast<std::int32_t>(number));
    return in_.Require(symbol || number == 0, "it mentions a symbol that it does not have") ? symbol : nullptr;
  }
  Symbol* Numbered(Kind kind, bool mayBeNone = false) {
    Symbol* symbol = Numbered();
    return in_.Require(symbol ? symbol->kind == kind : mayBeNone, "a symbol is of the wrong kind") ? symbol : nullptr;
  }

  // Of a variable, a member or a slot. After a failure it is some harmless type.
  DataType OfPlace() {
    const auto code = static_cast<SavedType>(in_.UpTo(UINT8_MAX));
    if (code != SavedType::Array) return WithCode(code, 0);
    const std::uint32_t count = in_.UpTo(INT32_MAX);
    const DataType element = Inner(0);
    const bool fits = in_.Require(count > 0, "an array is empty") && Fits(std::uint64_t{count} * BytesOf(element));
    return fits ? symbols_.types.ArrayOf(element, count) : TypeId::Int;
  }

  bool Fits(std::uint64_t bytes) {
    const std::size_t most = MostBytes(game_.runtime);
    return bytes <= most ||
           in_.Refuse(Join("something in the save is too large (limits.bufferBytes is ", most, ")"), ErrorKind::Limit);
  }

  const UncountedVector<ValueLeaf>& LeavesOf(DataType type) const { return leaves_[type.Host()->index]; }

  // The fewest bytes of the save that a value of that type takes.
  static std::uint64_t LeastBytes(DataType type) {
    return std::uint64_t{type.Count()} *
           (type.Element() == TypeId::Value ? type.Element().Host()->facts.leastFields : 1);
  }

 private:
  // Only a class has methods, and only those have parts of their own.
  Symbol& Name(Symbol* owner, Position file) {
    const Kind kind = in_.Code(kSavedKinds);
    const std::string_view name = in_.Text();
    const bool isLocal = owner && owner->HasCode();
    const bool isMethod = owner && owner->kind == Kind::Class && kind == Kind::Function;
    const bool belongs = !owner    ? kind != Kind::Member
                         : isLocal ? kind == Kind::Variable || kind == Kind::Constant
                                   : isMethod || kind == (owner->kind == Kind::Class ? Kind::Member : Kind::Constant);
    Symbol& symbol = isMethod ? symbols_.NewMethod(*owner, name, file) : symbols_.New(kind, name, file);
    symbol.parent = owner;
    symbol.isEdition2 = file != kNowhere;
    symbol.isLocal = isLocal;
    const auto number = static_cast<std::int32_t>(in_.UpTo(static_cast<std::uint32_t>(symbols_.lastNumber)));
    if (!in_.Require(belongs && number > Numbering::kNumberOfThis, "a symbol is out of place")) return symbol;
    symbols_.SetNumber(symbol, number);
    if (owner && !isLocal) symbols_.AddMember(*owner, symbol);
    if (owner && owner->kind == Kind::Enum) symbol.bits = in_.Number(Scalar::I32);
    Symbol** link = &symbol.first;
    for (std::uint32_t count = HasParts(symbol) ? in_.Size() : 0; count > 0 && !Failed(); --count)
      link = &(*link = &Name(&symbol, file))->next;
    return symbol;
  }

  DataType Inner(int depth) {
    const int most = game_.runtime.options.limits.nesting;
    if (depth > most)
      in_.Refuse(Join("a type in the save nests too deeply (limits.nesting is ", most, ")"), ErrorKind::Limit);
    return WithCode(static_cast<SavedType>(in_.UpTo(UINT8_MAX)), depth);
  }

  DataType WithCode(SavedType code, int depth) {
    for (const auto& [plain, id] : kPlainSavedTypes) {
      if (code == plain) return id;
    }
    switch (code) {
      case SavedType::Reference:
      case SavedType::Enum: {
        const Symbol* named = code == SavedType::Enum ? Numbered(Kind::Enum) : Numbered(Kind::Class, true);
        return named ? symbols_.TypeNamedBy(*named) : TypeId::Reference;
      }
      case SavedType::List: return symbols_.types.ListOf(Inner(depth + 1));
      case SavedType::Map: {
        const DataType key = Inner(depth + 1);
        in_.Require(IsInteger(key) || key == TypeId::String || key == TypeId::Reference,
                    "a map has keys that no map can have");
        return symbols_.types.MapOf(key, Inner(depth + 1));
      }
      case SavedType::HostClass: return TypeId::Reference;
      case SavedType::ConstHostClass: return ConstReference();
      case SavedType::HostEnum: return Described(enums_, &TypeReader::HostEnum);
      case SavedType::Value: return Described(values_, &TypeReader::ValueType);
      default: in_.Require(false, "a type has an unknown code"); return TypeId::Int;
    }
  }

  DataType ConstReference() {
    if (!constReference_) {
      constReference_ = &game_.infos.Add(TypeInfo(DataType(TypeId::Reference).Info()));
      constReference_->isConst = true;
    }
    return DataType(*constReference_);
  }

  DataType Described(Vector<DataType>& known, DataType (TypeReader::*describe)()) {
    const std::uint32_t number = in_.UpTo(known.size());
    if (number == known.size() && !in_.Failed()) known.push_back((this->*describe)());
    return in_.Failed() ? TypeId::Int : known[number];
  }

  DataType HostEnum() {
    Symbol& ofEnum = symbols_.New(Kind::Enum, in_.Text(), kNowhere);
    Symbol** link = &ofEnum.first;
    for (std::uint32_t count = in_.Size(); count > 0 && !Failed(); --count) {
      Symbol& value = symbols_.New(Kind::Constant, in_.Text(), kNowhere);
      value.bits = in_.Number(Scalar::I32);
      link = &(*link = &value)->next;
    }
    return symbols_.TypeNamedBy(ofEnum);
  }

  DataType ValueType() {
    Memory& memory = game_.state.GetMemory();
    Type& whole = game_.hostTypes.Add(Type{TypeKind::Object});
    whole.alignment = 8;
    NamedType& named = game_.valueTypes.Add(NamedType{in_.Text(),
                                                      &whole,
                                                      Vector<NamedField>(memory),
                                                      Vector<NamedConstant>(memory),
                                                      Vector<NamedFunction>(memory),
                                                      {},
                                                      leaves_.size(),
                                                      nullptr});
    for (std::uint32_t fields = in_.Size(); fields > 0 && !Failed(); --fields) {
      const std::string_view path = in_.Text();
      const Type& number = *NumberType(in_.Code(kSavedScalars));
      const std::uint32_t count = in_.UpTo(INT32_MAX);
      if (!in_.Require(count > 0, "a field is empty") || !Fits(whole.size + std::uint64_t{count} * number.size)) break;
      Type& row = game_.hostTypes.Add(Type{TypeKind::Array});
      row.element = &number;
      row.size = count * number.size;
      named.fields.push_back({path, &row, whole.size, false});
      whole.size += row.size;
      named.facts.leastFields += count;
    }
    in_.Require(whole.size > 0, "a value has no fields");
    whole.size = AlignUp(whole.size, whole.alignment);
    Array* zeros = Failed() ? nullptr : NewItems(game_.state, TypeId::Long, static_cast<std::int32_t>(whole.size / 8));
    if (!zeros) return TypeId::Int;
    game_.Retain(zeros);
    leaves_.push_back(daedalus::LeavesOf(game_.runtime.names, named));
    TypeInfo& info = game_.infos.Add(TypeInfo(DataType(TypeId::Value).Info()));
    info.name = named.name;
    info.host = &named;
    info.zero = zeros->Bytes();
    return DataType(info);
  }

  SavedGame& game_;
  SymbolTable& symbols_;
  ByteReader& in_;
  MemoryWatch watch_;
  Vector<DataType> enums_;
  Vector<DataType> values_;
  Vector<UncountedVector<ValueLeaf>> leaves_;  // By NamedType::index.
  TypeInfo* constReference_ = nullptr;
};

}  // namespace scriptengine::detail::daedalus
