// One engine's memory for machine code. Small blocks are cut from shared mappings and reused by size class; a large
// one has a mapping of its own. Every block in use is charged to the engine, and giving one back allocates nothing.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>

#include "jit/pages.h"
#include "jit/unwind_record.h"

namespace scriptengine::detail::jit {

// Pages that exceptions can unwind through.
class Mapping {
 public:
  // Null if the system refuses.
  static std::unique_ptr<Mapping> Make(std::size_t codeBytes, RegSet saved, const CodeMap& map) {
    const std::size_t bytes = AlignUp(codeBytes + UnwindRecord::kBytes, kMappingUnit);
    auto mapping = std::make_unique<Mapping>();
    mapping->pages_ = MapPagesNearHost(bytes);
    if (!mapping->pages_) return nullptr;
    mapping->bytes_ = bytes;
    mapping->record_.emplace(mapping->pages_, bytes, saved, map);
    return mapping;
  }

  ~Mapping() {
    record_.reset();
    if (pages_) UnmapPages(pages_, bytes_);
  }

  std::uintptr_t Start() const { return reinterpret_cast<std::uintptr_t>(pages_) + UnwindRecord::kBytes; }
  std::uintptr_t End() const { return reinterpret_cast<std::uintptr_t>(pages_) + bytes_; }

 private:
  void* pages_ = nullptr;
  std::size_t bytes_ = 0;
  std::optional<UnwindRecord> record_;
};

class Arena {
 public:
  using BlockId = std::uint32_t;
  static constexpr BlockId kNoBlock = ~BlockId{0};

  Arena(Memory& memory, const CodeMap& map) : memory_(memory), map_(map), blocks_(memory) {
    std::fill(std::begin(free_), std::end(free_), kNoBlock);
  }

  // Aligned to a cache line. kNoBlock if the engine's limit or the system says no.
  BlockId Allocate(std::size_t bytes) {
    const std::uint32_t sizeClass = RoundUp(bytes);
    if (!memory_.Charge(bytes)) return kNoBlock;
    if (free_[sizeClass] == kNoBlock) {
      blocks_.push_back({nullptr, 0, 0, sizeClass, kNoBlock});
      free_[sizeClass] = Count(blocks_) - 1;
    }
    Block& block = blocks_[free_[sizeClass]];
    block.bytes = bytes;
    if (block.address == 0 && !Place(block)) return memory_.Refund(bytes), kNoBlock;
    if (bytes <= kLargestApart) apart_.Include(block.address + bytes - 1);
    return std::exchange(free_[sizeClass], block.nextFree);
  }

  std::uintptr_t AddressOf(BlockId id) const { return blocks_[id].address; }

  void Release(BlockId id) {
    Block& block = blocks_[id];
    memory_.Refund(block.bytes);
    block.nextFree = std::exchange(free_[block.sizeClass], id);
    if (block.sizeClass != kLarge) return;
    block.mapping = nullptr;
    block.address = 0;
  }

 private:
  static constexpr std::size_t kLine = 64;
  static constexpr std::size_t kLargestApart = 1024;
  static constexpr std::size_t kLargestShared = std::size_t{128} << 10;
  static constexpr std::size_t kFirstMapping = std::size_t{256} << 10;
  static constexpr std::size_t kLargestMapping = std::size_t{8} << 20;
  static constexpr std::uint32_t kLarge = 40;  // The classes before it end at kLargestShared.

  struct Block {
    std::unique_ptr<Mapping> mapping;  // The first block of a mapping owns it.
    std::uintptr_t address;
    std::size_t bytes;
    std::uint32_t sizeClass;
    BlockId nextFree;
  };

  // Rounds up to a size class, of which there are four to each doubling, and gives its number.
  static std::uint32_t RoundUp(std::size_t& bytes) {
    if (bytes > kLargestShared) return kLarge;
    std::uint32_t doublings = 0;
    while (bytes > 8 * kLine << doublings) ++doublings;
    bytes = AlignUp(bytes, kLine << doublings);
    return 4 * doublings + static_cast<std::uint32_t>(bytes / (kLine << doublings)) - 1;
  }

  bool Place(Block& block) {
    const bool shared = block.sizeClass != kLarge;
    if (!shared || end_ - next_ < block.bytes) {
      block.mapping = Mapping::Make(shared ? nextMapping_ - UnwindRecord::kBytes : block.bytes, 0, map_);
      if (!block.mapping) return false;
      block.address = block.mapping->Start();
      if (!shared) return true;
      next_ = block.address;
      end_ = block.mapping->End();
      nextMapping_ = std::min(2 * nextMapping_, kLargestMapping);
    }
    block.address = std::exchange(next_, next_ + block.bytes);
    return true;
  }

  Memory& memory_;
  const CodeMap& map_;
  Vector<Block> blocks_;
  PagesApart apart_;
  BlockId free_[kLarge + 1];
  std::uintptr_t next_ = 0;
  std::uintptr_t end_ = 0;
  std::size_t nextMapping_ = kFirstMapping;
};

}  // namespace scriptengine::detail::jit
