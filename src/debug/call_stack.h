// The calls in progress, as monitored code reports them. A function of Daedalus copies each local that lives in a
// register into its frame here whenever it writes that, so any frame can be read at any time, on either back end.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <string_view>
#include <utility>
#include <vector>

#include "daedalus/runtime/tasks/task.h"
#include "debug/probes.h"
#include "sequence/activation.h"
#include "support/vector.h"

namespace scriptengine::detail::debug {

// A parameter or a local of Daedalus.
struct Local {
  enum class Home : std::uint8_t { FrameSlot, TaskFrame, Cell, Constant };

  bool IsInScopeAt(Position position) const { return from <= position && position < to; }

  std::string_view name;
  daedalus::DataType type;
  Position from;
  Position to;
  Home home = Home::Constant;
  Slot place = 0;  // The number of the slot, the offset in the task's frame, the address of the cell, or the value.
  bool isReadOnly = false;
  bool mayBeSetToNull = true;  // Code checks a reference only once if nothing assigns to it.
};

// A function of Daedalus, or the part of a sequence script that follows a label.
struct FunctionInfo {
  Program* program = nullptr;
  std::string_view name;
  Position position = kNowhere;
  std::size_t profileNumber = 0;
  const daedalus::Symbol* symbol = nullptr;  // Null in a sequence script.
  UncountedVector<Local> locals;
  std::size_t slotCount = 1;
  UncountedVector<std::size_t> references;  // The slots that hold one.
  UncountedVector<Slot> leafSlots;          // See CallStack::runningLeaf.
};

struct ProgramInfo {
  // In a sequence script, the label that a place comes after.
  const FunctionInfo& LabelAt(Position position) const {
    const auto isBefore = [](Position wanted, const auto& label) { return wanted < label->position; };
    return **(std::upper_bound(functions.begin(), functions.end(), position, isBefore) - 1);
  }

  bool isSequence = false;
  OrderedMap<Position, ProbedFile*> files;  // By where each starts.
  UncountedVector<std::unique_ptr<FunctionInfo>> functions;
};

struct LiveFrame {
  static constexpr std::size_t kPositionSlot = 0;

  Position GetPosition() const { return static_cast<Position>(LoadScalar(Scalar::U32, &slots[kPositionSlot])); }
  void SetPosition(Position position) { StoreScalar(Scalar::U32, &slots[kPositionSlot], position); }
  Object* ReferenceIn(std::size_t slot) const { return FromSlot<Object*>(LoadScalar(kPointerScalar, &slots[slot])); }

  const FunctionInfo* function = nullptr;
  UncountedVector<Slot> slots;
};

// One Executor::Run. The calls that a task or a sequence is inside when that starts have no LiveFrame.
struct LiveRun {
  const RunLink* link;
  CoroutineBase* thread;     // The outermost coroutine that it is part of. Null for the main thread.
  CoroutineBase* coroutine;  // The one whose own code it runs, or null.
  std::size_t firstFrame;
  std::int64_t depth;  // Of that frame. A step compares depths within one thread.
  Record* taskFrame = nullptr;
  // The rest is for a sequence script, whose points to return to lie in this part of its thread.
  sequence::Activation* activation = nullptr;
  std::int32_t labelDepth = 0;
  const Thread* values = nullptr;
  std::ptrdiff_t firstValue = 0;
  std::ptrdiff_t endOfValues = 0;
};

// A call of any kind, as the debugger shows it.
struct Call {
  Program* program = nullptr;  // Null if nothing is known of it but `text`.
  Position position = kNowhere;
  const daedalus::Symbol* symbol = nullptr;
  LiveFrame* live = nullptr;
  Record* taskFrame = nullptr;
  sequence::CallFrame* parameters = nullptr;
  BacktraceFrame text = {};
};

inline Call WaitingCall(Record& frame) {
  return {&daedalus::UnitOfFrame(frame), daedalus::WaitOf(frame).position, &daedalus::Task::FunctionOf(frame), nullptr,
          &frame};
}

// The ids of sequence coroutines are negative.
inline daedalus::Task* AsTask(CoroutineBase& coroutine) {
  return coroutine.id > 0 ? static_cast<daedalus::Task*>(&coroutine) : nullptr;
}

// The calls of an inner coroutine are deeper than any of the one that waits for it.
inline std::int64_t DepthOfFirstCall(const CoroutineBase& coroutine) {
  return coroutine.outer ? DepthOfFirstCall(*coroutine.outer) + (std::int64_t{1} << 32) : 0;
}

class CallStack {
 public:
  LiveFrame& Push(const FunctionInfo& function) {
    if (SCRIPTENGINE_UNLIKELY(count_ == frames_.size() || frames_[count_]->slots.size() < function.slotCount))
      MakeRoom(function);
    LiveFrame& frame = *frames_[count_++];
    for (const std::size_t slot : function.references) frame.slots[slot] = 0;
    frame.function = &function;
    frame.SetPosition(function.position);
    return frame;
  }
  void Pop() { --count_; }
  void PopDownTo(std::size_t count) { count_ = count; }

  // Gives the leaf that is running a frame like any other. It gives that leaf, or null.
  FunctionInfo* PushLeaf() {
    if (!runningLeaf) return nullptr;
    FunctionInfo& leaf = *std::exchange(runningLeaf, nullptr);
    std::copy(leaf.leafSlots.begin(), leaf.leafSlots.end(), Push(leaf).slots.begin());
    return &leaf;
  }

