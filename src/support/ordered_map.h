// A map in the order of its keys, whose entries never move. It stands in for std::map and std::set, since each type of
// those takes a compiler about one percent of the time for the whole header, even in a file that never uses it.
#pragma once

#include <memory>
#include <new>
#include <utility>

#include "support/config.h"
#include "support/search_tree.h"

namespace scriptengine::detail {

// Keys are compared with `<`, and moving a key or a value must not throw. The allocator deals in bytes. For a map in
// the engine's own memory, see CountedMap.
template <class Key, class T, class Allocator = std::allocator<char>>
class OrderedMap {
 public:
  struct Entry : SearchTree::Node {
    Key key;
    T value;
  };

  OrderedMap() = default;
  explicit OrderedMap(Allocator allocator) : allocator_(allocator) {}
  OrderedMap(OrderedMap&& other) noexcept : allocator_(other.allocator_), tree_(other.tree_) { other.tree_ = {}; }
  SCRIPTENGINE_NOINLINE ~OrderedMap() {
    while (Entry* entry = First()) Erase(entry);
  }

  // Each of these gives null if there is no such entry.
  Entry* First() const { return static_cast<Entry*>(tree_.First()); }
  static Entry* Next(Entry* entry) { return static_cast<Entry*>(SearchTree::Next(entry)); }
  Entry* Find(const Key& key) const {
    Entry* entry = FirstFrom(key);
    return entry && !(key < entry->key) ? entry : nullptr;
  }
  // The first entry whose key is not less than this one.
  Entry* FirstFrom(const Key& key) const {
    return static_cast<Entry*>(
        tree_.FirstNot([&](const SearchTree::Node* node) { return static_cast<const Entry*>(node)->key < key; }));
  }

  // Gives the value under that key. One that is there already stays as it is.
  SCRIPTENGINE_NOINLINE T& Insert(Key key, T value) {
    Entry* next = FirstFrom(key);
    if (next && !(key < next->key)) return next->value;
    void* block = allocator_.allocate(sizeof(Entry));
    auto* entry = new (block) Entry{{}, std::move(key), std::move(value)};
    tree_.Link(entry, next);
    return entry->value;
  }

  // The same with a T() as the new value, which is made in its place.
  T& Ensure(Key key) {
    Entry* next = FirstFrom(key);
    if (next && !(key < next->key)) return next->value;
    auto* entry = new (allocator_.allocate(sizeof(Entry))) Entry{{}, std::move(key), {}};
    tree_.Link(entry, next);
    return entry->value;
  }

  SCRIPTENGINE_NOINLINE void Erase(Entry* entry) {
    tree_.Unlink(entry);
    entry->~Entry();
    allocator_.deallocate(reinterpret_cast<char*>(entry), sizeof(Entry));
  }

  template <class Predicate>
  void EraseIf(const Predicate& holds) {
    for (Entry* entry = First(); entry;) {
      Entry* const passed = std::exchange(entry, Next(entry));
      if (holds(*passed)) Erase(passed);
    }
  }

 private:
  Allocator allocator_;
  SearchTree tree_;
};

}  // namespace scriptengine::detail
