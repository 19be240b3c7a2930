// A run of a script that can be suspended. All it needs to go on is here and on its own thread.
#pragma once

#include <cstddef>
#include <cstdint>

#include "sequence/driver.h"

namespace scriptengine::detail::sequence {

class Coroutine final : public Native {
 public:
  enum class State : std::uint8_t { Suspended, Running, Finished, Failed };

  Coroutine(Thread* own, Point start) : thread(own) {
    role = static_cast<std::uint8_t>(Role::Coroutine);
    run_ = {start, 0, true};
  }

  void Trace(Heap& heap) override {
    heap.Mark(thread);
    heap.Mark(run_.next.script);
    Runtime::Of(heap).pointees.MarkThrough(lastResult);
  }

  // `handed` becomes the result of the call that suspended it, unless it is nil. A failure is left pending.
  void Resume(Runtime& runtime, const Value& handed) {
    if (state != State::Suspended) {
      return runtime.Fail(state == State::Running    ? "a coroutine that is running cannot be resumed"
                          : state == State::Finished ? "a coroutine that has finished cannot be resumed"
                                                     : "a coroutine that has failed cannot be resumed",
                          ErrorKind::Usage);
    }
    RunLink link(nullptr, this, &run_);
    const RunScope scope(runtime, link);
    if (!scope) return AddFrameAt(run_.next);
    const Heap::Pin outer(runtime.heap, Value::Of(Tag::Thread, runtime.thread));
    CopyValue(runtime.state.last, run_.inStatement && !handed.IsNil() ? handed : lastResult);
    runtime.thread = thread;
    CopyValue(runtime.fresh, handed);
    runtime.state.depthLeft -= run_.depth;
    ++runtime.coroutines;
    state = State::Running;
    run_.suspended = false;
    RunFrom(link, std::exchange(run_.next, {}));
    if (!run_.suspended) DriveOn(runtime, link, run_, 0);
    --runtime.coroutines;
    runtime.state.depthLeft += run_.depth;
    runtime.thread = static_cast<Thread*>(outer.Get().object);
    TakeLastResult(runtime.state, lastResult);
    state = runtime.state.failed ? State::Failed : run_.suspended ? State::Suspended : State::Finished;
    if (state != State::Suspended) {
      thread->top = thread->base;
      run_.next = {};
    }
  }

  Thread* thread;
  Value lastResult = NoResultYet();
  State state = State::Suspended;

 private:
  Activation run_;
};

}  // namespace scriptengine::detail::sequence
