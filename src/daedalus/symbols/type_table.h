// Makes the types that one compile builds from others, or from its classes and enums. Each is made only once.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "daedalus/symbols/host_imports.h"
#include "support/memory.h"
#include "support/pool.h"

namespace scriptengine::detail::daedalus {

class TypeTable {
 public:
  explicit TypeTable(Memory& memory) : infos_(memory), built_(memory) {}

  // Call it once for each class and each enum. For a class it gives the type of its references.
  DataType NewNamed(Symbol& symbol, const NamedType* host) {
    const bool isClass = symbol.kind == Kind::Class;
    TypeInfo& info = infos_.New(DataType(isClass ? TypeId::Reference : TypeId::Enum).Info());
    info.name = symbol.Name();
    info.host = host;
    (isClass ? info.ofClass : info.ofEnum) = &symbol;
    return DataType(info);
  }

  // Call it once for each class of the host's, and once more with `isConst`.
  DataType NewHostReference(const ImportedType& imported, bool isConst) {
    TypeInfo& info = infos_.New(DataType(TypeId::Reference).Info());
    info.name = imported.named.name;
    info.host = &imported.named;
    info.imported = &imported;
    info.isConst = isConst;
    return DataType(info);
  }

  // Each of these gives Error if one of the parts is that.
  DataType ArrayOf(DataType element, std::uint32_t count) {
    return Build(TypeId::Array, element, nullptr, nullptr, count);
  }
  DataType ListOf(DataType item) { return Build(TypeId::List, item); }
  DataType MapOf(DataType key, DataType item) { return Build(TypeId::Map, item, &key.Info()); }
  DataType FunctionGiving(DataType result) { return Build(TypeId::Function, result); }
  DataType WithParameter(DataType function, DataType parameter) {
    return function == TypeId::Error ? function
                                     : Build(TypeId::Function, function.Result(), &parameter.Info(), &function.Info());
  }

  // The type of a function as a value. A method's leaves out its object.
  DataType ValueOf(const Symbol& function) {
    DataType type = FunctionGiving(function.type);
    for (const Symbol& parameter : WrittenParameters(function)) {
      if (parameter.IsParameter()) type = WithParameter(type, parameter.type);
    }
    return type;
  }

 private:
  DataType Build(TypeId id, DataType item, const TypeInfo* key = nullptr, const TypeInfo* shorter = nullptr,
                 std::uint32_t count = 1) {
    if (item == TypeId::Error || (key && key->id == TypeId::Error)) return TypeId::Error;
    TypeInfo*& info =
        built_.Insert({Slot{count} << 8 | ToSlot(id), ToSlot(&item.Info()), ToSlot(key), ToSlot(shorter)}, nullptr);
    if (!info) {
      info = &infos_.New(DataType(id).Info());
      info->item = &item.Info();
      info->key = key;
      info->shorter = shorter;
      info->count = count;
      info->depth = std::max({item.Info().depth + 1, key ? key->depth + 1 : 0, shorter ? shorter->depth : 0});
    }
    return DataType(*info);
  }

  Pool<TypeInfo> infos_;
  CountedMap<std::array<Slot, 4>, TypeInfo*> built_;  // By their parts.
};

}  // namespace scriptengine::detail::daedalus
