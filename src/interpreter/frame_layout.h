// Gives each register its offset in the interpreter's frame: first the parameters, and then the slots that the other
// registers share.
#pragma once

#include <cstdint>

#include "interpreter/bytecode.h"
#include "ir/slot_sharing.h"

namespace scriptengine::detail::interpreter {

struct FrameLayout {
  explicit FrameLayout(const Body& body) : offsets(body.registers.size(), kUnreadSlot, body.code.get_allocator()) {
    for (RegisterId parameter = 0; parameter < body.parameterCount; ++parameter)
      offsets[parameter] = OffsetOf(parameter);
    const Liveness liveness(body);
    SlotSharing slots(body.code.get_allocator());
    for (const TimedId timed : RegistersByStart(liveness, body.parameterCount)) {
      offsets[IdOf(timed)] = OffsetOf(body.parameterCount + slots.Take(liveness.spans[IdOf(timed)]));
    }
    bytes = OffsetOf(body.parameterCount + slots.Size());
  }

  InlineVector<std::uint32_t, 32> offsets;
  std::uint32_t bytes;

 private:
  static std::uint32_t OffsetOf(std::uint32_t slot) { return kFirstParameter + slot * kSlotBytes; }
};

}  // namespace scriptengine::detail::interpreter
