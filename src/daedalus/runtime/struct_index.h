// Finds the instances that live in the host's structs by any address inside those. Objects are filed by their size,
// rounded up to a power of two, and by the block of that size in which they start. So a search looks in two blocks for
// each size that occurs.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <unordered_map>
#include <utility>

#include "daedalus/runtime/objects.h"

namespace scriptengine::detail::daedalus {

template <class Key, class T>
using MultiMap =
    std::unordered_multimap<Key, T, std::hash<Key>, std::equal_to<Key>, ContainerAllocator<std::pair<const Key, T>>>;

// An object of the host's. It may be gone, so its address is kept as a number.
struct HostObject {
  HostObject(const void* pointer, const Type& as) : start(reinterpret_cast<std::uintptr_t>(pointer)), type(&as) {}

  void* Pointer() const { return reinterpret_cast<void*>(start); }
  std::size_t Size() const { return std::max<std::size_t>(type->size, 1); }
  bool Contains(std::uintptr_t address) const { return address - start < Size(); }
  bool Overlaps(const HostObject& other) const { return Contains(other.start) || other.Contains(start); }

  std::uintptr_t start;
  const Type* type;
};

// An instance, and the most derived object that its struct is known to be a base of, or else that struct itself.
struct Hosted {
  HostObject Struct() const { return {record->data, *record->shape->host}; }

  Record* record;
  HostObject whole;
};

class StructIndex {
 public:
  explicit StructIndex(Memory& memory) : items_(memory), byStruct_(memory) {}

  void Add(const Hosted& item) {
    levels_ |= std::uint64_t{1} << LevelOf(item.whole);
    items_.emplace(KeyOf(item.whole), item);
    byStruct_.emplace(item.record->data, item.record);
  }

  // Removes each item that overlaps the object and for which `take` gives true. It needs no memory, so it cannot fail.
  template <class Take>
  void RemoveIf(const HostObject& object, const Take& take) {
    ForEachRange(object, [&](auto entry, auto end) {
      while (entry != end) {
        if (!entry->second.whole.Overlaps(object) || !take(entry->second)) {
          ++entry;
          continue;
        }
        Unlist(*entry->second.record);
        entry = items_.erase(entry);
      }
    });
  }

  // The instance whose struct is exactly this object, if any.
  Record* FindExactly(const HostObject& object) const {
    for (auto entry = byStruct_.find(object.Pointer()); entry != byStruct_.end() && entry->first == object.Pointer();
         ++entry) {
      const Type& host = *entry->second->shape->host;
      const bool isCopy = host.Identity() == object.type->Identity() && host.nameHash == object.type->nameHash;
      if (isCopy || SameType(host, *object.type)) return entry->second;
    }
    return nullptr;
  }

  // Visits each item whose whole shares a byte with the object. `visit` must not change the index.
  template <class Visit>
  void ForEachOverlapping(const HostObject& object, Visit visit) const {
    ForEachRange(object, [&](auto entry, auto end) {
      for (; entry != end; ++entry) {
        if (entry->second.whole.Overlaps(object)) visit(entry->second);
      }
    });
  }

  void Trace(Heap& heap) const {
    for (const auto& entry : items_) heap.Mark(entry.second.record);
  }

 private:
  static constexpr unsigned kLowestLevel = 4;
  static constexpr std::size_t kFewBlocks = 16;

  // Gives the ranges of items among which are all that overlap the object.
  template <class Visit>
  void ForEachRange(const HostObject& object, const Visit& visit) const {
    if (object.Size() >> kLowestLevel > items_.size() + kFewBlocks) return visit(items_.begin(), items_.end());
    const std::uint64_t start = object.start;
    for (unsigned level = kLowestLevel; levels_ >> level != 0; ++level) {
      if ((levels_ >> level & 1) == 0) continue;
      const std::uint64_t last = (start + object.Size() - 1) >> level;
      for (std::uint64_t block = std::max<std::uint64_t>(start >> level, 1) - 1; block <= last; ++block) {
        const auto [first, end] = items_.equal_range(Key(block, level));
        visit(first, end);
      }
    }
  }

  void Unlist(const Record& record) {
    const auto [first, end] = byStruct_.equal_range(record.data);
    const auto entry = std::find_if(first, end, [&](const auto& known) { return known.second == &record; });
    if (entry != end) byStruct_.erase(entry);
  }

  static unsigned LevelOf(const HostObject& object) {
    unsigned level = kLowestLevel;
    while (std::uint64_t{1} << level < object.Size()) ++level;
    return level;
  }

  static std::uint64_t Key(std::uint64_t block, unsigned level) { return block << 6 | level; }
  static std::uint64_t KeyOf(const HostObject& object) {
    const unsigned level = LevelOf(object);
    return Key(std::uint64_t{object.start} >> level, level);
  }

  MultiMap<std::uint64_t, Hosted> items_;
  MultiMap<void*, Record*> byStruct_;  // The same instances, for the usual search, which takes one look.
  std::uint64_t levels_ = 0;           // A bit for each power of two that has occurred.
};

}  // namespace scriptengine::detail::daedalus
