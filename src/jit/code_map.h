// What is known of each translation, found by address. Running code records nothing about where it is: when a run
// fails, the return addresses on the stack say which instructions were in progress.
#pragma once

#include <algorithm>
#include <cstdint>

#include "ir/program.h"
#include "jit/emitter.h"
#include "support/optional.h"

namespace scriptengine::detail::jit {

// A call instruction.
struct Site {
  std::uint32_t returnOffset;
  Position position;
  Optional<Trap> trap;  // For a call of the failure stub whose failure is not yet pending.
};

struct Translation {
  static constexpr std::uint32_t kNoFrame = ~std::uint32_t{0};

  Translation(Routine& translated, Memory& memory)
      : routine(&translated), sites(memory), checks(memory), switchTable(memory) {}

  Routine* routine;
  Vector<Site> sites;       // In the order of their offsets.
  Vector<Position> checks;  // Of the calls that are followed by a check. Each has a call in the row at `checkCallsAt`.
  Vector<std::uintptr_t> switchTable;
  std::uintptr_t address = 0;
  std::uint32_t block = 0;
  std::uint32_t checkCallsAt = 0;
  std::uint32_t diversionAt = 0;  // Where an unchecked call returns to once it has failed. The last site lies there.
  std::uint32_t pushedAt = kNoFrame;  // The offset of its prologue's second instruction.
  bool isLeaf = false;
  Translation* asCFunction = nullptr;
};

class CodeMap {
 public:
  explicit CodeMap(Memory& memory) : translations_(memory) {}

  Translation& Add(Translation&& translation) {
    const std::uintptr_t key = KeyOf(translation.address);
    return translations_.Insert(key, std::move(translation));
  }
  void Remove(const Translation& translation) { translations_.Erase(translations_.Find(KeyOf(translation.address))); }

  struct Call {
    const Routine* routine;
    Position position;
    Optional<Trap> trap;
  };

  // Its routine is null unless the address lies in this engine's code.
  SCRIPTENGINE_COLD Call CallThatReturnsTo(std::uintptr_t returnAddress) const {
    const auto* found = translations_.FirstFrom(KeyOf(returnAddress - 1));
    if (!found) return {};
    const Translation& translation = found->value;
    const std::uintptr_t offset = returnAddress - translation.address;
    if (!translation.checks.empty() && offset > translation.checkCallsAt) {
      const std::size_t check = (offset - translation.checkCallsAt) / Machine::kCallBytes - 1;
      return check < translation.checks.size() ? Call{translation.routine, translation.checks[check], {}} : Call{};
    }
    const auto site = std::partition_point(translation.sites.begin(), translation.sites.end(),
                                           [&](const Site& earlier) { return earlier.returnOffset < offset; });
    return site != translation.sites.end() ? Call{translation.routine, site->position, site->trap} : Call{};
  }

  // The address at which the call that returns there is to come back instead, so that it ends the run. Unwinders and
  // backtraces take that address for the same call.
  SCRIPTENGINE_COLD std::uintptr_t Diverted(std::uintptr_t returnAddress) {
    Translation& translation = translations_.FirstFrom(KeyOf(returnAddress - 1))->value;
    translation.sites.back().position = CallThatReturnsTo(returnAddress).position;
    return translation.address + translation.diversionAt;
  }

  // Raises the trap of the call that returns there, if it has one, and adds its frame to the backtrace.
  // Stubs and unwinders call this, so it lets no exception out.
  SCRIPTENGINE_COLD void LeaveFrame(std::uintptr_t returnAddress) const {
    const Call call = CallThatReturnsTo(returnAddress);
    if (!call.routine) return;
    Runtime& runtime = call.routine->program->runtime;
    runtime.state.uncheckedCaller = 0;  // It may be this frame. Jit::Run puts back one that lies further out.
    const Slot* details = runtime.state.arguments;
    Catching(
        [&] {
          if (call.trap)
            runtime.Raise(*call.trap, FromSlot<std::int32_t>(details[0]), FromSlot<std::int32_t>(details[1]));
          AddFrame(*call.routine, call.position);
        },
        [&](Failure failure) { runtime.Fail(std::move(failure)); });
  }

 private:
  // The highest address comes first, so that a search finds the nearest translation that starts below an address.
  static std::uintptr_t KeyOf(std::uintptr_t address) { return ~address; }

  CountedMap<std::uintptr_t, Translation> translations_;
};

}  // namespace scriptengine::detail::jit
