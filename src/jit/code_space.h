// The regions of the process, from which all engines take their pages. The system's unwinder keeps its records in a
// list that every exception searches, so there are few: each region is as large as all the others together, up to a
// limit. A region goes when its last engine does.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>

#include "jit/process_lock.h"
#include "jit/region.h"

namespace scriptengine::detail::jit {

// One engine's pages in a region.
class Mapping {
 public:
  // Null if the system refuses. The pages are writable.
  SCRIPTENGINE_COLD static std::unique_ptr<Mapping> Make(std::size_t bytes, RegionKind kind, CodeMap& owner) {
    auto mapping = std::make_unique<Mapping>();
    mapping->units_ = AlignUp(bytes, kMappingUnit) / kMappingUnit;
    return mapping->Take(kind, owner) ? std::move(mapping) : nullptr;
  }

  Mapping() = default;
  Mapping(const Mapping&) = delete;
  Mapping& operator=(const Mapping&) = delete;
  SCRIPTENGINE_COLD ~Mapping() {
    if (!region_) return;
    ResetPages(reinterpret_cast<void*>(start_), units_ * kMappingUnit);
    const ProcessLock lock;
    region_->GiveBack(start_, units_);
    if (!region_->IsEmpty()) return;
    Region** link = &Regions();
    while (*link != region_) link = &(*link)->next;
    *link = region_->next;
    delete region_;
  }

  Region& GetRegion() const { return *region_; }
  std::uintptr_t Start() const { return start_; }
  std::uintptr_t End() const { return start_ + units_ * kMappingUnit; }

  // For Runtime::divertReturn. A call leaves its return address just below its caller's stack pointer.
  SCRIPTENGINE_COLD static void DivertReturn(std::uintptr_t caller) {
    std::uintptr_t& returnAddress = reinterpret_cast<std::uintptr_t*>(caller)[-1];
    // A tracing tool may have put an address of its own there. The run then fails at its next check, or at its end.
    if (CodeMap* owner = OwnerOf(returnAddress - 1)) returnAddress = owner->Diverted(returnAddress);
  }

  // For tests.
  static std::size_t CountRegions() {
    const ProcessLock lock;
    std::size_t count = 0;
    for (const Region* region = Regions(); region; region = region->next) ++count;
    return count;
  }

 private:
  static constexpr std::size_t kFewestUnits = 15;
  static constexpr std::size_t kMostUnits = kWord == 8 ? 2047 : 255;

  static Region*& Regions() {
    static Region* first = nullptr;
    return first;
  }

  SCRIPTENGINE_COLD bool Take(RegionKind kind, CodeMap& owner) {
    const ProcessLock lock;
    std::size_t unitsSoFar = 0;
    Region** link = &Regions();
    for (; *link; link = &(*link)->next) {
      if ((*link)->Kind() != kind) continue;
      start_ = (*link)->Take(units_, owner);
      if (start_ != 0) {
        region_ = *link;
        return true;
      }
      unitsSoFar += (*link)->Units();
    }
    const std::size_t generous = std::max(units_, std::clamp(unitsSoFar, kFewestUnits, kMostUnits));
    std::unique_ptr<Region> made = Region::Make(generous, kind, LeaveFrame);
    if (!made && generous > units_) made = Region::Make(units_, kind, LeaveFrame);  // Address space may be short.
    if (!made) return false;
    region_ = *link = made.release();
    start_ = region_->Take(units_, owner);
    return true;
  }

  SCRIPTENGINE_COLD static bool LeaveFrame(std::uintptr_t returnAddress) {
    const CodeMap* owner = OwnerOf(returnAddress - 1);
    if (owner) owner->LeaveFrame(returnAddress);
    return owner != nullptr;
  }

  static CodeMap* OwnerOf(std::uintptr_t address) {
    const ProcessLock lock;
    for (const Region* region = Regions(); region; region = region->next) {
      if (CodeMap* owner = region->OwnerOf(address)) return owner;
    }
    return nullptr;
  }

  Region* region_ = nullptr;
  std::uintptr_t start_ = 0;
  std::size_t units_ = 0;
};

}  // namespace scriptengine::detail::jit
