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
    run_ = {start, nullptr, 0, true};
  }

  void Trace(Heap& heap) override {
    heap.Mark(thread);
    heap.Mark(run_.next.script);
    heap.Mark(run_.parts);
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
    RunLink link(nullptr, Owner(), &run_);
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

  // Gives it a finaliser, so that its deferred calls are made even if it is dropped while it waits. False if there is
  // no memory.
  bool WatchForItsEnd(Runtime& runtime) {
    Heap& heap = runtime.heap;
    if (hasFinalizer) return true;
    Table* events = heap.NewTable();
    if (!events) return false;
    const Heap::Pin pin(heap, Value::Of(Tag::Table, events));
    Object* finalizer = heap.NewClosure(&Finalize, 0);
    return finalizer && heap.SetField(events, "__gc", Value::Of(Tag::Function, finalizer)) &&
           heap.SetMetatable(Value::Of(Tag::Userdata, this), events);
  }

  Thread* thread;
  Value lastResult = NoResultYet();
  State state = State::Suspended;

 private:
  Object* Owner() { return run_.parts ? static_cast<Object*>(run_.parts) : this; }

  SCRIPTENGINE_COLD static int Finalize(Stack& stack) {
    auto& self = *static_cast<Coroutine*>(StackAccess::At(stack, 1).object);
    Runtime& runtime = Runtime::Of(StackAccess::HeapOf(stack));
    if (!self.run_.parts) return 0;
    {
      // With no context, it costs a run in progress no budget, and so cannot be refused for that.
      RunLink link(nullptr, self.Owner(), nullptr);
      const RunScope scope(runtime, link);
      link.context = &self.run_;
      if (scope) {
        self.state = State::Finished;
        RunAllDeferred(runtime, link, self.run_);
      }
    }
    if (self.run_.parts) {  // No script can be entered just now, so it waits for a later collection.
      self.hasFinalizer = false;
      self.WatchForItsEnd(runtime);
    }
    return runtime.state.failed ? StackAccess::Raise(stack, runtime.TakeFailure()) : 0;
  }

  Activation run_;
};

}  // namespace scriptengine::detail::sequence
