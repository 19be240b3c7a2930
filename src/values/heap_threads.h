// Grows and shrinks the slots of threads.
#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>

#include "support/config.h"
#include "values/heap.h"
#include "values/heap_objects.h"

namespace scriptengine::detail {

SCRIPTENGINE_API void Heap::ReleaseSlots(Thread& thread) {
  if (thread.base) memory_.Return(thread.base, thread.Capacity() * sizeof(Value));
  thread.base = thread.frame = thread.top = thread.limit = thread.pushLimit = nullptr;
}

SCRIPTENGINE_API void Heap::MoveSlots(Thread& thread, void* block, std::size_t capacity) {
  auto* moved = static_cast<Value*>(block);
  Value* frame = moved + (thread.frame - thread.base);
  Value* top = std::uninitialized_copy(thread.base, thread.top, moved);
  ReleaseSlots(thread);
  thread.base = moved;
  thread.frame = frame;
  thread.top = top;
  thread.limit = moved + capacity;
  thread.pushLimit = moveAlways_ ? thread.base : thread.limit;
}

SCRIPTENGINE_NOINLINE SCRIPTENGINE_API bool Heap::Grow(Thread& thread, std::size_t moreSlots) {
  const auto used = static_cast<std::size_t>(thread.top - thread.base);
  const std::size_t had = thread.Capacity();
  if (moreSlots > kMostSlots || used + moreSlots > kMostSlots) return false;
  const bool fits = used + moreSlots <= had;  // Only a test's switch asks for a move that is not needed.
  const std::size_t capacity = fits ? had : std::max(used + moreSlots, std::min(had * 2, kMostSlots));
  const Pin pin(*this, Value::Of(Tag::Thread, &thread));
  void* block = AllocateBytes(capacity * sizeof(Value));
  if (!block) return fits;
  MoveSlots(thread, block, capacity);
  thread.onLoan = false;
  // The host's allocator may have pushed values meanwhile.
  return static_cast<std::size_t>(thread.limit - thread.top) >= moreSlots;
}

// A refusal is recorded. One loan then keeps the stack's shape while the host gives up; a second is not made.
SCRIPTENGINE_API bool Heap::GrowOrBorrow(Thread& thread, std::size_t moreSlots) {
  constexpr std::size_t kLoanSlots = 64;
  if (Reserve(thread, moreSlots)) return true;
  calls.RecordExhausted();
  if (thread.onLoan || moreSlots > kLoanSlots || memory_.InAllocator()) return false;
  const std::size_t capacity = static_cast<std::size_t>(thread.top - thread.base) + kLoanSlots;
  thread.onLoan = true;
  return WithinSystemMemory([&] { MoveSlots(thread, memory_.Borrow(capacity * sizeof(Value)), capacity); });
}

SCRIPTENGINE_COLD SCRIPTENGINE_API void Heap::GrowAndPush(Thread& thread, Value value) {
  const Pin pin(*this, value);
  if (GrowOrBorrow(thread, 1)) *thread.top++ = value;
}

SCRIPTENGINE_API void Heap::PushNils(Thread& thread, std::size_t count) {
  if (count > 0 && GrowOrBorrow(thread, count)) thread.top = std::uninitialized_fill_n(thread.top, count, Value());
}

SCRIPTENGINE_NOINLINE SCRIPTENGINE_API Thread* Heap::MakeFace(Thread& run) {
  const Pin pin(*this, Value::Of(Tag::Thread, &run));
  run.face = NewThread();
  if (run.face) run.face->globals = run.globals;
  return run.face;
}

// Its capacity, unless it uses less than a quarter of that. So a thread whose use swings does not move at each cycle.
SCRIPTENGINE_API std::size_t Heap::SlotsWorthKeeping(const Thread& thread) {
  const auto used = static_cast<std::size_t>(thread.top - thread.base);
  const std::size_t wanted = std::max({2 * used, std::size_t{thread.promised}, kSlotsAlwaysKept});
  return 2 * wanted < thread.Capacity() ? wanted : thread.Capacity();
}

SCRIPTENGINE_API void Heap::ShrinkThreads() {
  const auto shrink = [this](Thread& thread) {
    const std::size_t capacity = SlotsWorthKeeping(thread);
    if (capacity == thread.Capacity()) return;
    // A full memory must not prevent this, so the smaller block may be a loan.
    WithinSystemMemory([&] { MoveSlots(thread, memory_.Borrow(capacity * sizeof(Value)), capacity); });
    thread.onLoan = false;
  };
  shrink(main_);
  shrink(finalizers.thread);
  collector.ForEachThread(shrink);
}

SCRIPTENGINE_API void Heap::Vacate(Thread& thread) {
  if (thread.Capacity() <= 2 * kSlotsAlwaysKept) return;
  const Collector::Usage before = collector.CurrentUsage();
  ReleaseSlots(thread);
  collector.NoteFreed(before);
}

SCRIPTENGINE_API void Heap::MoveStackAtEveryPush(bool enabled) {
  moveAlways_ = enabled;
  const auto apply = [enabled](Thread& thread) { thread.pushLimit = enabled ? thread.base : thread.limit; };
  apply(main_);
  apply(finalizers.thread);
  collector.ForEachThread(apply);
}

}  // namespace scriptengine::detail
