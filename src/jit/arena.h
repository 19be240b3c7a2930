// One engine's memory for machine code. Small blocks are cut from shared mappings and reused by size class; a large
// one has a mapping of its own. Every block in use is charged to the engine, and giving one back allocates nothing.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>

#include "jit/code_space.h"
#include "jit/pages.h"

namespace scriptengine::detail::jit {

class Arena {
 public:
  using BlockId = std::uint32_t;
  static constexpr BlockId kNoBlock = ~BlockId{0};

  Arena(Memory& memory, CodeMap& map, RegionKind kind) : memory_(memory), map_(map), kind_(kind), blocks_(memory) {
    std::fill(std::begin(free_), std::end(free_), kNoBlock);
  }

  // Aligned to a cache line. kNoBlock if the engine's limit or the system says no. It may collect first.
  BlockId Allocate(std::size_t bytes, bool isWrittenAlone = true) {
    const std::uint32_t sizeClass = RoundUp(bytes);
    if (!memory_.Fits(bytes)) memory_.MakeRoom();
    if (free_[sizeClass] == kNoBlock) {
      blocks_.push_back({nullptr, nullptr, 0, 0, sizeClass, kNoBlock});
      free_[sizeClass] = Count(blocks_) - 1;
    }
    Block& block = blocks_[free_[sizeClass]];
    block.bytes = bytes;
    if (!memory_.Fits(bytes) || (block.address == 0 && !Place(block))) return kNoBlock;
    memory_.Charge(bytes);
    if (isWrittenAlone && bytes <= kLargestApart) apart_.Include(block.address + bytes - 1);
    return std::exchange(free_[sizeClass], block.nextFree);
  }

  Region& RegionOf(BlockId id) const { return *blocks_[id].region; }
  std::uintptr_t AddressOf(BlockId id) const { return blocks_[id].address; }
  std::size_t BytesOf(BlockId id) const { return blocks_[id].bytes; }

  SCRIPTENGINE_NOINLINE void Release(BlockId id) {
    Block& block = blocks_[id];
    memory_.Refund(block.bytes);
    block.nextFree = std::exchange(free_[block.sizeClass], id);
    if (block.sizeClass != kLarge) return;
    block.mapping = nullptr;
    block.address = 0;
  }

 private:
  static constexpr std::size_t kLargestApart = 1024;
  static constexpr std::size_t kLargestShared = std::size_t{128} << 10;
  static constexpr std::size_t kFirstMapping = kMappingUnit;
  static constexpr std::size_t kLargestMapping = std::size_t{8} << 20;
  static constexpr std::uint32_t kLarge = 40;  // The classes before it end at kLargestShared.

  struct Block {
    std::unique_ptr<Mapping> mapping;  // The first block of a mapping owns it.
    Region* region;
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
      block.mapping = Mapping::Make(shared ? std::max(nextMapping_, block.bytes) : block.bytes, kind_, map_);
      if (!block.mapping) return false;
      block.region = &block.mapping->GetRegion();
      block.address = block.mapping->Start();
      if (!shared) return true;
      region_ = block.region;
      next_ = block.address;
      end_ = block.mapping->End();
      nextMapping_ = std::min(2 * nextMapping_, kLargestMapping);
    }
    block.region = region_;
    block.address = std::exchange(next_, next_ + block.bytes);
    return true;
  }

  Memory& memory_;
  CodeMap& map_;
  RegionKind kind_;
  Vector<Block> blocks_;
  PagesApart apart_;
  BlockId free_[kLarge + 1];
  Region* region_ = nullptr;  // Of the mapping that is being cut up.
  std::uintptr_t next_ = 0;
  std::uintptr_t end_ = 0;
  std::size_t nextMapping_ = kFirstMapping;
};

}  // namespace scriptengine::detail::jit
