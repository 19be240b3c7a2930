// A run of a `task` function, and the loop that drives it. The code of a task never calls another task. At each wait it
// notes the wait's number in its frame and returns to this loop, which does what the wait asks for.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "daedalus/runtime/host_values.h"
#include "daedalus/runtime/unit.h"

namespace scriptengine::detail::daedalus {

inline Unit& UnitOfFrame(const Record& frame) { return static_cast<Unit&>(ShapeOfFrame(frame).unit); }

class Task final : public Scheduled {
 public:
  // Without a frame, it has ended.
  Task(daedalus::State& owner, Record* first) : module(owner), frame(first) {
    if (!first) state = State::Finished;
  }

  // Null for NULL.
  static Task* Of(Object* handle) {
    return handle->objectKind == ObjectKind::Native ? static_cast<Task*>(handle) : nullptr;
  }

  void Trace(Heap& heap) override {
    CoroutineBase::Trace(heap);
    heap.Mark(&module);
    heap.Mark(frame);
  }

  // An answer of the wrong type leaves it waiting, so that the host can try again.
  void Resume(Runtime& runtime, const Value& handed) override {
    if (!MayResume(runtime)) return;
    Unit& unit = UnitOfFrame(*frame);
    RunLink link(&unit, this, &module);
    const RunScope scope(runtime, link);
    Answer answer;
    if (SCRIPTENGINE_UNLIKELY(WaitOf(*frame).kind == WaitKind::Pause) && scope && !inner) TakeFromHost(handed, answer);
    if (SCRIPTENGINE_UNLIKELY(!scope)) return AddFrames(frame);
    module.tasks.MarkRunning(*this);
    Run(runtime, link, depth, [&] { return Drive(unit, handed, answer); });
    if (SCRIPTENGINE_UNLIKELY(HasEnded())) End(runtime);
    StopIfAsked(runtime);
    if (SCRIPTENGINE_UNLIKELY(module.current != &unit) && state == State::Suspended) unit.CatchUp(*this);
    if (SCRIPTENGINE_UNLIKELY(!scope || unit.hasWarnings)) unit.EndRun(link);
  }

  void ListWaitingCalls(std::vector<BacktraceFrame>& frames) const override {
    for (const Record* caller = inner ? frame : CallerOf(*frame); caller; caller = CallerOf(*caller)) {
      frames.push_back(FrameAt(UnitOfFrame(*caller).sources, FunctionOf(*caller).Name(), WaitOf(*caller).position));
    }
  }

  static Symbol& FunctionOf(const Record& of) { return *ShapeOfFrame(of).plan.function; }

  // The function that it was started with. It has not ended.
  const Symbol& FirstFunction() const {
    const Record* first = frame;
    while (CallerOf(*first)) first = CallerOf(*first);
    return FunctionOf(*first);
  }

  daedalus::State& module;
  Record* frame;  // The innermost.

 private:
  // The result of the call at which a frame goes on.
  struct Answer {
    const void* address = nullptr;
    Value value;  // What must stay alive until the code has read it.
    Slot bytes = 0;
  };

  void End(Runtime&) override {
    module.tasks.End(*this);
    frame = nullptr;
  }

  SCRIPTENGINE_COLD void AddFrames(const Record* first) const {
    WithinSystemMemory([&] {
      for (; first; first = CallerOf(*first))
        module.runtime.AddFrame(UnitOfFrame(*first).sources, FunctionOf(*first).Name(), WaitOf(*first).position);
    });
  }

  SCRIPTENGINE_NOINLINE void TakeFromHost(const Value& handed, Answer& answer) const {
    const DataType type = WaitOf(*frame).result;
    if (type == TypeId::Void || !handed.IsNil()) return Take(handed, answer);
    module.runtime.Guarding([&] {
      module.runtime.Fail(Join("the task waits for a value of type ", TypeName(type), "; give one to Resume"),
                          ErrorKind::Usage);
    });
  }

  // Converts what the host or an inner coroutine has given. Nil is 0, "" or null. A failure is left pending.
  SCRIPTENGINE_NOINLINE void Take(const Value& value, Answer& answer) const {
    const DataType type = WaitOf(*frame).result;
    answer = {&answer.value, value};
    if (type == TypeId::Void || type == TypeId::Dynamic) return;
    module.runtime.Guarding([&] {
      const Slot slot = FromStackValue(module, value, type, Rules::Script, "the result of the call");
      StoreScalar(ScalarFor(type), &answer.bytes, slot);
      if (IsCollected(type)) answer.value = Value::Of(Tag::Userdata, FromSlot<Object*>(slot));
    });
    answer.address = &answer.bytes;
  }

