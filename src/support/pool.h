// Hands out objects that never move and need no destructor, from blocks of the engine's memory.
#pragma once

#include <algorithm>
#include <cstddef>

#include "support/memory.h"
#include "support/vector.h"

namespace scriptengine::detail {

template <class T>
class Pool {
 public:
  explicit Pool(Memory& memory) : blocks_(memory) {}

  Memory& GetMemory() const { return *blocks_.get_allocator().memory; }

  T& New() {
    if (SCRIPTENGINE_UNLIKELY(used_ == 0 || blocks_[used_ - 1].size() == blocks_[used_ - 1].capacity())) NextBlock();
    return blocks_[used_ - 1].emplace_back();
  }

  // Ends every object, and keeps the memory for the next ones.
  void Reset() {
    for (; used_ > 0; --used_) blocks_[used_ - 1].clear();
  }

  template <class Visit>
  void ForEach(Visit&& visit) {
    for (Vector<T>& block : blocks_) {
      for (T& item : block) visit(item);
    }
  }

 private:
  SCRIPTENGINE_NOINLINE void NextBlock() {
    if (used_ == blocks_.size()) {
      blocks_.emplace_back(blocks_.get_allocator()).reserve(std::size_t{8} << std::min<std::size_t>(used_, 7));
    }
    ++used_;
  }

  Vector<Vector<T>> blocks_;
  std::size_t used_ = 0;
};

}  // namespace scriptengine::detail
