// The stacks on which a function that is entered again puts aside its kept locals.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstring>

#include "daedalus/runtime/objects.h"

namespace scriptengine::detail::daedalus {

class SavedBytes {
 public:
  explicit SavedBytes(Memory& memory) : memory_(memory) {}
  SavedBytes(const SavedBytes&) = delete;
  SavedBytes& operator=(const SavedBytes&) = delete;
  ~SavedBytes() { Replace(nullptr, 0); }

  // False if there is no memory.
  bool Push(Heap& heap, const char* from, std::size_t size) {
    if (const std::size_t wanted = top + size; wanted > capacity_) {
      const std::size_t larger = std::max(wanted, 2 * top);
      auto* block = static_cast<char*>(heap.AllocateBytes(larger));
      if (!block) return false;
      std::copy_n(bytes, top, block);
      Replace(block, larger);
    }
    std::memcpy(bytes + top, from, size);
    top += size;
    return true;
  }

  // So that one deep recursion does not hold its memory for good.
  void FreeIfEmpty() {
    constexpr std::size_t kSpareStackBytes = 4096;
    if (top == 0 && capacity_ > kSpareStackBytes) Replace(nullptr, 0);
  }

  char* bytes = nullptr;
  std::size_t top = 0;

 private:
  void Replace(char* block, std::size_t capacity) {
    memory_.Release(bytes, capacity_);
    bytes = block;
    capacity_ = capacity;
  }

  Memory& memory_;
  std::size_t capacity_ = 0;
};

}  // namespace scriptengine::detail::daedalus