  std::size_t Size() const { return count_; }
  LiveFrame& Top() const { return *frames_[count_ - 1]; }

  void Trace(Heap& heap) const {
    for (std::size_t index = 0; index < count_; ++index) {
      const LiveFrame& frame = *frames_[index];
      heap.Mark(frame.function->program);
      for (const std::size_t slot : frame.function->references) heap.Mark(frame.ReferenceIn(slot));
    }
  }

  // The calls that were in progress when the run started, innermost first. It gives no more than `most`.
  static UncountedVector<Call> CallersOf(const LiveRun& run, std::size_t most) {
    UncountedVector<Call> calls;
    for (Record* frame = run.taskFrame; frame && calls.size() < most;) {
      frame = daedalus::CallerOf(*frame);
      if (frame) calls.push_back(WaitingCall(*frame));
    }
    for (std::ptrdiff_t index = run.endOfValues; index > run.firstValue && calls.size() < most; --index) {
      const Value& value = run.values->base[index - 1];
      if (!sequence::Point::IsIn(value)) continue;
      const sequence::Point point = sequence::Point::In(value);
      calls.push_back({point.script, point.script->entryPositions[point.entry]});
    }
    return calls;
  }

  Call Innermost() const {
    const LiveRun& run = runs.back();
    Call call = CallFor(run, Top());
    for (sequence::CallPart* part = run.activation ? run.activation->parts : nullptr;
         part && part->depth == run.activation->depth; part = part->older) {
      if (!part->isDeferred) call.parameters = static_cast<sequence::CallFrame*>(part);
    }
    return call;
  }

  // Of the innermost call of a thread, which may be waiting.
  std::int64_t DepthOf(CoroutineBase* thread) const {
    std::size_t end = count_;
    for (auto run = runs.rbegin(); run != runs.rend(); end = run++->firstFrame) {
      if (run->thread == thread && end > run->firstFrame)
        return run->depth + static_cast<std::int64_t>(end - 1 - run->firstFrame);
    }
    while (thread && thread->inner) thread = thread->inner;
    const daedalus::Task* task = thread ? AsTask(*thread) : nullptr;
    return task ? DepthOfFirstCall(*task) + task->depth : INT64_MAX;
  }

  // Innermost first.
  UncountedVector<Call> CallsOf(CoroutineBase* thread) const {
    UncountedVector<Call> calls;
    std::size_t end = count_;
    for (auto run = runs.rbegin(); run != runs.rend(); end = run++->firstFrame) {
      if (run->thread == thread) AddCallsOf(*run, end, calls);
    }
    if (!calls.empty() || !thread || thread->HasEnded()) return calls;
    while (thread->inner) thread = thread->inner;
    AddWaitingCalls(thread, calls);
    return calls;
  }

  UncountedVector<LiveRun> runs;
  // A leaf is a function during which nothing else runs, not even the collector. So it keeps its locals in one fixed
  // place, and only notes here that it is running.
  FunctionInfo* runningLeaf = nullptr;

 private:
  SCRIPTENGINE_COLD void MakeRoom(const FunctionInfo& function) {
    if (count_ == frames_.size()) frames_.push_back(std::make_unique<LiveFrame>());
    frames_[count_]->slots.resize(function.slotCount);
  }

  static Call CallFor(const LiveRun& run, LiveFrame& frame) {
    const FunctionInfo& function = *frame.function;
    const bool isTask = function.symbol && function.symbol->isTask;
    return {function.program, frame.GetPosition(), function.symbol, &frame, isTask ? run.taskFrame : nullptr};
  }

  static void AddWaitingCalls(CoroutineBase* coroutine, UncountedVector<Call>& calls) {
    for (; coroutine; coroutine = coroutine->outer) {
      if (const daedalus::Task* task = AsTask(*coroutine)) {
        for (Record* frame = task->frame; frame; frame = daedalus::CallerOf(*frame))
          calls.push_back(WaitingCall(*frame));
        continue;
      }
      std::vector<BacktraceFrame> frames;
      coroutine->ListWaitingCalls(frames);
      for (BacktraceFrame& frame : frames) calls.emplace_back().text = std::move(frame);
    }
  }

  void AddCallsOf(const LiveRun& run, std::size_t end, UncountedVector<Call>& calls) const {
    const std::size_t first = calls.size();
    for (std::size_t index = end; index > run.firstFrame; --index) calls.push_back(CallFor(run, *frames_[index - 1]));
    for (const Call& caller : CallersOf(run, SIZE_MAX)) calls.push_back(caller);
    for (sequence::CallPart* part = run.activation ? run.activation->parts : nullptr; part; part = part->older) {
      const std::size_t fromInnermost = calls.size() - first - 1 - static_cast<std::size_t>(part->depth);
      if (!part->isDeferred && fromInnermost < calls.size() - first)
        calls[first + fromInnermost].parameters = static_cast<sequence::CallFrame*>(part);
    }
    if (run.coroutine) AddWaitingCalls(run.coroutine->outer, calls);
  }

  UncountedVector<std::unique_ptr<LiveFrame>> frames_;  // Code holds the address of a frame's slots.
  std::size_t count_ = 0;
};

}  // namespace scriptengine::detail::debug
