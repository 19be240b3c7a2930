// The machine code of routines that lie one after another, and wait to be written together. Changing the rights of a
// page takes as long as translating a short routine. None of them is known to its callers until it has been written.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "jit/code_map.h"
#include "jit/region.h"

namespace scriptengine::detail::jit {

class Batch {
 public:
  static constexpr std::size_t kMostRoutines = 64;

  explicit Batch(Memory& memory) : image(memory), translations(memory) {}

  bool IsFull() const { return translations.size() == kMostRoutines || image.size() > kMostBytes; }

  bool IsContinuedAt(const Region& region, std::uintptr_t address) const {
    return &region == region_ && address == start + image.size();
  }

  SCRIPTENGINE_COLD bool IsCalledBy(const Body& body) const {
    for (const Instruction& call : body.code) {
      if (call.op != Op::Call || !call.routine || call.routine->translation) continue;
      for (const Translation* waiting : translations) {
        if (waiting->routine == call.routine) return true;
      }
    }
    return false;
  }

  // The batch is empty, or is continued at that address. The code is the start of a block of `blockBytes`.
  SCRIPTENGINE_COLD void Append(const Region& region, std::uintptr_t address, const void* code, std::size_t bytes,
                                std::size_t blockBytes) {
    if (image.empty()) start = address;
    region_ = &region;
    image.resize(image.size() + blockBytes);
    std::memcpy(image.data() + (address - start), code, bytes);
  }

  // Takes back the last code, if it starts at that address.
  void Drop(std::uintptr_t address) {
    if (address - start < image.size()) image.erase(image.begin() + (address - start), image.end());
  }

  std::uintptr_t start = 0;
  Vector<std::uint8_t> image;
  Vector<Translation*> translations;

 private:
  static constexpr std::size_t kMostBytes = 32 << 10;

  const Region* region_ = nullptr;
};

}  // namespace scriptengine::detail::jit
