// A run that can be suspended, and go on later. It has no native stack while it waits. This is the part that does not
// depend on the language: its states, its thread, and how it is entered. A subclass knows where its code goes on.
#pragma once

#include <cstdint>
#include <utility>

#include "runtime/run_scope.h"

namespace scriptengine::detail {

class CoroutineBase : public Native {
 public:
  enum class State : std::uint8_t { Suspended, Running, Finished, Failed };

  CoroutineBase() { role = static_cast<std::uint8_t>(Role::Coroutine); }

  void Trace(Heap& heap) override {
    heap.Mark(thread_);
    Runtime::Of(heap).pointees.MarkThrough(lastResult);
  }

  // `handed` becomes the result of the call that suspended it, unless it is nil. A failure is left pending.
  virtual void Resume(Runtime& runtime, const Value& handed) = 0;

  // Null if there is no memory.
  Thread* EnsureThread(Runtime& runtime) { return SCRIPTENGINE_UNLIKELY(!thread_) ? BorrowThread(runtime) : thread_; }

  Value lastResult;
  State state = State::Suspended;

 protected:
  // False leaves a failure pending.
  bool MayResume(Runtime& runtime) const {
    if (SCRIPTENGINE_UNLIKELY(state != State::Suspended)) Refuse(runtime);
    return state == State::Suspended;
  }

  // Inside a RunScope. Runs `body` on the coroutine's own thread; it gives whether the coroutine is to wait. `depth` is
  // the number of calls that it is inside, before and after.
  template <class Body>
  SCRIPTENGINE_ALWAYS_INLINE void RunOnOwnThread(Runtime& runtime, const std::int32_t& depth, const Body& body) {
    if (SCRIPTENGINE_UNLIKELY(!EnsureThread(runtime))) return runtime.OutOfMemory();
    const Heap::Pin outer(runtime.heap, Value::Of(Tag::Thread, std::exchange(runtime.thread, thread_)));
    runtime.state.depthLeft -= depth;
    ++runtime.coroutines;
    state = State::Running;
    const bool waits = body();
    --runtime.coroutines;
    runtime.state.depthLeft += depth;
    runtime.thread = static_cast<Thread*>(outer.Get().object);
    state = runtime.state.failed ? State::Failed : waits ? State::Suspended : State::Finished;
    if (state != State::Suspended) thread_->top = thread_->base;
  }

 private:
  // Most coroutines wait with nothing on their thread, so one thread goes round among them.
  SCRIPTENGINE_NOINLINE Thread* BorrowThread(Runtime& runtime) {
    auto* last = static_cast<CoroutineBase*>(runtime.newestBorrower);
    thread_ = last && last->CanSpareThread() ? std::exchange(last->thread_, nullptr) : runtime.heap.NewThread();
    if (thread_) runtime.newestBorrower = this;
    return thread_;
  }

  // The host may know a coroutine by its thread's face, so one that has a face is kept.
  bool CanSpareThread() const { return state != State::Running && thread_->top == thread_->base && !thread_->face; }

  SCRIPTENGINE_COLD void Refuse(Runtime& runtime) const {
    const char* why = state == State::Running ? "is running" : state == State::Finished ? "has finished" : "has failed";
    runtime.Fail(Join("a coroutine that ", why, " cannot be resumed"), ErrorKind::Usage);
  }

  Thread* thread_ = nullptr;
};

}  // namespace scriptengine::detail
