// Hashes and compares the bytes of strings. Most are short names, which take two loads and no loop or call.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "support/config.h"

namespace scriptengine::detail {

// Every bit of the input reaches the low bits of the result, which pick the slot.
inline std::uint32_t HashBits(std::uint64_t bits) {
  constexpr std::uint64_t kOdd = 0x9E3779B97F4A7C15;
  bits *= kOdd;
  return static_cast<std::uint32_t>(((bits ^ (bits >> 32)) * kOdd) >> 32);
}

// Up to 8 bytes as one word. Texts of one length have the same word only if they are equal.
SCRIPTENGINE_ALWAYS_INLINE std::uint64_t PackBytes(const char* bytes, std::size_t count) {
  if (count >= 4) {
    std::uint32_t first = 0;
    std::uint32_t last = 0;
    std::memcpy(&first, bytes, 4);
    std::memcpy(&last, bytes + (count - 4), 4);
    return std::uint64_t{last} << 32 | first;
  }
  if (count == 0) return 0;
  const auto at = [bytes](std::size_t index) { return std::uint64_t{static_cast<unsigned char>(bytes[index])}; };
  return at(0) | at(count / 2) << 8 | at(count - 1) << 16;
}

SCRIPTENGINE_ALWAYS_INLINE std::uint32_t HashText(std::string_view text) {
  std::uint64_t state = std::uint64_t{text.size()} * 0x2545F4914F6CDD1D;
  for (; text.size() > 8; text.remove_prefix(8)) {
    state = (state ^ PackBytes(text.data(), 8)) * 0xD6E8FEB86659FD93;
    state ^= state >> 29;
  }
  return HashBits(state ^ PackBytes(text.data(), text.size()));
}

SCRIPTENGINE_ALWAYS_INLINE bool SameText(std::string_view left, std::string_view right) {
  if (left.size() != right.size()) return false;
  if (right.size() > 8) return std::memcmp(left.data(), right.data(), right.size()) == 0;
  return PackBytes(left.data(), right.size()) == PackBytes(right.data(), right.size());
}

}  // namespace scriptengine::detail
