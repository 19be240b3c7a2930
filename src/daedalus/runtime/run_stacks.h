// The two stacks that a module's running code keeps beside its frames. A collection frees a large one that is empty, so
// that a deep recursion does not hold its memory for good.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstring>

#include "daedalus/runtime/objects.h"

namespace scriptengine::detail::daedalus {

constexpr std::size_t kSpareStackBytes = 4096;

// The strings and references that running code holds only in registers. A routine that needs slots raises `top`, and
// addresses them from it. Slots are not cleared on the way in, so the collector clears those above the top.
struct RootStack {
  explicit RootStack(Memory& memory) : slots(memory) {}

  std::size_t Depth() const { return static_cast<std::size_t>(top - slots.data()); }
  void SetDepth(std::size_t depth) { top = slots.data() + depth; }

  void Grow(std::size_t more) {
    const std::size_t depth = Depth();
    slots.resize(2 * (depth + more));
    SetDepth(depth);
    limit = slots.data() + slots.size();
  }

  void Push(Object* object) {
    if (top == limit) Grow(8);
    *top++ = object;
  }

  void Trace(Heap& heap) {
    if (Depth() == 0 && slots.size() * sizeof(void*) > kSpareStackBytes) *this = RootStack(heap.GetMemory());
    std::for_each(slots.data(), top, [&](Object* object) { heap.Mark(object); });
    std::fill(top, limit, nullptr);
  }

  Object** top = nullptr;
  Object** limit = nullptr;
  Vector<Object*> slots;
};

// The kept locals of calls that have been entered again.
class SavedBytes {
 public:
  explicit SavedBytes(Memory& memory) : memory_(memory) {}
  SavedBytes(const SavedBytes&) = delete;
  SavedBytes& operator=(const SavedBytes&) = delete;
  ~SavedBytes() { Replace(nullptr, 0); }

  // False if there is no memory.
  bool Push(Heap& heap, const Storage& storage) {
    if (const std::size_t wanted = top + storage.Size(); wanted > capacity_) {
      const std::size_t larger = std::max(wanted, 2 * top);
      auto* block = static_cast<char*>(heap.AllocateBytes(larger));
      if (!block) return false;
      std::copy_n(bytes, top, block);
      Replace(block, larger);
    }
    std::memcpy(bytes + top, storage.Bytes(), storage.Size());
    top += storage.Size();
    return true;
  }

  void FreeIfEmpty() {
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
