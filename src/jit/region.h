// A stretch of address space that holds the machine code of any number of engines, a whole kMappingUnit or more each.
// It has one unwind record and one copy of the stubs. Its members are called under the lock of code_space.h, except
// those that touch only what the caller has taken.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <optional>

#include "jit/code_map.h"
#include "jit/pages.h"
#include "jit/unwind_record.h"
#include "support/vector.h"

namespace scriptengine::detail::jit {

class Region {
 public:
  // Null if the system refuses.
  SCRIPTENGINE_COLD static std::unique_ptr<Region> Make(std::size_t units, RegionKind kind, FrameHandler leave) {
    auto region = std::make_unique<Region>(units, kind);
    // The system gives these pages only as they are written, which a vector would do at once.
    region->prologues_ = static_cast<std::uint8_t*>(std::calloc(region->Bytes() / kLine, 1));
    if (region->prologues_) region->pages_ = static_cast<std::uint8_t*>(MapPagesNearHost(region->Bytes()));
    return region->pages_ && region->WriteHead(leave) ? std::move(region) : nullptr;
  }

  Region(std::size_t units, RegionKind kind) : owners_(units), freeUnits_(units), kind_(kind) {}
  Region(const Region&) = delete;
  Region& operator=(const Region&) = delete;
  SCRIPTENGINE_COLD ~Region() {
    record_.reset();
    if (pages_) UnmapPages(pages_, Bytes());
    std::free(prologues_);
  }

  const Stubs& GetStubs() const { return stubs_; }
  RegionKind Kind() const { return kind_; }
  std::size_t Units() const { return owners_.size(); }
  bool IsEmpty() const { return freeUnits_ == Units(); }

  // The address of that many units in a row, or 0.
  SCRIPTENGINE_COLD std::uintptr_t Take(std::size_t units, CodeMap& owner) {
    if (units > freeUnits_) return 0;
    const auto count = static_cast<std::ptrdiff_t>(units);
    const auto first = std::search_n(owners_.begin(), owners_.end(), count, nullptr);
    if (first == owners_.end()) return 0;
    std::fill_n(first, count, &owner);
    freeUnits_ -= units;
    return FirstUnit() + static_cast<std::size_t>(first - owners_.begin()) * kMappingUnit;
  }

  void GiveBack(std::uintptr_t address, std::size_t units) {
    std::fill_n(&owners_[(address - FirstUnit()) / kMappingUnit], units, nullptr);
    freeUnits_ += units;
  }

  // Null unless some engine has taken that address.
  CodeMap* OwnerOf(std::uintptr_t address) const {
    const std::size_t unit = (address - FirstUnit()) / kMappingUnit;
    return unit < Units() ? owners_[unit] : nullptr;
  }

  // Notes where a routine is in FrameState::Pushed. For one without a frame, that is past its end.
  void NotePrologue(std::uintptr_t address, std::size_t bytes, std::size_t pushedAt) {
    std::uint8_t* entry = prologues_ + (address - reinterpret_cast<std::uintptr_t>(pages_)) / kLine;
    for (std::size_t line = 0; line < bytes; line += kLine) {
      *entry++ = static_cast<std::uint8_t>(pushedAt < line ? 0 : std::min(pushedAt - line, kLine) + 1);
    }
  }

  Region* next = nullptr;

 private:
  std::size_t Bytes() const { return (Units() + 1) * kMappingUnit; }
  std::uintptr_t FirstUnit() const { return reinterpret_cast<std::uintptr_t>(pages_) + kMappingUnit; }

  SCRIPTENGINE_COLD bool WriteHead(FrameHandler leave) {
    const auto address = reinterpret_cast<std::uintptr_t>(pages_ + RegionLayout::kRecordBytes);
    Memory memory({}, SIZE_MAX);
    RunState state;
    Assembler assembler;
    Machine machine(assembler, memory, {&state, address, false, true});
    StubWriter writer(machine, state);
    stubs_ = writer.Write(address, leave);
    if (assembler.Failed() || !machine.Link(address)) return false;
    record_.emplace(RegionLayout{pages_, Bytes(), kind_, writer.Steps(), prologues_, leave});
    return WriteCode(address, assembler.Bytes(), assembler.Offset());
  }

  UncountedVector<CodeMap*> owners_;  // Of each unit after the first.
  std::size_t freeUnits_;
  RegionKind kind_;
  std::uint8_t* pages_ = nullptr;
  std::uint8_t* prologues_ = nullptr;
  Stubs stubs_;
  std::optional<UnwindRecord> record_;
};

}  // namespace scriptengine::detail::jit
