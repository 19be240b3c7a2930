// Saves RGBA pixels, top row first, as a PNG file.
#pragma once

#include <zlib.h>

#include <fstream>
#include <string>

inline std::string BigEndian(uLong number) {
  return {static_cast<char>(number >> 24), static_cast<char>(number >> 16), static_cast<char>(number >> 8),
          static_cast<char>(number)};
}

inline Bytef* BytesOf(std::string& text) { return reinterpret_cast<Bytef*>(text.data()); }

// The first four bytes are the chunk's type.
inline std::string PngChunk(std::string chunk) {
  return BigEndian(chunk.size() - 4) + chunk + BigEndian(crc32_z(0, BytesOf(chunk), chunk.size()));
}

inline bool SavePng(const char* path, const void* pixels, uLong width, uLong height) {
  std::string rows;
  for (uLong row = 0; row < height; ++row) {
    rows += '\0';  // No filter.
    rows.append(static_cast<const char*>(pixels) + row * width * 4, width * 4);
  }
  uLong size = compressBound(rows.size());
  std::string packed(size, '\0');
  if (compress(BytesOf(packed), &size, BytesOf(rows), rows.size()) != Z_OK) return false;
  const std::string eightBitRgba = {8, 6, 0, 0, 0};
  std::ofstream file(path, std::ios::binary);
  file << "\x89PNG\r\n\x1A\n"
       << PngChunk("IHDR" + BigEndian(width) + BigEndian(height) + eightBitRgba)
       << PngChunk("IDAT" + packed.substr(0, size)) << PngChunk("IEND");
  return file.flush().good();
}
