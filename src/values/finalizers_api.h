// The members of Finalizers.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include "values/heap.h"

namespace scriptengine::detail {

SCRIPTENGINE_API bool Finalizers::Watch(const Value& object) {
  const Heap::Pin pin(heap_, object);
  void* block = heap_.AllocateBytes(sizeof(Entry));
  if (!block) return false;
  watched_ = ::new (block) Entry{watched_, pin.Get()};
  pin.Get().object->hasFinalizer = true;
  return true;
}

// They go to the end of the queue.
SCRIPTENGINE_API void Finalizers::MakeDue(bool all) {
  Entry** end = &due_;
  while (*end) end = &(*end)->next;
  for (Entry** link = &watched_; *link;) {
    Entry* entry = *link;
    if (all || !heap_.IsReached(entry->object.object)) {
      *link = std::exchange(entry->next, nullptr);
      *end = entry;
      end = &entry->next;
    } else {
      link = &entry->next;
    }
  }
}

SCRIPTENGINE_API std::size_t Finalizers::MarkDue() {
  std::size_t bytes = 0;
  for (const Entry* entry = due_; entry; entry = entry->next) {
    heap_.Mark(entry->object);
    bytes += sizeof(Entry);
  }
  return bytes;
}

SCRIPTENGINE_API void Finalizers::RunSome(std::size_t most) {
  const bool isIdle = !heap_.collector.IsRunning() && !isBlocked && thread.frame == thread.base;
  if (due_ && isIdle && heap_.calls.CanCall()) Run(most);
}

SCRIPTENGINE_API void Finalizers::RunAll() {
  // A finaliser may make objects that have finalisers, perhaps without end.
  constexpr int kMostRounds = 100;
  for (int round = 0; round < kMostRounds && (watched_ || due_); ++round) {
    MakeDue(true);
    Run(SIZE_MAX);
  }
  MakeDue(true);
  while (due_) DropFirstDue();
}

SCRIPTENGINE_API void Finalizers::DropFirstDue() {
  heap_.GetMemory().Release(std::exchange(due_, due_->next), sizeof(Entry));
}

// The thread always has room for a handler and its object, so a finaliser starts even when memory has run out.
SCRIPTENGINE_API void Finalizers::Run(std::size_t most) {
  isBlocked = true;
  for (; due_ && most > 0; --most) {
    const Value object = due_->object;
    DropFirstDue();
    const Value* handler = heap_.HandlerOf(object, Metamethod::Gc);
    if (!handler || handler->tag != Tag::Function) continue;
    thread.globals = heap_.Globals();
    thread.top = thread.frame = thread.base;
    *thread.top++ = *handler;
    *thread.top++ = object;
    if (heap_.calls.Invoke(thread, 1, 0)) continue;
    const Failure failure = heap_.calls.TakeError();
    DiagnosticOf(failure).message.insert(0, "in __gc: ");
    heap_.GetReporter().Report(failure);
  }
  isBlocked = false;
}

}  // namespace scriptengine::detail
