// An engine's table of the records that stand for objects of the host's, for all its modules. It is weak: a record that
// nothing else keeps alive is freed, and then leaves the table.
//
// It answers two questions. Which records have their struct at this address? That is asked at each call that passes a
// pointer, and a hash table answers it. And which objects share a byte with this one? For that the records are ordered
// by address, in groups by their size rounded up to a power of two. An object of the group 2^n that overlaps a given
// one starts less than 2^n bytes before it, so each group takes one search, however large some other object is.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "runtime/runtime.h"
#include "support/search_tree.h"
#include "values/record_pages.h"

namespace scriptengine::detail {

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

// A hosted record with the links that the table needs, so that adding or removing one takes no memory.
struct HostEntry : HostedRecord, SearchTree::Node {
  // The most derived object that its struct is known to be a base of, or else that struct itself. The type is the
  // engine's own copy.
  HostObject whole = {nullptr, *TypeOf<void>()};
  HostEntry* newer = nullptr;  // With `older`, its place in its owner's list.
  HostEntry* nextInBucket = nullptr;
  std::uint8_t group = 0;
};

class HostObjects final : public Native {
 public:
  // The engine's, which is made on first use. Null if there is no memory.
  static HostObjects* Of(Runtime& runtime) {
    RecordPages* pages = RecordPages::Of(runtime.heap);
    if (pages && !runtime.hostObjects) {
      runtime.hostObjects = runtime.heap.New<HostObjects>(runtime.heap);
      pages->onFreeHosted = [](Heap& heap, HostedRecord& record) {
        static_cast<HostObjects*>(Runtime::Of(heap).hostObjects)->Remove(static_cast<HostEntry&>(record));
      };
    }
    return static_cast<HostObjects*>(runtime.hostObjects);
  }

  // What compiled code needs to do the work of FindAt. The bucket of an address is given by the top bits of its low 32
  // times kMixer.
  struct Index {
    static constexpr std::uint32_t kMixer = 0x9E3779B1;
    static constexpr HostEntry* kNoBuckets[2] = {};

    HostEntry* const* buckets = kNoBuckets;
    std::uint32_t shift = 31;
  };

  explicit HostObjects(Heap& heap) : collector_(heap.collector), buckets_(heap.GetMemory()) {}

  // Gives back the buckets once the last record has been removed.
  void Trace(Heap&) override {
    if (count_ > 0) return;
    buckets_ = Vector<HostEntry*>(buckets_.get_allocator());
    index_ = {};
  }

  // For a new record, which is hosted from then on. `host` is its struct.
  void Add(HostEntry& entry, void* host, const HostObject& whole) {
    if (2 * count_ >= buckets_.size()) Grow();
    entry.recordFlags |= kIsHosted;
    entry.host = static_cast<char*>(host);
    entry.whole = whole;
    entry.nextInBucket = std::exchange(buckets_[BucketOf(host)], &entry);
    ++count_;
    Order(entry);
  }

  // It is then no longer hosted.
  void Remove(HostEntry& entry) {
    HostEntry** link = &buckets_[BucketOf(entry.host)];
    while (*link != &entry) link = &(*link)->nextInBucket;
    *link = entry.nextInBucket;
    --count_;
    tree_.Unlink(&entry);
    entry.recordFlags &= kHasOwnMetatable | kHasMovedFields;
  }

  void SetWhole(HostEntry& entry, const HostObject& whole) {
    tree_.Unlink(&entry);
    entry.whole = whole;
    Order(entry);
  }

  // The first record with its struct at that address that `wanted` accepts, or null.
  template <class Wanted>
  HostEntry* FindAt(const void* address, const Wanted& wanted) const {
    HostEntry* entry = index_.buckets[BucketOf(address)];
    while (entry && (entry->host != address || collector_.IsGarbage(entry) || !wanted(*entry)))
      entry = entry->nextInBucket;
    return entry;
  }

  // Visits each record whose whole shares a byte with the object. `visit` may remove the record that it is given.
  template <class Visit>
  void ForEachOverlapping(const HostObject& object, const Visit& visit) const {
    for (std::uint8_t group = 0; group < 64 && groups_ >> group != 0; ++group) {
      if ((groups_ >> group & 1) == 0) continue;
      const std::uint64_t lowest = object.start - std::min<std::uint64_t>(object.start, std::uint64_t{1} << group);
      const Key end = {group, std::uint64_t{object.start} + object.Size()};
      for (HostEntry* next = FirstFrom({group, lowest}); next && KeyOf(*next) < end;) {
        HostEntry& entry = *std::exchange(next, static_cast<HostEntry*>(SearchTree::Next(next)));
        if (!collector_.IsGarbage(&entry) && entry.whole.Overlaps(object)) visit(entry);
      }
    }
  }

  std::size_t Size() const { return count_; }
  const Index& GetIndex() const { return index_; }

 private:
  using Key = std::pair<std::uint8_t, std::uint64_t>;
  static Key KeyOf(const HostEntry& entry) { return {entry.group, entry.whole.start}; }

  std::size_t BucketOf(const void* address) const {
    return static_cast<std::uint32_t>(ToSlot(address)) * Index::kMixer >> index_.shift;
  }

  // At most half of the buckets are in use, so that most records are the first in theirs.
  void Grow() {
    const std::uint32_t shift = buckets_.empty() ? 28 : index_.shift - 1;
    const Vector<HostEntry*> old =
        std::exchange(buckets_, Vector<HostEntry*>(std::size_t{1} << (32 - shift), buckets_.get_allocator()));
    index_ = {buckets_.data(), shift};
    for (HostEntry* next : old) {
      while (HostEntry* entry = next) {
        next = entry->nextInBucket;
        entry->nextInBucket = std::exchange(buckets_[BucketOf(entry->host)], entry);
      }
    }
  }

  HostEntry* FirstFrom(const Key& key) const {
    return static_cast<HostEntry*>(tree_.FirstNot(
        [&](const SearchTree::Node* node) { return KeyOf(*static_cast<const HostEntry*>(node)) < key; }));
  }

  void Order(HostEntry& entry) {
    entry.group = 0;
    while (std::uint64_t{1} << entry.group < entry.whole.Size()) ++entry.group;
    groups_ |= std::uint64_t{1} << entry.group;
    static_cast<SearchTree::Node&>(entry) = {};
    tree_.Link(&entry, FirstFrom(KeyOf(entry)));
  }

  const Collector& collector_;
  Vector<HostEntry*> buckets_;
  Index index_;
  std::size_t count_ = 0;
  SearchTree tree_;
  std::uint64_t groups_ = 0;  // A bit for each group that has occurred.
};

}  // namespace scriptengine::detail
