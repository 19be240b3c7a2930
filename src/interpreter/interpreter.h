// The portable back end. Each entry from the host that is still in progress has a thread of its own for its frames,
// so a host function that runs more scripts never moves the frames of its caller.
#pragma once

#include <algorithm>
#include <cstdint>
#include <new>

#include "interpreter/translator.h"

namespace scriptengine::detail::interpreter {

class Interpreter final : public Executor {
 public:
  explicit Interpreter(Runtime& runtime) : runtime_(runtime), memory_(runtime.heap.GetMemory()), threads_(memory_) {}

  Backend Kind() const override { return Backend::Interpreter; }

  bool Translate(Routine& routine) override {
    if (routine.translation) return true;
    Body body(memory_);
    if (!BuildBody(routine, body)) return false;
    void* block = runtime_.heap.AllocateBytes(sizeof(Translation));
    if (!block) return runtime_.OutOfMemory(), false;
    auto* translation = new (block) Translation(memory_);
    const Overdraft overdraft(memory_);
    Translator(body, *translation).Translate();
    routine.translation = translation;
    routine.code = translation->code.data() + 1;
    if (!overdraft) return true;
    Release(routine);
    return runtime_.OutOfMemory(), false;
  }

  Slot Run(Routine& routine, const Slot* arguments) override {
    if (SCRIPTENGINE_UNLIKELY(level_ == threads_.size()) && !AddThread()) return 0;
    Thread& thread = *threads_[level_];
    Cursor cursor = {runtime_, thread, nullptr, reinterpret_cast<char*>(thread.base)};
    const bool ready =
        routine.code && CodeOf(routine)[-1].half[0] <= static_cast<std::size_t>(thread.top - thread.base) * kSlotBytes;
    if (SCRIPTENGINE_UNLIKELY(!ready) && !Prepare(cursor, routine, 0)) return 0;
    // The end of a call that no instruction made, in a caller whose frame is empty.
    Word exit[3];
    exit[0].routine = &routine;
    exit[1].half[0] = kUnreadSlot;
    exit[1].half[1] = 0;
    exit[2] = exit_;
    SlotAt(cursor.frame, kReturnSlot) = ToSlot(exit + 2);
    for (std::uint32_t index = 0; index < routine.parameterCount; ++index) {
      SlotAt(cursor.frame, kFirstParameter + index * kSlotBytes) = arguments[index];
    }
    cursor.next = CodeOf(routine);
    Slot result = 0;
    ++level_;
    Catching([&] { result = Execute(&cursor); }, [&](Failure failure) { runtime_.Fail(std::move(failure)); });
    --level_;
    if (SCRIPTENGINE_UNLIKELY(runtime_.state.failed)) AddFrames(cursor.next, cursor.frame);
    return result;
  }

  CodeAddress AsLeaf(Routine&) override { return nullptr; }

  void Release(Routine& routine) override {
    auto* translation = static_cast<Translation*>(std::exchange(routine.translation, nullptr));
    routine.code = nullptr;
    if (!translation) return;
    translation->~Translation();
    memory_.Release(translation, sizeof(Translation));
  }

 private:
  SCRIPTENGINE_NOINLINE bool AddThread() {
    Thread* thread = runtime_.heap.NewThread();
    if (!thread) return runtime_.OutOfMemory(), false;
    runtime_.anchors.push_back(thread);
    threads_.push_back(thread);
    return true;
  }

  SCRIPTENGINE_COLD static void AddFrames(const Word* at, char* frame) {
    for (;;) {
      const Word* back = FromSlot<const Word*>(SlotAt(frame, kReturnSlot));
      const Routine& routine = *back[-2].routine;
      const auto& translation = *static_cast<const Translation*>(routine.translation);
      const auto after =
          std::upper_bound(translation.places.begin(), translation.places.end(),
                           static_cast<std::uint32_t>(at - translation.code.data()),
                           [](std::uint32_t word, const Translation::Place& place) { return word < place.word; });
      AddFrame(routine, (after - 1)->position);
      if (back[-1].half[1] == 0) return;
      frame -= back[-1].half[1];
      at = back - 1;
    }
  }

  Runtime& runtime_;
  Memory& memory_;
  Vector<Thread*> threads_;
  std::size_t level_ = 0;
  Word exit_ = WordFor(Opcode::Exit);
};

}  // namespace scriptengine::detail::interpreter
