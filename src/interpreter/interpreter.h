// The portable back end. Each entry from the host that is still in progress has a thread of its own for its frames,
// so a host function that runs more scripts never moves the frames of its caller.
#pragma once

#include <algorithm>
#include <cstdint>
#include <new>

#include "interpreter/translator.h"
#include "ir/outermost_call.h"

namespace scriptengine::detail::interpreter {

class Interpreter final : public Executor {
 public:
  explicit Interpreter(Runtime& runtime)
      : runtime_(runtime), memory_(runtime.heap.GetMemory()), levels_(1, memory_), idle_(levels_.data()) {}

  Backend Kind() const override { return Backend::Interpreter; }

  bool Translate(Routine& routine) override {
    if (routine.translation) return true;
    bool written = false;
    const bool hadMemory = WithinSystemMemory([&] { written = WriteBytecode(routine); });
    if (written) return true;
    Release(routine);
    if (!hadMemory) runtime_.OutOfMemory();
    return false;
  }

  Slot Run(Routine& routine, const Slot* arguments) override { return RunOnThread(routine, arguments); }

  HostCall EntryFor(const Routine& routine) const override { return routine.isLeaf ? &RunLeaf : &RunFromHost; }

  SCRIPTENGINE_COLD void WalkFrames(FrameVisitor& visitor) override {
    for (const Level* level = idle_; level != levels_.data();) {
      const Cursor* cursor = (--level)->cursor;
      if (!cursor) continue;
      ForEachFrame(*cursor, [&](const Routine& routine, Position site) { visitor.Visit(*cursor->run, routine, site); });
    }
  }

  void Release(Routine& routine) override {
    auto* translation = static_cast<Translation*>(std::exchange(routine.translation, nullptr));
    routine.code = nullptr;
    if (!translation) return;
    translation->~Translation();
    memory_.Release(translation, sizeof(Translation));
  }

 private:
  static constexpr std::uint32_t kLeafFrameBytes = 32 * kSlotBytes;

  // What one entry from the host uses.
  struct Level {
    Thread* thread;
    const Cursor* cursor;  // Only while the level is in use. Null while its run is being made ready.
  };

  // Keeps the threads alive. A collection takes back what a deep recursion has left in those that no run is using.
  class ThreadKeeper final : public Native {
   public:
    explicit ThreadKeeper(Interpreter& owner) : owner_(owner) {}

    void Trace(Heap& heap) override {
      for (const Level* level = owner_.levels_.data(); level->thread; ++level) {
        if (level >= owner_.idle_) heap.Vacate(*level->thread);
        heap.Mark(level->thread);
      }
    }

   private:
    Interpreter& owner_;
  };

  static CallOutcome RunFromHost(const Callee& callee, const Slot* arguments) {
    return CallOutermost(callee, arguments, [&](const RoutineFunction::Target& target, RunState&) {
      return static_cast<Interpreter*>(target.executor)->RunOnThread(*target.routine, arguments);
    });
  }

  // Nothing can see a leaf's one frame, so it needs no run and no thread.
  static CallOutcome RunLeaf(const Callee& callee, const Slot* arguments) {
    const RoutineFunction::Target& target = RoutineFunction::TargetOf(callee);
    alignas(Value) char frame[kLeafFrameBytes];
    Cursor cursor = static_cast<Interpreter*>(target.executor)->Enter(*target.routine, arguments, nullptr, frame);
    return {Execute(&cursor), nullptr};
  }

  // False leaves a failure pending, and a translation for the caller to release.
  bool WriteBytecode(Routine& routine) {
    Body body(memory_);
    if (!BuildBody(routine, body)) return false;
    void* block = runtime_.heap.AllocateBytes(sizeof(Translation));
    if (!block) {
      runtime_.OutOfMemory();
      return false;
    }
    auto* translation = new (block) Translation(memory_);
    routine.translation = translation;
    const MemoryWatch memoryWatch(memory_);
    Translator(body, *translation).Translate(routine, memoryWatch);
    if (memoryWatch.IsExhausted()) {
      runtime_.OutOfMemory();
      return false;
    }
    routine.code = translation->code.data() + kHeaderWords;
    routine.isLeaf = translation->sites.empty() && FrameBytesOf(routine) <= kLeafFrameBytes;
    return true;
  }

