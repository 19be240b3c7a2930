// Finds, adds and removes the entries of a map. The caller keeps the map and the key alive. A function that fails
// leaves the failure pending, and the map as it was.
//
// There are twice as many buckets as the map has room for entries. Each holds 0, or the position of an entry plus 1. A
// key's entry is named by the first bucket from its hash on that is not taken by another. Strings are interned, so they
// are hashed and compared by address, as references are.
//
// A new entry goes to the end, and gets a stamp that is higher than all before it. When the end is reached, the entries
// move together into new arrays. A loop remembers the stamp of its entry, and so finds its place again after that.
// Stamps are even, and that of a gap is made odd.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "daedalus/runtime/library/lists.h"
#include "values/hash.h"

namespace scriptengine::detail::daedalus {

// Calls `visit` with a zero of the C++ type that holds such keys.
template <class Visit>
auto WithKeyType(TypeId type, const Visit& visit) {
  if (IsCollected(type)) return visit(static_cast<Object*>(nullptr));
  return type == TypeId::Long ? visit(std::int64_t{}) : visit(std::int32_t{});
}

inline Slot KeyAt(const Map& map, std::int32_t entry) { return ItemAt(map.keys, map.keyType, entry); }
inline Slot ItemAt(const Map& map, std::int32_t entry) { return ItemAt(map.items, map.itemType, entry); }
inline std::uint64_t& StampAt(const Map& map, std::int32_t entry) { return ItemsIn<std::uint64_t>(map.stamps)[entry]; }
inline bool IsGap(const Map& map, std::int32_t entry) { return (StampAt(map, entry) & 1) != 0; }
inline std::uint32_t BucketMask(const Map& map) { return 2 * static_cast<std::uint32_t>(map.capacity) - 1; }

// Whether it is null, or an object that the host has taken away.
template <class K>
bool IsGone([[maybe_unused]] const Map& map, [[maybe_unused]] K key) {
  if constexpr (std::is_pointer_v<K>) {
    return map.keyType == TypeId::Reference && IsNull(key);
  } else {
    return false;
  }
}

inline bool IsLive(const Map& map, std::int32_t entry) {
  return !IsGap(map, entry) && (map.keyType != TypeId::Reference || !IsNull(ItemsIn<Object*>(map.keys)[entry]));
}

// The bucket that names the key's entry, or else the empty one that would. The map has some capacity.
template <class K>
SCRIPTENGINE_ALWAYS_INLINE std::int32_t& BucketFor(const Map& map, K key) {
  auto* const buckets = reinterpret_cast<std::int32_t*>(static_cast<Array*>(map.buckets)->Bytes());
  const auto* const keys = reinterpret_cast<const K*>(static_cast<Array*>(map.keys)->Bytes());
  const std::uint32_t mask = BucketMask(map);
  std::uint32_t at = HashBits(ToSlot(key)) & mask;
  while (buckets[at] != 0 && keys[buckets[at] - 1] != key) at = (at + 1) & mask;
  return buckets[at];
}

// It gives -1 if the key is missing.
template <class K>
std::int32_t FindEntry(const Map& map, K key) {
  return map.length == 0 || IsGone(map, key) ? -1 : BucketFor(map, key) - 1;
}

// Gives `to` new arrays with that much room, which hold the entries of `from`. The two may be one map.
template <class K>
SCRIPTENGINE_NOINLINE bool MoveEntries(State& state, Map& to, const Map& from, std::size_t wanted) {
  std::size_t room = 4;
  while (room < wanted) room *= 2;
  if (room > MostBytes(state.runtime) / std::max(sizeof(std::uint64_t), BytesOf(from.itemType))) {
    RefuseSize(state.runtime, "map");
    return false;
  }
  Heap& heap = state.runtime.heap;
  heap.StepWithoutFinalizers();
  // It is on the native stack, and only lends its members to the functions above.
  Map fresh;
  fresh.capacity = static_cast<std::int32_t>(room);
  fresh.keys = NewItems(state, from.keyType, fresh.capacity);
  const Pinned keys(heap, fresh.keys);
  if (fresh.keys) fresh.items = NewItems(state, from.itemType, fresh.capacity);
  const Pinned items(heap, fresh.items);
  if (fresh.items) fresh.stamps = NewItems(state, TypeId::Long, fresh.capacity);
  const Pinned stamps(heap, fresh.stamps);
  if (fresh.stamps) fresh.buckets = NewItems(state, TypeId::Int, 2 * fresh.capacity);
  if (!fresh.buckets) return false;
  for (std::int32_t entry = from.first; entry < from.end; ++entry) {
    if (!IsLive(from, entry)) continue;
    const K key = ItemsIn<K>(from.keys)[entry];
    ItemsIn<K>(fresh.keys)[fresh.end] = key;
    SetItem(heap, fresh.items, from.itemType, fresh.end, ItemAt(from, entry));
    StampAt(fresh, fresh.end) = StampAt(from, entry);
    std::int32_t& bucket = BucketFor(fresh, key);
    bucket = ++fresh.end;
  }
  for (Object* Map::*const part : {&Map::keys, &Map::items, &Map::stamps, &Map::buckets}) {
    to.*part = fresh.*part;
    heap.collector.NoteStore(&to, fresh.*part);
  }
  to.lastStamp = from.lastStamp;
  to.hasWeakKeys = from.hasWeakKeys;
  to.first = 0;
  to.length = to.end = fresh.end;
  to.capacity = fresh.capacity;
  return true;
}

// The key's entry, which is added if it is missing, or -1. A new one holds zero; for a list or a map as an item, the
// caller must store one at once.
template <class K>
std::int32_t EnsureEntry(State& state, Map& map, K key) {
  if (IsGone(map, key)) {
    state.runtime.Fail("a map's key cannot be null");
    return -1;
  }
  std::int32_t* bucket = map.capacity > 0 ? &BucketFor(map, key) : nullptr;
  if (bucket && *bucket != 0) return *bucket - 1;
  if (!bucket || map.end == map.capacity) {
    const auto length = static_cast<std::size_t>(map.length);
    if (!MoveEntries<K>(state, map, map, length + length / 2 + 1)) return -1;
    bucket = &BucketFor(map, key);
  }
  const std::int32_t entry = map.end++;
  *bucket = entry + 1;
  ++map.length;
  StampAt(map, entry) = map.lastStamp += 2;
  ItemsIn<K>(map.keys)[entry] = key;
  if constexpr (std::is_pointer_v<K>) {
    state.runtime.heap.collector.NoteStore(map.keys, key);
    if (map.keyType == TypeId::Reference && (key->recordFlags & kIsWeak)) map.hasWeakKeys = true;
  }
  if (IsCollected(map.itemType)) SetItem(state.runtime.heap, map.items, map.itemType, entry, state.Zero(map.itemType));
  return entry;
}

// Later buckets move up into the emptied one, so that no search stops short of its key.
template <class K>
void EraseEntry(Map& map, std::int32_t& bucket) {
  const std::int32_t entry = bucket - 1;
  auto* const buckets = ItemsIn<std::int32_t>(map.buckets);
  K* const keys = ItemsIn<K>(map.keys);
  const std::uint32_t mask = BucketMask(map);
  auto empty = static_cast<std::uint32_t>(&bucket - buckets);
  for (std::uint32_t at = (empty + 1) & mask; buckets[at] != 0; at = (at + 1) & mask) {
    const std::uint32_t home = HashBits(ToSlot(keys[buckets[at] - 1]));
    if (((at - home) & mask) < ((at - empty) & mask)) continue;
    buckets[empty] = buckets[at];
    empty = at;
  }
  buckets[empty] = 0;
  keys[entry] = K();
  if (IsCollected(map.itemType)) ItemsIn<Object*>(map.items)[entry] = nullptr;
  StampAt(map, entry) |= 1;
  --map.length;
  while (map.first < map.end && IsGap(map, map.first)) ++map.first;
}

// It gives whether the key was there.
template <class K>
std::int32_t RemoveEntry(Map& map, K key) {
  if (FindEntry(map, key) < 0) return 0;
  EraseEntry<K>(map, BucketFor(map, key));
  return 1;
}

inline bool SetEntry(State& state, Map& map, Slot key, Slot item) {
  Heap& heap = state.runtime.heap;
  const Pinned pinnedKey(heap, IsCollected(map.keyType) ? FromSlot<Object*>(key) : nullptr);
  const Pinned pinnedItem(heap, IsCollected(map.itemType) ? FromSlot<Object*>(item) : nullptr);
  const std::int32_t entry =
      WithKeyType(map.keyType, [&](auto zero) { return EnsureEntry(state, map, FromSlot<decltype(zero)>(key)); });
  if (entry >= 0) SetItem(heap, map.items, map.itemType, entry, item);
  return entry >= 0;
}

// The length of a map whose keys are references. It first drops those whose objects the host has taken away.
inline std::int32_t LiveLength(State& state, Map& map) {
  if ((map.forgottenBefore == state.forgotten && !map.hasWeakKeys) ||
      !Spend(state.runtime, static_cast<std::size_t>(map.end - map.first)))
    return map.length;
  map.forgottenBefore = state.forgotten;
  for (std::int32_t entry = map.first; entry < map.end; ++entry) {
    if (!IsGap(map, entry) && !IsLive(map, entry))
      EraseEntry<Object*>(map, BucketFor(map, ItemsIn<Object*>(map.keys)[entry]));
  }
  return map.length;
}

// The entry after the one that had this position and stamp, or -1. A loop starts with -1 and 0.
inline std::int32_t NextEntry(State& state, const Map& map, std::int32_t entry, std::uint64_t stamp) {
  if (entry >= 0 && entry < map.end && (StampAt(map, entry) | 1) == (stamp | 1)) {
    ++entry;
  } else {
    const auto* stamps = ItemsIn<std::uint64_t>(map.stamps);
    entry = entry < 0 ? map.first
                      : static_cast<std::int32_t>(std::upper_bound(stamps, stamps + map.end, stamp | 1) - stamps);
  }
  const std::int32_t from = entry;
  while (entry < map.end && !IsLive(map, entry)) ++entry;
  return Spend(state.runtime, static_cast<std::size_t>(entry - from)) && entry < map.end ? entry : -1;
}

inline void ClearMap(Map& map) {
  map.keys = map.items = map.stamps = map.buckets = nullptr;
  map.length = map.first = map.end = map.capacity = 0;
}

inline Map* CopyMap(State& state, const Map& map) {
  Map* copy = Spend(state.runtime, static_cast<std::size_t>(map.end - map.first))
                  ? NewMap(state, map.keyType, map.itemType)
                  : nullptr;
  if (!copy || map.length == 0) return copy;
  const Pinned pinned(state.runtime.heap, copy);
  const auto move = [&](auto zero) {
    return MoveEntries<decltype(zero)>(state, *copy, map, static_cast<std::size_t>(map.length));
  };
  return WithKeyType(map.keyType, move) ? copy : nullptr;
}

inline List* KeysOf(State& state, const Map& map) {
  List* keys = Spend(state.runtime, static_cast<std::size_t>(map.end - map.first))
                   ? NewListOf(state, DataType(map.keyType).Info(), map.length)
                   : nullptr;
  if (!keys) return nullptr;
  keys->length = 0;
  for (std::int32_t entry = map.first; entry < map.end; ++entry) {
    if (IsLive(map, entry)) SetItem(state.runtime.heap, keys->items, map.keyType, keys->length++, KeyAt(map, entry));
  }
  return keys;
}

}  // namespace scriptengine::detail::daedalus
