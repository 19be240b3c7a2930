// What the checker has found out about the body of a task: where it waits, and which values it keeps meanwhile. It
// follows from the source alone, so a frame means the same to both back ends and in every build.
//
// Those values lie in a frame, which is an ordinary record. Its number says at which wait the function stands, and its
// fields are the calling frame, the result, the arguments and then the other slots.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <utility>

#include "daedalus/runtime/objects.h"
#include "daedalus/symbols/symbol.h"
#include "ir/program.h"
#include "support/vector.h"

namespace scriptengine::detail::daedalus {

constexpr std::uint32_t kNoSlot = ~std::uint32_t{0};

// An argument, a local, or a value that the source gives no name. Such a value gets one in brackets.
struct FrameSlot {
  std::string_view name;
  DataType type;
  std::int32_t offset;
  std::uint32_t outer;       // The slot before it among those that are in scope.
  bool isMapCursor = false;  // It is the stamp of the entry that a loop has reached in the map of the slot before it.
};

enum class WaitKind : std::uint8_t {
  Start,     // It has not begun.
  Time,      // Wait(seconds) or Yield().
  Task,      // Wait(task).
  Call,      // For the result of another function, whose frame is above.
  Pause,     // For the host.
  Sequence,  // For the result of a sequence script.
};

struct WaitPoint {
  WaitKind kind;
  Position position = kNowhere;
  std::uint32_t innermost = kNoSlot;  // The last slot that is in scope.
  std::uint32_t step = 0;             // The next one after the wait.
  DataType result = TypeId::Void;
};

// The body, with everything left out but its control flow and its uses of slots.
struct PlanStep {
  enum class Kind : std::uint8_t { Read, Write, Fork, Jump, Return };

  Kind kind;
  std::uint32_t operand;  // A slot, or the step that it may or must go to.
};

struct FrameShape;

struct TaskPlan {
  explicit TaskPlan(Memory& memory)
      : slots(memory), waits(memory), steps(memory), formerNames(memory), madeNames(memory) {}

  const WaitPoint& WaitAt(std::int32_t number) const { return waits[static_cast<std::size_t>(number - firstWait)]; }

  // From the innermost outwards.
  template <class Visit>
  void ForEachSlotAt(const WaitPoint& wait, const Visit& visit) const {
    for (std::uint32_t slot = wait.innermost; slot != kNoSlot; slot = slots[slot].outer) visit(slot);
  }

  // Whether the function, going on from that wait, may read the slot before it has written it.
  bool Needs(std::uint32_t slot, const WaitPoint& wait) const {
    Vector<std::uint8_t> isSeen(steps.size(), 0, steps.get_allocator());
    Vector<std::uint32_t> open(1, wait.step, steps.get_allocator());
    while (!open.empty()) {
      const std::uint32_t at = open.back();
      open.pop_back();
      if (at >= steps.size() || std::exchange(isSeen[at], 1)) continue;
      const auto [kind, operand] = steps[at];
      if (kind == PlanStep::Kind::Read && operand == slot) return true;
      if (kind == PlanStep::Kind::Fork || kind == PlanStep::Kind::Jump) open.push_back(operand);
      const bool ends = kind == PlanStep::Kind::Jump || kind == PlanStep::Kind::Return ||
                        (kind == PlanStep::Kind::Write && operand == slot);
      if (!ends) open.push_back(at + 1);
    }
    return false;
  }

  Symbol* function = nullptr;
  FrameShape* shape = nullptr;
  std::uint32_t argumentCount = 0;  // The first slots. They never change, so that the function can start again.
  std::int32_t firstWait = 0;       // A plan from a saved game has only one.
  // These two tell whether a patch has changed the function's types, or the calls at which it waits.
  std::uint64_t signature = 0;
  std::uint64_t waitedCalls = 0;
  Vector<FrameSlot> slots;
  Vector<WaitPoint> waits;
  Vector<PlanStep> steps;
  Vector<std::pair<std::uint32_t, std::string_view>> formerNames;  // Of slots.
  Vector<Vector<char>> madeNames;
};

// The layout of the frames of one function.
struct FrameShape final : RecordLayout {
  static constexpr std::int32_t kResultOffset = 8;

  FrameShape(Program& owner, const TaskPlan& of, Memory& memory)
      : RecordLayout(memory), unit(owner), plan(of), lacking(memory) {
    size = kResultOffset;
    AddReferences(0, 1);
  }

  void Trace(Heap& heap) override { heap.Mark(&unit); }

  // A slot that lacked its value and is needed now must have been written since.
  bool HasValue(std::uint32_t slot, const WaitPoint& wait) const {
    return std::find(lacking.begin(), lacking.end(), slot) == lacking.end() || plan.Needs(slot, wait);
  }

  Program& unit;
  const TaskPlan& plan;
  // A patch has added these slots while the frame was waiting. Such frames have a shape of their own.
  Vector<std::uint32_t> lacking;
};

constexpr std::int32_t kHasReturned = -1;  // As a frame's number.

inline const FrameShape& ShapeOfFrame(const Record& frame) { return *static_cast<const FrameShape*>(frame.layout); }
inline const WaitPoint& WaitOf(const Record& frame) { return ShapeOfFrame(frame).plan.WaitAt(frame.Number()); }
inline Record* CallerOf(const Record& frame) { return static_cast<Record*>(*reinterpret_cast<Object**>(frame.fields)); }
inline void SetCaller(Heap& heap, Record& frame, Record* caller) {
  *reinterpret_cast<Object**>(frame.fields) = caller;
  heap.collector.NoteStore(&frame, caller);
}

}  // namespace scriptengine::detail::daedalus
