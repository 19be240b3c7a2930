// The work on lists that compiled code does not do in line. The caller keeps each list alive. A function that fails
// leaves the failure pending, and the list as it was.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "daedalus/runtime/library/allocation.h"

namespace scriptengine::detail::daedalus {

inline std::size_t LengthOf(const List& list) { return static_cast<std::size_t>(list.length); }
inline Slot ItemAt(const List& list, std::int32_t index) { return ItemAt(list.items, list.itemType, index); }
inline char* AddressOfItem(const List& list, std::int32_t index) {
  return AddressOfItem(list.items, list.itemType, index);
}

// Gives it room for at least that many items.
inline bool Reserve(State& state, List& list, std::size_t wanted) {
  constexpr std::size_t kLeast = 4;
  const auto capacity = static_cast<std::size_t>(list.capacity);
  if (wanted <= capacity) return true;
  const std::size_t most = MostBytes(state.runtime) / BytesOf(list.itemType);
  if (wanted > most) {
    RefuseSize(state.runtime, "list");
    return false;
  }
  Heap& heap = state.runtime.heap;
  heap.StepWithoutFinalizers();
  const auto larger = static_cast<std::int32_t>(std::min(std::max({wanted, 2 * capacity, kLeast}), most));
  Array* items = NewItems(state, list.itemType, larger);
  if (!items) return false;
  std::copy_n(ItemsIn<char>(list.items), LengthOf(list) * BytesOf(list.itemType), items->Bytes());
  list.items = items;
  list.capacity = larger;
  heap.collector.NoteStore(&list, items);
  return true;
}

inline void MakeRoomForOne(State& state, List& list) { Reserve(state, list, LengthOf(list) + 1); }

// A list of that many zeros. If they stand for references, the caller fills them in before a script sees the list.
inline List* NewListOf(State& state, const TypeInfo& itemType, std::int32_t length) {
  List* list = NewList(state, DataType(itemType));
  const Pinned pinned(state.runtime.heap, list);
  if (!list || !Reserve(state, *list, static_cast<std::size_t>(length))) return nullptr;
  list->length = length;
  return list;
}

inline bool AddItem(State& state, List& list, Slot item) {
  const Pinned pinned(state.runtime.heap, IsCollected(list.itemType) ? FromSlot<Object*>(item) : nullptr);
  if (!Reserve(state, list, LengthOf(list) + 1)) return false;
  SetItem(state.runtime.heap, list.items, list.itemType, list.length++, item);
  return true;
}

// The collector scans a long array in slices. So an item that has moved may have left the part that it has yet to see.
inline void NoteMoves(Heap& heap, const List& list, std::int32_t from, std::int32_t to) {
  if (!IsCollected(list.itemType)) return;
  for (; from < to && list.items->shade == Shade::Black; ++from) {
    heap.collector.NoteStore(list.items, ItemsIn<Object*>(list.items)[from]);
  }
}

inline void Truncate(List& list, std::int32_t length) {
  if (length == list.length) return;
  std::fill(AddressOfItem(list, length), AddressOfItem(list, list.length), char{0});
  list.length = length;
}

SCRIPTENGINE_COLD inline void RefuseIndex(Runtime& runtime, const List& list, std::int32_t index) {
  runtime.Fail(Join("index ", index, " is out of range for a list of ", list.length));
}

SCRIPTENGINE_COLD inline void RefusePop(Runtime& runtime) { runtime.Fail("Pop: the list is empty"); }

// Makes room for the item that the caller then stores.
inline void OpenGap(State& state, List& list, std::int32_t index) {
  if (index < 0 || index > list.length) return RefuseIndex(state.runtime, list, index);
  const auto moved = static_cast<std::size_t>(list.length - index);
  if (!Spend(state.runtime, moved) || !Reserve(state, list, LengthOf(list) + 1)) return;
  std::memmove(AddressOfItem(list, index + 1), AddressOfItem(list, index), moved * BytesOf(list.itemType));
  NoteMoves(state.runtime.heap, list, index + 1, ++list.length);
}

inline void RemoveAt(State& state, List& list, std::int32_t index) {
  if (index < 0 || index >= list.length) return RefuseIndex(state.runtime, list, index);
  const auto moved = static_cast<std::size_t>(list.length - index - 1);
  if (!Spend(state.runtime, moved)) return;
  std::memmove(AddressOfItem(list, index), AddressOfItem(list, index + 1), moved * BytesOf(list.itemType));
  Truncate(list, list.length - 1);
  NoteMoves(state.runtime.heap, list, index, list.length);
}

// Here and below, `T` is what a register holds an item as. It gives -1 if there is no such item.
template <class T>
std::int32_t IndexOfItem(State& state, const List& list, T wanted) {
  const T* const items = ItemsIn<T>(list.items);
  const bool isPlain = list.itemType != TypeId::Reference && list.itemType != TypeId::Function;
  const T* const found = std::find_if(items, items + list.length, [&](T item) {
    return isPlain ? item == wanted : AreEqual(list.itemType, ToSlot(item), ToSlot(wanted));
  });
  const auto index = static_cast<std::int32_t>(found - items);
  return Spend(state.runtime, static_cast<std::size_t>(index)) && index < list.length ? index : -1;
}

template <class T>
std::int32_t RemoveItem(State& state, List& list, T item) {
  const std::int32_t index = IndexOfItem(state, list, item);
  if (index >= 0) RemoveAt(state, list, index);
  return index >= 0;
}

template <class T>
void ReverseList(State& state, List& list) {
  if (!Spend(state.runtime, LengthOf(list))) return;
  std::reverse(ItemsIn<T>(list.items), ItemsIn<T>(list.items) + list.length);
  NoteMoves(state.runtime.heap, list, 0, list.length);
}

inline void ReverseValues(State& state, List& list) {
  if (!Spend(state.runtime, LengthOf(list))) return;
  for (std::int32_t low = 0, high = list.length - 1; low < high; ++low, --high) {
    std::swap_ranges(AddressOfItem(list, low), AddressOfItem(list, low + 1), AddressOfItem(list, high));
  }
}

// A small list keeps its room, since it is likely to be filled again.
inline void ClearList(List& list) {
  constexpr std::int32_t kMostKept = 1024;
  if (list.capacity <= kMostKept) return Truncate(list, 0);
  list.items = nullptr;
  list.length = list.capacity = 0;
}

// Gives some items what a new variable of their type starts as. The caller keeps the array alive.
inline bool FillWithEmpty(State& state, Object* array, DataType type, std::int32_t from, std::int32_t to) {
  for (std::int32_t index = from; IsCollected(type) && index < to; ++index) {
    const Slot empty = IsContainer(type) ? ToSlot(NewContainer(state, type.Info())) : state.Zero(type);
    if (empty == 0) return false;
    SetItem(state.runtime.heap, array, type, index, empty);
  }
  return true;
}

// A fixed array that is a local.
inline Array* NewLocalArray(State& state, const TypeInfo& type) {
  const auto count = static_cast<std::int32_t>(type.count);
  state.runtime.heap.StepWithoutFinalizers();
  Array* array = Spend(state.runtime, type.count) ? NewItems(state, DataType(*type.item), count) : nullptr;
  const Pinned pinned(state.runtime.heap, array);
  return array && FillWithEmpty(state, array, DataType(*type.item), 0, count) ? array : nullptr;
}

// `type` is that of the list.
inline void ResizeList(State& state, List& list, const TypeInfo& type, std::int32_t length) {
  Runtime& runtime = state.runtime;
  if (length < 0) return runtime.Fail(Join("Resize: a list cannot have ", length, " items"));
  const std::int32_t before = list.length;
  if (length <= before) return Truncate(list, length);
  if (!Spend(runtime, static_cast<std::size_t>(length - before)) ||
      !Reserve(state, list, static_cast<std::size_t>(length)))
    return;
  list.length = length;
  if (!FillWithEmpty(state, list.items, DataType(*type.item), before, length)) Truncate(list, before);
}

// Both lists have the same length.
inline void CopyItems(Heap& heap, List& to, const List& from) {
  std::copy_n(ItemsIn<char>(from.items), LengthOf(from) * BytesOf(from.itemType), ItemsIn<char>(to.items));
  NoteMoves(heap, to, 0, to.length);
}

inline List* CopyList(State& state, const List& list) {
  List* copy = Spend(state.runtime, LengthOf(list)) ? NewListOf(state, list.itemType.Info(), list.length) : nullptr;
  if (copy) CopyItems(state.runtime.heap, *copy, list);
  return copy;
}

}  // namespace scriptengine::detail::daedalus
