// How `$"{x:08.2}"` lays out a value.
#pragma once

#include <cstdint>

namespace scriptengine::detail::daedalus {

struct TextFormat {
  static constexpr int kWidest = 1000;
  static constexpr int kMostDigits = 100;

  // As one number, which is 0 for a value without a format.
  constexpr std::uint32_t Packed() const {
    return static_cast<std::uint32_t>(width << 16 | (digits + 1) << 8 | (padsWithZeros ? 2 : 0) |
                                      (isHexadecimal ? 1 : 0));
  }
  static constexpr TextFormat Unpacked(std::uint64_t bits) {
    return {static_cast<int>(bits >> 16 & 0xFFFF), static_cast<int>(bits >> 8 & 0xFF) - 1, (bits & 2) != 0,
            (bits & 1) != 0};
  }

  int width = 0;
  int digits = -1;  // After the point, or -1 for as many as it takes.
  bool padsWithZeros = false;
  bool isHexadecimal = false;
};

}  // namespace scriptengine::detail::daedalus
