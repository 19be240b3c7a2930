// Copies and compares lists and maps together with those inside them. A constant one serves as the pattern for each
// variable, member or argument that starts with its value.
#pragma once

#include <cstdint>

#include "daedalus/runtime/library/maps.h"

namespace scriptengine::detail::daedalus {

// The caller keeps the original alive. Null leaves a failure pending.
inline Object* DeepCopy(State& state, TypeId type, Object* original) {
  Heap& heap = state.runtime.heap;
  const auto copyItems = [&](auto* copy, std::int32_t count) -> Object* {
    const Pinned pinned(heap, copy);
    for (std::int32_t index = 0; IsContainer(copy->itemType) && index < count; ++index) {
      Object* item = DeepCopy(state, copy->itemType.Id(), FromSlot<Object*>(ItemAt(*copy, index)));
      if (!item) return nullptr;
      SetItem(heap, copy->items, copy->itemType, index, ToSlot(item));
    }
    return copy;
  };
  if (type == TypeId::List) {
    List* list = CopyList(state, *static_cast<List*>(original));
    return list ? copyItems(list, list->length) : nullptr;
  }
  Map* map = CopyMap(state, *static_cast<Map*>(original));
  return map ? copyItems(map, map->end) : nullptr;
}

// The value itself, or for a list or a map a copy. For those, 0 leaves a failure pending.
inline Slot OwnValue(State& state, DataType type, Slot value) {
  return IsContainer(type) ? ToSlot(DeepCopy(state, type.Id(), FromSlot<Object*>(value))) : value;
}

// Numbers are compared by their bits. The pattern is a constant, and so has no gaps.
inline bool IsCopyOf(DataType type, Slot value, Slot pattern) {
  if (type == TypeId::List) {
    const List& list = *FromSlot<List*>(value);
    const List& other = *FromSlot<List*>(pattern);
    if (list.length != other.length) return false;
    for (std::int32_t index = 0; index < list.length; ++index) {
      if (!IsCopyOf(list.itemType, ItemAt(list, index), ItemAt(other, index))) return false;
    }
    return true;
  }
  if (type != TypeId::Map) {
    return IsNumber(type) ? Extended(ScalarFor(type), value) == Extended(ScalarFor(type), pattern)
                          : AreEqual(type, value, pattern);
  }
  const Map& map = *FromSlot<Map*>(value);
  const Map& other = *FromSlot<Map*>(pattern);
  std::int32_t next = 0;
  for (std::int32_t entry = map.first; entry < map.end; ++entry) {
    if (!IsLive(map, entry)) continue;
    if (next == other.end || KeyAt(map, entry) != KeyAt(other, next) ||
        !IsCopyOf(map.itemType, ItemAt(map, entry), ItemAt(other, next)))
      return false;
    ++next;
  }
  return next == other.end;
}

}  // namespace scriptengine::detail::daedalus
