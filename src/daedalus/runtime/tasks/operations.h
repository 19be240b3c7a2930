// Starts, stops and updates tasks, for compiled code and for the host. A function that fails leaves the failure
// pending, unless it says otherwise.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <utility>

#include "daedalus/runtime/dispatch.h"
#include "daedalus/runtime/invocation.h"
#include "daedalus/runtime/library/allocation.h"
#include "daedalus/runtime/library/effort.h"
#include "daedalus/runtime/tasks/task.h"
#include "support/ranges.h"

namespace scriptengine::detail::daedalus {

// Nothing keeps it alive. The caller stores the arguments.
inline Object* NewFrame(State& state, FrameShape& shape) {
  state.runtime.heap.StepWithoutFinalizers();
  auto* frame = state.Pages().NewRecord<Record>(&shape);
  if (!frame) state.runtime.OutOfMemory();
  return frame;
}

// The same for the version of a method that the object's class has.
inline Object* NewMethodFrame(Unit& unit, Symbol& method, Object* receiver) {
  const Symbol* version = VersionFor(unit, method, Record::Of(receiver));
  return version ? NewFrame(unit.state, *unit.PlanOf(*version).shape) : nullptr;
}

// Gives each element of a fixed array in a frame what a new variable starts as.
inline void ClearFrameArray(State& state, Record& frame, std::int32_t offset, const TypeInfo& type) {
  const DataType item(*type.item);
  for (std::size_t index = 0; index < type.count; ++index) {
    const Slot empty = IsContainer(item) ? ToSlot(NewContainer(state, item.Info())) : state.Zero(item);
    if (state.runtime.state.failed) return;
    StoreIn(state.runtime.heap, frame, item, frame.fields + offset + index * BytesOf(item), empty);
  }
  Spend(state.runtime, type.count);
}

// It is not scheduled, and nothing keeps it alive.
inline Task* NewTask(State& state, Object* frame) {
  const Pinned pinned(state.runtime.heap, frame);
  auto* task = state.runtime.heap.New<Task>(state, &Record::Of(frame));
  if (!task) {
    state.runtime.OutOfMemory();
    return nullptr;
  }
  task->id = ++state.tasks.lastId;
  return task;
}

// The same for the host's call of a function, with a value for each parameter. The caller keeps those alive.
inline Task* NewTaskFor(Unit& unit, Symbol& function, const Slot* arguments) {
  Object* frame = function.IsMethod() ? NewMethodFrame(unit, function, FromSlot<Object*>(arguments[0]))
                                      : NewFrame(unit.state, *unit.PlanOf(unit.symbols.Newest(function)).shape);
  if (!frame) return nullptr;
  Record& record = Record::Of(frame);
  for (std::uint32_t index = 0; index < function.parameterCount; ++index) {
    const FrameSlot& slot = ShapeOfFrame(record).plan.slots[index];
    StoreIn(unit.runtime.heap, record, slot.type, record.fields + slot.offset, arguments[index]);
  }
  return NewTask(unit.state, frame);
}

inline Object* StartTask(State& state, Object* frame) {
  Task* task = NewTask(state, frame);
  if (!task) return nullptr;
  state.tasks.Sleep(*task, 0);
  if (state.current != &UnitOfFrame(*task->frame)) UnitOfFrame(*task->frame).CatchUp(*task);
  return task;
}

inline std::int32_t IsTaskDone(Object* handle) { return !Task::Of(handle) || Task::Of(handle)->HasEnded(); }

inline void StopTask(State& state, Object* handle) {
  if (Task* task = Task::Of(handle)) task->Stop(state.runtime);
}

// The sequence script and its arguments are on top of the thread. The task that calls it suspends itself next.
inline void CallSequence(State& state, std::uint32_t count) {
  Runtime& runtime = state.runtime;
  CoroutineBase* called = state.newSequenceRun(runtime, count);
  if (!called) return;
  runtime.running->coroutine->Await(*called);
  runtime.Drop(count + 1);
}

// A value of TypeId::Boxed.
struct Box final : Native {
  void Trace(Heap& heap) override { Runtime::Of(heap).pointees.MarkThrough(value); }

  Value value;
};

inline Object* PopIntoBox(Runtime& runtime) {
  auto* box = runtime.heap.New<Box>();
  if (!box) {
    runtime.OutOfMemory();
    return nullptr;
  }
  box->value = *--runtime.thread->top;
  return box;
}
inline void PushFromBox(Runtime& runtime, Object* box) { runtime.Push(static_cast<Box*>(box)->value); }
inline void PushAnswer(Runtime& runtime, const Value& answer) { runtime.Push(answer); }

// Those that have not ended, oldest first. Nothing but the scheduler keeps them alive.
inline Vector<Task*> TasksOf(const State& state) {
  Vector<Task*> tasks(state.GetMemory());
  state.tasks.ForEach([&](Scheduled& task) { tasks.push_back(static_cast<Task*>(&task)); });
  Sort(tasks.begin(), tasks.end(), [](const Task* left, const Task* right) { return left->id < right->id; });
  return tasks;
}

// False, with a failure pending, if the module is in the middle of something. `call` names what the host has asked for.
inline bool RequireIdle(const State& state, const char* call) {
  const bool isRunning = Invocation::InProgress(state) || state.tasks.isUpdating;
  if (!isRunning && !state.isBusy) return true;
  state.runtime.Fail(
      Join(call, " is refused while the module is ", isRunning ? "running" : "being reloaded, saved or loaded"),
      ErrorKind::Usage);
  return false;
}

// Each failure is reported at once, and the first is given. The caller keeps the module alive.
inline Result<> UpdateTasks(State& state, double seconds) {
  Runtime& runtime = state.runtime;
  Scheduler& tasks = state.tasks;
  const Reporter& reporter = runtime.heap.GetReporter();
  const double clock = seconds > 0 ? SumOf(tasks.clock, seconds) : tasks.clock;
  if (RequireIdle(state, "Update") && !std::isfinite(clock))
    runtime.Fail("Update: the clock would become infinite", ErrorKind::Usage);
  if (runtime.state.failed) return reporter.Report(runtime.TakeFailure());
  tasks.clock = clock;
  tasks.CollectDue();

  // Whatever ends this early, no task is lost.
  struct Updating {
    ~Updating() {
      while (Scheduled* task = tasks.FirstDue()) tasks.PutOff(*task);
      tasks.isUpdating = false;
      run.budgetLeft = budgetLeft;
    }
    Scheduler& tasks;
    RunState& run;
    std::int64_t budgetLeft;  // Of the script that has called Update, if one has.
  };
  const Updating updating = {tasks, runtime.state, runtime.state.budgetLeft};
  tasks.isUpdating = true;
  Result<> outcome;
  while (Scheduled* task = tasks.FirstDue()) {
    runtime.state.budgetLeft = runtime.state.budget;
    task->Outermost().Resume(runtime, {});
    if (!SCRIPTENGINE_UNLIKELY(runtime.state.failed)) continue;
    const bool wasRefused = tasks.FirstDue() == task;
    Failure failure = reporter.Report(runtime.TakeFailure());
    if (outcome) outcome = std::move(failure);
    if (wasRefused) break;  // No script can be entered just now.
  }
  return outcome;
}

}  // namespace scriptengine::detail::daedalus
