// A run of a sequence script that can be suspended.
#pragma once

#include <cstddef>
#include <cstdint>

#include "runtime/coroutine.h"
#include "sequence/driver.h"

namespace scriptengine::detail::sequence {

class Coroutine final : public CoroutineBase {
 public:
  explicit Coroutine(Point start) : run_{start, nullptr, 0, true} { lastResult = NoResultYet(); }

  void Trace(Heap& heap) override {
    CoroutineBase::Trace(heap);
    heap.Mark(run_.next.script);
    heap.Mark(run_.parts);
  }

  void Resume(Runtime& runtime, const Value& handed) override {
    if (!MayResume(runtime)) return;
    RunLink link(nullptr, Owner(), &run_);
    const RunScope scope(runtime, link);
    if (!scope) return AddFrameAt(run_.next);
    RunOnOwnThread(runtime, run_.depth, [&] {
      CopyValue(runtime.state.last, run_.inStatement && !handed.IsNil() ? handed : lastResult);
      CopyValue(runtime.fresh, handed);
      run_.suspended = false;
      RunFrom(link, std::exchange(run_.next, {}));
      if (!run_.suspended) DriveOn(runtime, link, run_, 0);
      TakeLastResult(runtime.state, lastResult);
      return run_.suspended;
    });
    if (state != State::Suspended) run_.next = {};
  }

  // Gives it a finaliser, so that its deferred calls are made even if it is dropped while it waits. False if there is
  // no memory.
  SCRIPTENGINE_COLD bool WatchForItsEnd(Runtime& runtime) {
    Heap& heap = runtime.heap;
    if (hasFinalizer) return true;
    Table* events = heap.NewTable();
    if (!events) return false;
    const Heap::Pin pin(heap, Value::Of(Tag::Table, events));
    Object* finalizer = heap.NewClosure(&Finalize, 0);
    return finalizer && heap.SetField(events, "__gc", Value::Of(Tag::Function, finalizer)) &&
           heap.SetMetatable(Value::Of(Tag::Userdata, this), events);
  }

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