  SCRIPTENGINE_ALWAYS_INLINE Slot RunOnThread(Routine& routine, const Slot* arguments) {
    if (SCRIPTENGINE_UNLIKELY(!IsReady(routine))) return MakeReadyAndRun(routine, arguments);
    Thread* const thread = idle_->thread;
    Cursor cursor = Enter(routine, arguments, thread, reinterpret_cast<char*>(thread->base));
    idle_++->cursor = &cursor;
    Slot result = 0;
    runtime_.Guarding([&] { result = Execute(&cursor); });
    --idle_;
    if (SCRIPTENGINE_UNLIKELY(runtime_.state.failed)) {
      ForEachFrame(cursor, AddFrame);
      return 0;
    }
    return result;
  }

  bool IsReady(const Routine& routine) const {
    const Thread* thread = idle_->thread;
    return thread && routine.code &&
           FrameBytesOf(routine) <= static_cast<std::size_t>(thread->top - thread->base) * kSlotBytes;
  }

  SCRIPTENGINE_NOINLINE Slot MakeReadyAndRun(Routine& routine, const Slot* arguments) {
    if (!idle_->thread && !AddThread()) {
      runtime_.OutOfMemory();
      return 0;
    }
    Thread* const thread = idle_->thread;
    idle_++->cursor = nullptr;
    Cursor cursor = {runtime_, thread, nullptr, reinterpret_cast<char*>(thread->base), nullptr};
    const bool prepared = Prepare(cursor, routine, 0);
    --idle_;
    return prepared ? Run(routine, arguments) : 0;
  }

  SCRIPTENGINE_COLD bool AddThread() {
    bool added = false;
    WithinSystemMemory([&] {
      if (levels_.size() == 1) {
        auto* keeper = runtime_.heap.New<ThreadKeeper>(*this);
        if (!keeper) return;
        runtime_.anchors.push_back(keeper);
      }
      Thread* thread = runtime_.heap.NewThread();
      if (!thread) return;
      thread->holdsValues = false;
      idle_ = levels_.insert(levels_.end() - 1, {thread, nullptr});
      added = true;
    });
    return added;
  }

  SCRIPTENGINE_ALWAYS_INLINE Cursor Enter(const Routine& routine, const Slot* arguments, Thread* thread, char* frame) {
    SlotAt(frame, kReturnSlot) = ToSlot(CodeOf(routine) + kExitWord);
    const Slot* const end = arguments + routine.parameterCount;
    for (char* slot = frame; arguments != end; slot += kSlotBytes) SlotAt(slot, kFirstParameter) = *arguments++;
    return {runtime_, thread, CodeOf(routine), frame, runtime_.state.scope};
  }

  // The innermost comes first. The cursor is at an instruction that has called the host or has failed.
  template <class Visit>
  SCRIPTENGINE_COLD static void ForEachFrame(const Cursor& cursor, const Visit& visit) {
    const Word* at = cursor.next;
    char* frame = cursor.frame;
    for (;;) {
      const Word* back = FromSlot<const Word*>(SlotAt(frame, kReturnSlot));
      frame -= back[-1].half[1];
      const Routine& routine =
          *FromSlot<const Routine*>(back[-2].bits & 1 ? IndirectRoutine(back[-2], frame) : back[-2].bits);
      const auto& translation = *static_cast<const Translation*>(routine.translation);
      const auto after = std::upper_bound(
          translation.sites.begin(), translation.sites.end(), static_cast<std::uint32_t>(at - translation.code.data()),
          [](std::uint32_t word, const Translation::Site& site) { return word < site.word; });
      visit(routine, (after - 1)->position);
      if (back[-1].half[1] == 0) return;
      at = back - 1;
    }
  }

  Runtime& runtime_;
  Memory& memory_;
  Vector<Level> levels_;  // The last has no thread.
  Level* idle_;           // The first that no run is using.
};

}  // namespace scriptengine::detail::interpreter
