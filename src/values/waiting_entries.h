// The entries of tables with weak keys whose values wait for their keys to be reached. Each key lists its own entries,
// so marking visits an entry twice at most, however the keys and values are chained. The lists need no memory: they
// run through the key's `nextGray`, which is unused while it is white, and through the entries' own key fields.
#pragma once

#include <cstdint>
#include <utility>

#include "values/object.h"
#include "values/table.h"

namespace scriptengine::detail {

class WaitingEntries {
 public:
  // The key is white. The entry's key field becomes a link to the next entry, or stays the key if there is none.
  static void Add(TableNode& entry) {
    auto* key = static_cast<Traced*>(entry.key.object);
    if (IsLink(key->nextGray)) entry.key.pointer = key->nextGray;
    key->nextGray = static_cast<Traced*>(LinkTo(entry));
  }

  // An entry that is still linked when marking ends has a dead key. The link then equals no key, as that key would.
  static bool IsLinked(const TableNode& entry) { return entry.key.IsObject() && IsLink(entry.key.pointer); }

  // For an object that has just been reached. If entries wait for it, this takes it in place of the gray list.
  bool Wake(Traced* key) {
    if (!IsLink(key->nextGray)) return false;
    woken_ = std::exchange(key->nextGray, static_cast<Traced*>(woken_));
    return true;
  }

  // Gives a woken key, or null. Each of its entries has its key back, and its value has gone to `mark`.
  template <class Mark>
  Traced* Next(Mark&& mark) {
    if (!woken_) return nullptr;
    void* last = woken_;
    while (IsLink(last)) last = EntryAt(last).key.pointer;
    auto* key = static_cast<Traced*>(static_cast<Object*>(last));
    for (void* link = std::exchange(woken_, std::exchange(key->nextGray, nullptr)); IsLink(link);) {
      TableNode& entry = EntryAt(link);
      link = std::exchange(entry.key.pointer, last);
      mark(entry.value);
    }
    return key;
  }

 private:
  // Objects and entries are aligned, so the lowest bit can tell a link from an object's address.
  static bool IsLink(const void* pointer) { return (reinterpret_cast<std::uintptr_t>(pointer) & 1) != 0; }
  static void* LinkTo(TableNode& entry) { return reinterpret_cast<char*>(&entry) + 1; }
  static TableNode& EntryAt(void* link) {
    return *static_cast<TableNode*>(static_cast<void*>(static_cast<char*>(link) - 1));
  }

  void* woken_ = nullptr;  // The entries of one woken key, whose `nextGray` leads to those of the next.
};

}  // namespace scriptengine::detail
