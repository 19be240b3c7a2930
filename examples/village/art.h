// The pictures and the letters, drawn into a small frame of pixels.
#pragma once

#include <algorithm>
#include <cctype>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

enum class Look { Hero, Baker, Smith, Shepherd, Sheep, Apple, Tree, House, Stall, Well, Fire, Grass, Path, Water };

class Canvas {
 public:
  static constexpr int kWidth = 400;
  static constexpr int kHeight = 240;

  // A colour is 0xRRGGBB.
  void Fill(int left, int top, int width, int height, int colour, float opacity = 1) {
    const auto mix = [&](std::uint32_t below, int shift) {
      const auto under = static_cast<float>(below >> shift & 255);
      const auto over = static_cast<float>(colour >> shift & 255);
      return static_cast<std::uint32_t>(under + (over - under) * std::clamp(opacity, 0.0F, 1.0F)) << shift;
    };
    for (int y = std::max(top, 0); y < std::min(top + height, kHeight); ++y) {
      for (int x = std::max(left, 0); x < std::min(left + width, kWidth); ++x) {
        std::uint32_t& pixel = pixels[static_cast<std::size_t>(y) * kWidth + static_cast<std::size_t>(x)];
        pixel = mix(pixel, 16) | mix(pixel, 8) | mix(pixel, 0);
      }
    }
  }

  // Each letter is three pixels by five. An octal digit is one of its rows.
  void Write(int left, int top, int colour, std::string_view text) {
    constexpr std::string_view kLetters = "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.,:!?'>-";
    constexpr int kShapes[] = {025755, 065656, 034443, 065556, 074647, 074644, 034553, 055755, 072227, 011152, 055655,
                               044447, 057755, 065555, 025552, 065644, 025563, 065655, 034216, 072222, 055557, 055552,
                               055775, 055255, 055222, 071247, 075557, 026227, 061247, 061216, 055711, 074616, 034757,
                               071222, 075757, 075716, 000002, 000024, 002020, 022202, 061202, 022000, 042124, 000700};
    for (const char letter : text) {
      const std::size_t index = kLetters.find(static_cast<char>(std::toupper(static_cast<unsigned char>(letter))));
      for (int dot = 0; dot < 15 && index != kLetters.npos; ++dot) {
        if (kShapes[index] >> (14 - dot) & 1) Fill(left + dot % 3, top + dot / 3, 1, 1, colour);
      }
      left += 4;
    }
  }

  // A thing stands with its feet on that point, and a piece of ground has its corner there. `beat` animates it.
  void Draw(Look look, int x, int y, int beat) {
    switch (look) {
      case Look::Hero: return Person(x, y, beat, 0x2F6FD0, 0x5A3A1E);
      case Look::Baker: return Person(x, y, beat, 0xF4EEE0, 0xFFFFFF);
      case Look::Smith: return Person(x, y, beat, 0x6B4A3A, 0x222222);
      case Look::Shepherd: return Person(x, y, beat, 0xB5483C, 0xE0B84A);
      case Look::Sheep:
        Fill(x - 4 + beat % 2, y - 2, 1, 2, 0x333333);
        Fill(x + 2 - beat % 2, y - 2, 1, 2, 0x333333);
        Disc(x - 2, y - 5, 3, 0xF2F2EA);
        Disc(x + 1, y - 5, 3, 0xF2F2EA);
        return Fill(x + 4, y - 8, 3, 4, 0x333333);
      case Look::Apple: Disc(x, y - 2, 2, 0xE03228); return Fill(x, y - 6, 1, 2, 0x2A5E22);
      case Look::Tree:
        Fill(x - 10, y - 2, 20, 4, 0, 0.15F);
        Fill(x - 2, y - 14, 4, 14, 0x6B4423);
        Disc(x, y - 22, 12, 0x2C6E33);
        return Disc(x - 3, y - 25, 7, 0x3E8C42);
      case Look::House: return House(x, y);
      case Look::Stall:
        Fill(x - 13, y - 20, 26, 20, 0x5A3A1E, 0.35F);
        Fill(x - 14, y - 7, 28, 7, 0x9A6A38);
        for (int loaf = 0; loaf < 4; ++loaf) Fill(x - 11 + 6 * loaf, y - 9, 4, 2, 0xE8B860);
        for (int stripe = 0; stripe < 8; ++stripe)
          Fill(x - 16 + 4 * stripe, y - 25, 4, 7, stripe % 2 ? 0xF4EEE0 : 0xC8403A);
        return;
      case Look::Well: Disc(x, y - 7, 8, 0x8C8C94); return Disc(x, y - 8, 5, 0x2E5C9E);
      case Look::Fire:
        Fill(x - 6, y - 2, 12, 3, 0x4A2C14);
        Disc(x, y - 6, 5, 0xF07820);
        return Disc(x + beat % 3 - 1, y - 9 - beat % 2, 3, 0xFFD84A);
      case Look::Grass: return Ground(x, y, 0x68A84A, 0x7CBC58, 0);
      case Look::Path: return Ground(x, y, 0xCDB07A, 0xB89A64, 0);
      case Look::Water: return Ground(x, y, 0x4A86D0, 0x9CC8F4, beat / 4);
    }
  }

  std::vector<std::uint32_t> pixels = std::vector<std::uint32_t>(std::size_t{kWidth} * kHeight);

 private:
  void Disc(int x, int y, int radius, int colour) {
    for (int row = -radius; row <= radius; ++row) {
      int half = radius;
      while (half * half + row * row > radius * radius + radius) --half;
      Fill(x - half, y + row, 2 * half + 1, 1, colour);
    }
  }

  void Person(int x, int y, int beat, int coat, int hair) {
    Fill(x - 4, y - 1, 8, 2, 0, 0.2F);
    Fill(x - 2, y - 4, 2, 4 - beat % 2, 0x3A3040);
    Fill(x + 1, y - 4, 2, 3 + beat % 2, 0x3A3040);
    Fill(x - 3, y - 10, 7, 6, coat);
    Fill(x - 2, y - 15, 5, 5, 0xF0C49A);
    Fill(x - 3, y - 17, 7, 3, hair);
    for (const int eye : {-1, 1}) Fill(x + eye, y - 13, 1, 1, 0x222222);
  }

  void House(int x, int y) {
    Fill(x - 24, y - 24, 48, 24, 0xEADCB8);
    for (const int beam : {-24, -8, 6, 22}) Fill(x + beam, y - 24, 2, 24, 0x6B4423);
    Fill(x - 4, y - 15, 8, 15, 0x5A3A1E);
    for (const int window : {-19, 11}) Fill(x + window, y - 17, 8, 7, 0x7FB2DC);
    Fill(x + 12, y - 46, 6, 12, 0x77706C);
    for (int row = 0; row < 18; ++row) Fill(x - 28 + row, y - 24 - row, 56 - 2 * row, 1, row % 4 ? 0xB0503A : 0x8E3C2C);
  }

  void Ground(int x, int y, int colour, int speckle, int drift) {
    Fill(x, y, 16, 16, colour);
    for (int dot = 0; dot < 4; ++dot)
      Fill(x + (x * 7 / 16 + y * 3 / 16 + dot * 5 + drift) % 14, y + (x * 5 / 16 + y / 16 + dot * 4) % 15, 2, 1,
           speckle);
  }
};
