// The memory in which running code keeps the host's structs that are its locals and temporaries. A routine that has any
// takes the next frame of a chain on the way in, and gives it back on the way out. Frames never move, so their
// addresses can be passed on, and they are used again, so a call allocates nothing.
#pragma once

#include <cstddef>

#include "values/heap.h"

namespace scriptengine::detail {

// A frame is an Array. Its one reference is the next frame, and its size and its bytes follow that.
struct ValueFrames {
  // One deep recursion must not hold its memory for good.
  void Trace(Heap& heap, bool isIdle) {
    constexpr std::size_t kMostKept = 32;
    if (isIdle && made > kMostKept) {
      first = nullptr;
      made = 0;
    }
    heap.Mark(first);
  }

  Object* first = nullptr;
  Object** next = &first;  // Where the first frame that is free is named, or would be.
  std::size_t made = 0;
};

}  // namespace scriptengine::detail
