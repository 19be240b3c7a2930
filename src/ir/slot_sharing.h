// Lets registers that are never live together share a slot of the frame, so that a frame's size does not grow with the
// length of its routine. Both back ends use it.
#pragma once

#include <algorithm>
#include <cstdint>

#include "ir/liveness.h"
#include "support/ranges.h"

namespace scriptengine::detail {

// A time and a register or slot, as one number that is ordered by the time. Sorting those needs no code of its own.
using TimedId = std::uint64_t;
constexpr TimedId AtTime(std::uint32_t time, std::uint32_t id) { return std::uint64_t{time} << 32 | id; }
constexpr std::uint32_t TimeOf(TimedId timed) { return static_cast<std::uint32_t>(timed >> 32); }
constexpr std::uint32_t IdOf(TimedId timed) { return static_cast<std::uint32_t>(timed); }

// The registers from `first` on that are ever read, in the order in which their spans start.
struct RegistersByStart : InlineVector<TimedId, 32> {
  RegistersByStart(const Liveness& liveness, RegisterId first) : InlineVector(liveness.spans.get_allocator()) {
    for (RegisterId id = first; id < Count(liveness.spans); ++id) {
      if (liveness.spans[id].reads > 0) push_back(AtTime(liveness.spans[id].start, id));
    }
    if (!std::is_sorted(begin(), end())) Sort(begin(), end());
  }
};

class SlotSharing {
 public:
  explicit SlotSharing(VectorStorage::Owner memory) : slots_(memory) {}

  // The number of a slot that is free throughout the span. Spans must come in the order of their starts.
  std::uint32_t Take(const LiveSpan& span) {
    std::uint32_t slot = Size();
    if (!slots_.empty() && ~TimeOf(slots_.front()) < span.start) {
      slot = IdOf(slots_.front());
      std::pop_heap(slots_.begin(), slots_.end());
      slots_.pop_back();
    }
    slots_.push_back(AtTime(~span.end, slot));
    std::push_heap(slots_.begin(), slots_.end());
    return slot;
  }

  std::uint32_t Size() const { return Count(slots_); }

 private:
  // A heap of all slots, each with the time at which it becomes free. The times are inverted, so the earliest is on
  // top.
  InlineVector<TimedId, 32> slots_;
};

}  // namespace scriptengine::detail
