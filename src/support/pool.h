// Hands out objects that never move and need no destructor, from blocks of the engine's memory.
#pragma once

#include <algorithm>
#include <cstddef>
#include <new>
#include <type_traits>

#include "support/memory.h"
#include "support/vector.h"

namespace scriptengine::detail {

template <class T>
class Pool {
  static_assert(std::is_trivially_destructible_v<T>);

 public:
  explicit Pool(Memory& memory) : memory_(memory), blocks_(memory) {}
  Pool(const Pool&) = delete;
  Pool& operator=(const Pool&) = delete;
  ~Pool() {
    for (std::size_t block = 0; block < blocks_.size(); ++block)
      memory_.Return(blocks_[block], CountIn(block) * sizeof(T));
  }

  Memory& GetMemory() const { return memory_; }

  // The arguments are those of T's braced initialiser.
  template <class... Arguments>
  T& New(const Arguments&... arguments) {
    if (SCRIPTENGINE_UNLIKELY(next_ == end_)) NextBlock();
    return *new (next_++) T{arguments...};
  }

  // Ends every object, and keeps the memory for the next ones.
  void Reset() {
    used_ = 0;
    next_ = end_ = nullptr;
  }

  template <class Visit>
  void ForEach(Visit&& visit) {
    for (std::size_t block = 0; block < used_; ++block) {
      std::for_each(blocks_[block], block + 1 == used_ ? next_ : blocks_[block] + CountIn(block), visit);
    }
  }

 private:
  // Each of the first blocks is twice as large as the one before.
  static std::size_t CountIn(std::size_t block) { return std::size_t{8} << std::min<std::size_t>(block, 7); }

  SCRIPTENGINE_NOINLINE void NextBlock() {
    if (used_ == blocks_.size()) {
      if (used_ == blocks_.capacity()) blocks_.reserve(2 * used_ + 4);  // A throw must not lose the block.
      blocks_.push_back(static_cast<T*>(memory_.Borrow(CountIn(used_) * sizeof(T))));
    }
    next_ = blocks_[used_];
    end_ = next_ + CountIn(used_);
    ++used_;
  }

  Memory& memory_;
  Vector<T*> blocks_;
  std::size_t used_ = 0;  // The blocks that hold objects.
  T* next_ = nullptr;
  T* end_ = nullptr;
};

}  // namespace scriptengine::detail
