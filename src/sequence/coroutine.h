// A run of a sequence script that can be suspended.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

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
    Continue(runtime, handed);
    StopIfAsked(runtime);
  }

  void ListWaitingCalls(std::vector<BacktraceFrame>& frames) const override {
    if (!inner) return;
    const CompiledScript& script = *run_.next.script;
    const Position position = script.entryPositions[run_.next.entry];
    frames.push_back(FrameAt(script.sources, script.NameAt(script.routine, position), position));
  }

  // Before its first Resume. `prepare` may give the run a frame. A failure is left pending.
  template <class Prepare>
  void PrepareWith(Runtime& runtime, const Prepare& prepare) {
    RunLink link(nullptr, this, &run_);
    const RunScope scope(runtime, link);
    if (scope) prepare();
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
  // It keeps the coroutine alive while that runs, since a part leads to its runner.
  Object* Owner() { return run_.parts ? static_cast<Object*>(run_.parts) : this; }

  SCRIPTENGINE_ALWAYS_INLINE void Continue(Runtime& runtime, const Value& handed) {
    RunLink link(nullptr, Owner(), &run_);
    const RunScope scope(runtime, link);
    if (SCRIPTENGINE_UNLIKELY(!scope)) return AddFrameAt(run_.next);
    // Compilers would give a lambda of this size a frame of its own, which shows in the time of each Resume.
    struct Body {
      SCRIPTENGINE_ALWAYS_INLINE bool operator()() const { return self.RunUntilItWaits(runtime, link, handed); }

      Coroutine& self;
      Runtime& runtime;
      RunLink& link;
      const Value& handed;
    };
    RunOnOwnThread(runtime, link, run_.depth, Body{*this, runtime, link, handed});
    hasYielded = run_.isYield;
    if (SCRIPTENGINE_UNLIKELY(state != State::Suspended)) run_.next = {};
  }

  // False if it ends or fails first.
  SCRIPTENGINE_ALWAYS_INLINE bool RunUntilItWaits(Runtime& runtime, RunLink& link, const Value& handed) {
    if (!SCRIPTENGINE_UNLIKELY(inner)) {
      RunCode(runtime, link, handed);
    } else if (!RunAfterInner(runtime, link, handed)) {
      return true;
    }
    while (SCRIPTENGINE_UNLIKELY(inner) && RunAfterInner(runtime, link, {})) {
    }
    return run_.suspended;
  }

  // Until it ends, fails or is suspended.
  SCRIPTENGINE_ALWAYS_INLINE void RunCode(Runtime& runtime, RunLink& link, const Value& handed) {
    CopyValue(runtime.state.last, run_.inStatement && !handed.IsNil() ? handed : lastResult);
    CopyValue(runtime.fresh, handed);
    run_.suspended = false;
    RunFrom(link, std::exchange(run_.next, {}));
    if (!run_.suspended) DriveOn(runtime, link, run_, 0);
    TakeLastResult(runtime.state, lastResult);
  }

  // False if the inner coroutine still waits, and then nothing else has run.
  SCRIPTENGINE_NOINLINE bool RunAfterInner(Runtime& runtime, RunLink& link, Value value) {
    if (ResumeInner(runtime, value)) return false;
    if (runtime.state.failed) {
      AddFrameAt(std::exchange(run_.next, {}));
      DriveOn(runtime, link, run_, 0);
    } else {
      RunCode(runtime, link, value);
    }
    return true;
  }

  SCRIPTENGINE_COLD void End(Runtime& runtime) override {
    run_.next = {};
    EmptyThread();
    if (!run_.parts) return;
    // With no context, it costs a run in progress no budget, and so cannot be refused for that.
    RunLink link(nullptr, Owner(), nullptr);
    const RunScope scope(runtime, link);
    link.context = &run_;
    if (scope) RunAllDeferred(runtime, link, run_);
  }

  SCRIPTENGINE_COLD static int Finalize(Stack& stack) {
    auto& self = *static_cast<Coroutine*>(StackAccess::At(stack, 1).object);
    Runtime& runtime = Runtime::Of(StackAccess::HeapOf(stack));
    if (!self.run_.parts) return 0;
    self.state = State::Finished;
    self.End(runtime);
    if (self.run_.parts) {  // No script can be entered just now, so it waits for a later collection.
      self.hasFinalizer = false;
      self.WatchForItsEnd(runtime);
    }
    return runtime.state.failed ? StackAccess::Raise(stack, runtime.TakeFailure()) : 0;
  }

  Activation run_;
};

}  // namespace scriptengine::detail::sequence
