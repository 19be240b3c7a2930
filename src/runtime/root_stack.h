// The shadow stack: the references that running code holds in registers, where the collector cannot see them. Code that
// needs slots raises `top` on the way in, and addresses them from there. ir/reference_lowering.h writes that code.
//
// Slots are not cleared on the way in, so a routine's may still hold what an earlier one left. That is harmless as long
// as no such object has been freed, so each collection clears the slots above the top.
#pragma once

#include <algorithm>
#include <cstddef>

#include "support/vector.h"
#include "values/heap.h"

namespace scriptengine::detail {

class RootStack {
 public:
  explicit RootStack(Memory& memory) : slots_(memory) {}

  std::size_t Depth() const { return static_cast<std::size_t>(top - slots_.data()); }
  void SetDepth(std::size_t depth) { top = slots_.data() + depth; }

  // Makes room for at least that many more.
  void Grow(std::size_t more) {
    const std::size_t depth = Depth();
    slots_.resize(2 * (depth + more));
    SetDepth(depth);
    limit = slots_.end();
  }

  void Push(Object* object) {
    if (top == limit) Grow(8);
    *top++ = object;
  }

  // It also frees a large stack that is empty, so that one deep recursion does not hold its memory for good.
  void Trace(Heap& heap) {
    constexpr std::size_t kSpareSlots = 512;
    if (Depth() == 0 && slots_.size() > kSpareSlots) *this = RootStack(heap.GetMemory());
    std::for_each(slots_.data(), top, [&](Object* object) { heap.Mark(object); });
    std::fill(top, limit, nullptr);
  }

  Object** top = nullptr;
  Object** limit = nullptr;

 private:
  Vector<Object*> slots_;
};

}  // namespace scriptengine::detail
