// Gives each register a slot in the frame. Registers that are never live together share one, so that a frame's size
// does not grow with the length of its routine.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>

#include "interpreter/bytecode.h"
#include "ir/liveness.h"

namespace scriptengine::detail::interpreter {

struct FrameLayout {
  explicit FrameLayout(const Body& body) : offsets(body.registers.size(), kUnreadSlot, body.code.get_allocator()) {
    for (RegisterId parameter = 0; parameter < body.parameterCount; ++parameter) offsets[parameter] = Extend();
    const Liveness liveness(body);
    // Each entry is a time in its upper half, and a register or a slot in its lower.
    Vector<std::uint64_t> starts(body.code.get_allocator());
    for (RegisterId id = body.parameterCount; id < Count(offsets); ++id) {
      if (liveness.spans[id].reads > 0) starts.push_back(std::uint64_t{liveness.spans[id].start} << 32 | id);
    }
    if (!std::is_sorted(starts.begin(), starts.end())) std::sort(starts.begin(), starts.end());
    Vector<std::uint64_t> taken(body.code.get_allocator());
    for (const std::uint64_t start : starts) {
      const auto id = static_cast<RegisterId>(start);
      if (!taken.empty() && taken.front() >> 32 < start >> 32) {
        offsets[id] = static_cast<std::uint32_t>(taken.front());
        std::pop_heap(taken.begin(), taken.end(), std::greater<>());
        taken.pop_back();
      } else {
        offsets[id] = Extend();
      }
      taken.push_back(std::uint64_t{liveness.spans[id].end} << 32 | offsets[id]);
      std::push_heap(taken.begin(), taken.end(), std::greater<>());
    }
  }

  Vector<std::uint32_t> offsets;
  std::uint32_t bytes = kFirstParameter;

 private:
  std::uint32_t Extend() { return (bytes += kSlotBytes) - kSlotBytes; }
};

}  // namespace scriptengine::detail::interpreter
