// Lets an engine survive when the process itself runs out of memory, below any limit of the engine's own.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdlib>
#include <new>

#include "support/config.h"

namespace scriptengine::detail {

// Runs the body. False if it ran out of memory, which the standard library says by throwing.
template <class Body>
SCRIPTENGINE_ALWAYS_INLINE bool WithinSystemMemory(Body&& body) {
#if SCRIPTENGINE_EXCEPTIONS
  try {
    body();
  } catch (const std::bad_alloc&) {
    return false;
  }
#else
  body();
#endif
  return true;
}

// One block for the whole process, which is freed when nothing else may be left, so that the failure can be put into
// words. Engines take it again as soon as they can.
class MemoryReserve {
 public:
  static void Spend() { std::free(Block().exchange(nullptr)); }

  static void Refill() {
    if (SCRIPTENGINE_UNLIKELY(!Block().load(std::memory_order_relaxed))) Take();
  }

 private:
  struct SpentAtExit {
    ~SpentAtExit() { Spend(); }
  };

  static std::atomic<void*>& Block() {
    static std::atomic<void*> block{nullptr};
    return block;
  }

  SCRIPTENGINE_COLD static void Take() {
    constexpr std::size_t kBytes = std::size_t{32} << 10;
    static const SpentAtExit spentAtExit;
    std::free(Block().exchange(std::malloc(kBytes)));
  }
};

}  // namespace scriptengine::detail
