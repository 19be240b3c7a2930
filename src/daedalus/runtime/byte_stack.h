// Bytes that grow at one end, and only within the memory limit. They hold the kept locals of a function that has been
// entered again, or a text that is being built.
#pragma once

#include <algorithm>
#include <cstddef>

#include "daedalus/runtime/objects.h"

namespace scriptengine::detail::daedalus {

class ByteStack {
 public:
  explicit ByteStack(Memory& memory) : memory_(memory) {}
  ByteStack(const ByteStack&) = delete;
  ByteStack& operator=(const ByteStack&) = delete;
  ~ByteStack() { Replace(nullptr, 0); }

  // False if there is no memory.
  bool Push(Heap& heap, const char* from, std::size_t size) {
    if (SCRIPTENGINE_UNLIKELY(size > capacity_ - top) && !Grow(heap, size)) return false;
    std::copy_n(from, size, bytes + top);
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
  SCRIPTENGINE_NOINLINE bool Grow(Heap& heap, std::size_t more) {
    constexpr std::size_t kLeast = 64;
    const std::size_t larger = std::max({top + more, 2 * top, kLeast});
    auto* block = static_cast<char*>(heap.AllocateBytes(larger));
    if (!block) return false;
    std::copy_n(bytes, top, block);
    Replace(block, larger);
    return true;
  }

  void Replace(char* block, std::size_t capacity) {
    memory_.Release(bytes, capacity_);
    bytes = block;
    capacity_ = capacity;
  }

  Memory& memory_;
  std::size_t capacity_ = 0;
};

}  // namespace scriptengine::detail::daedalus
