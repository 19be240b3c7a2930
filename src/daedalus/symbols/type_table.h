// Makes the types that one compile builds from others: references of a class, and arrays. Each is made only once.
#pragma once

#include <cstdint>
#include <utility>

#include "daedalus/symbols/symbol.h"
#include "support/memory.h"
#include "support/pool.h"

namespace scriptengine::detail::daedalus {

class TypeTable {
 public:
  explicit TypeTable(Memory& memory) : infos_(memory), arrays_(memory) {}

  // Call it once for each class.
  DataType NewReference(Symbol& ofClass) {
    TypeInfo& info = infos_.New(DataType(TypeId::Reference).Info());
    info.name = ofClass.Name();
    info.ofClass = &ofClass;
    return DataType(info);
  }

  DataType ArrayOf(DataType element, std::uint32_t count) {
    if (element == TypeId::Error) return element;
    TypeInfo*& info = arrays_.Insert({ToSlot(&element.Info()), count}, nullptr);
    if (!info) {
      info = &infos_.New(DataType(TypeId::Array).Info());
      info->element = &element.Info();
      info->count = count;
    }
    return DataType(*info);
  }

 private:
  Pool<TypeInfo> infos_;
  CountedMap<std::pair<Slot, std::uint32_t>, TypeInfo*> arrays_;  // By the element's description and the count.
};

}  // namespace scriptengine::detail::daedalus
