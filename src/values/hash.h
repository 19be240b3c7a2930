// Hashes and compares the bytes of strings. Most are short names, which take two loads and no loop or call.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "support/config.h"
#include "support/text.h"

namespace scriptengine::detail {

// Every bit of the input reaches the low bits of the result, which pick the slot.
inline std::uint32_t HashBits(std::uint64_t bits) {
  constexpr std::uint64_t kOdd = 0x9E3779B97F4A7C15;
  bits *= kOdd;
  return static_cast<std::uint32_t>(((bits ^ (bits >> 32)) * kOdd) >> 32);
}

SCRIPTENGINE_ALWAYS_INLINE std::uint32_t HashText(std::string_view text) {
  std::uint64_t state = std::uint64_t{text.size()} * 0x2545F4914F6CDD1D;
  for (; text.size() > 8; text.remove_prefix(8)) {
    state = (state ^ PackBytes(text.data(), 8)) * 0xD6E8FEB86659FD93;
    state ^= state >> 29;
  }
  return HashBits(state ^ PackBytes(text.data(), text.size()));
}

}  // namespace scriptengine::detail