  // Gives whether it waits.
  SCRIPTENGINE_ALWAYS_INLINE bool Drive(Unit& unit, const Value& handed, Answer& answer) {
    Runtime& runtime = unit.runtime;
    if (SCRIPTENGINE_UNLIKELY(inner) && AwaitInner(handed, answer)) return true;
    while (!runtime.state.failed) {
      Object* const given = RunFrame(unit, answer);
      if (SCRIPTENGINE_UNLIKELY(runtime.state.failed)) {
        AddFrames(CallerOf(*frame));
        DropInner(runtime);
        return false;
      }
      if (frame->Number() == kHasReturned) {
        if (!Return(answer)) return false;
      } else if (WaitOf(*frame).kind == WaitKind::Time) {
        module.tasks.Sleep(*this, module.tasks.delay);
        return true;
      } else if (BeginWait(given, answer)) {
        return true;
      }
    }
    AddFrames(frame);
    return false;
  }

  SCRIPTENGINE_ALWAYS_INLINE Object* RunFrame(Unit& unit, const Answer& answer) const {
    const Heap::Pin pin(unit.runtime.heap, answer.value);
    const Slot arguments[] = {ToSlot<Object*>(frame), ToSlot(answer.address)};
    return FromSlot<Object*>(unit.executor.Run(unit.CodeOf(FunctionOf(*frame)), arguments));
  }

  // `given` is the awaited task, or the frame of the called function. False if it goes on at once, or has failed.
  bool BeginWait(Object* given, Answer& answer) {
    Runtime& runtime = module.runtime;
    const WaitKind kind = WaitOf(*frame).kind;
    if (kind == WaitKind::Call) {
      if (--runtime.state.depthLeft < 0) runtime.Raise(Trap::CallDepth);
      if (runtime.state.failed || !runtime.Poll()) return false;
      SetCaller(runtime.heap, Record::Of(given), frame);
      frame = &Record::Of(given);
      ++depth;
      return false;
    }
    if (kind == WaitKind::Task) {
      const Task* other = Of(given);
      if (other && !other->HasEnded()) {
        module.tasks.Block(*this, other->id);
      } else {
        module.tasks.Sleep(*this, 0);
      }
      return true;
    }
    const bool pauses = std::exchange(runtime.state.pausing, false);
    if (inner) return AwaitInner({}, answer);
    if (pauses) {
      module.tasks.Block(*this);
    } else {
      Take({}, answer);
    }
    return pauses;
  }

  // Gives whether the inner coroutine waits. An inner task is woken by its own module, and passes that on to this one.
  bool AwaitInner(Value value, Answer& answer) {
    if (!ResumeInner(module.runtime, value)) {
      if (!module.runtime.state.failed) Take(value, answer);
      return false;
    }
    if (inner->hasYielded) {
      module.tasks.Sleep(*this, 0);
    } else {
      module.tasks.Block(*this);
    }
    return true;
  }

  // False if that was its last frame.
  bool Return(Answer& answer) {
    const char* const result = frame->fields + FrameShape::kResultOffset;
    Record* const caller = CallerOf(*frame);
    if (!caller) {
      module.runtime.Guarding([&] { KeepResult(FunctionOf(*frame).type, result); });
      return false;
    }
    answer = {result, Value::Of(Tag::Userdata, frame)};
    frame = caller;
    --depth;
    ++module.runtime.state.depthLeft;
    return true;
  }

  // What the value stack has no place for is dropped.
  void KeepResult(DataType type, const char* result) {
    Runtime& runtime = module.runtime;
    if (type == TypeId::Value) {
      const Slot copy = CopyToHeap(runtime, result, *type.Host()->type);
      if (copy != 0) lastResult = ToValue(runtime, *type.Host()->type, copy);
    } else if (type == TypeId::Pointer) {
      lastResult = Value::LightUserdata(FromSlot<void*>(LoadAt(type, result)));
    } else if (type != TypeId::Void && FitsOnStack(type)) {
      lastResult = ToStackValue(runtime, type, LoadAt(type, result));
    }
  }
};

}  // namespace scriptengine::detail::daedalus
