// A flat hash table that numbers addresses from 0, in the order in which they are first met.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include "support/vector.h"

namespace scriptengine::detail {

class AddressIndex {
 public:
  explicit AddressIndex(Memory& memory) : entries_(memory) {}

  // Gives the number of an address that is not null, and whether it is new.
  std::pair<std::uint32_t, bool> Add(const void* address) {
    if (2 * std::size_t{count_} >= entries_.size()) Grow();
    Entry& entry = Probe(address);
    if (entry.address) return {entry.number, false};
    entry = {address, count_++};
    return {entry.number, true};
  }

  // Null if it has none.
  const std::uint32_t* Find(const void* address) const {
    const Entry* entry = count_ > 0 ? &const_cast<AddressIndex*>(this)->Probe(address) : nullptr;
    return entry && entry->address ? &entry->number : nullptr;
  }

 private:
  struct Entry {
    const void* address = nullptr;
    std::uint32_t number = 0;
  };

  // Objects that lie close together are mostly met together, so they stay close together here.
  Entry& Probe(const void* address) {
    const std::uint64_t bits = reinterpret_cast<std::uintptr_t>(address);
    const std::size_t mask = entries_.size() - 1;
    auto at = static_cast<std::size_t>(((bits >> 10) * 0x9E3779B97F4A7C15 >> 32) + (bits >> 4 & 63));
    while (entries_[at & mask].address && entries_[at & mask].address != address) ++at;
    return entries_[at & mask];
  }

  void Grow() {
    Vector<Entry> old(entries_.empty() ? 64 : 4 * entries_.size(), entries_.get_allocator());
    old.swap(entries_);
    for (const Entry& entry : old) {
      if (entry.address) Probe(entry.address) = entry;
    }
  }

  Vector<Entry> entries_;
  std::uint32_t count_ = 0;
};

}  // namespace scriptengine::detail
