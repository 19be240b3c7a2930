// Runs scripts. Their code never calls other script code: it pushes the place to come back to on the running thread,
// says where to go, and returns to the loop here. So a run takes no more native stack for depth, and can be
// suspended anywhere.
#pragma once

#include <cstdint>
#include <string_view>

#include "binding/run_scope.h"
#include "binding/typed_function.h"
#include "ir/value_code.h"
#include "sequence/program.h"
#include "support/nearest_name.h"

namespace scriptengine::detail::sequence {

// A place in a script. On a thread it is one slot, which keeps the script alive.
struct Point {
  CompiledScript* script = nullptr;
  std::uint32_t entry = 0;

  Value AsValue() const {
    Value value = Value::Of(Tag::Userdata, script);
    value.hostType = entry;
    return value;
  }
  static Point In(const Value& value) { return {static_cast<CompiledScript*>(value.object), value.hostType}; }
};

// A run in progress. Its thread holds the `depth` points to return to, and above them a statement's temporaries.
struct Activation {
  Point next;  // Where to go when the code returns; null for the innermost point to return to.
  std::int32_t depth = 0;
  bool maySuspend = false;
  bool suspended = false;
  bool inStatement = false;  // The call that suspended it is a statement, so its result is the last result.

  static Activation& Of(const Runtime& runtime) { return *static_cast<Activation*>(runtime.scope->context); }
};

SCRIPTENGINE_COLD inline void AddFrameAt(Point point) {
  AddFrame(point.script->routine, point.script->entryPositions[point.entry]);
}

SCRIPTENGINE_COLD inline void AddCallers(const Value* first, std::int32_t depth) {
  while (depth > 0) AddFrameAt(Point::In(first[--depth]));
}

SCRIPTENGINE_ALWAYS_INLINE void RunFrom(RunLink& link, Point point) {
  link.code = point.script;
  const Slot entry = point.entry;
  point.script->executor.Run(point.script->routine, &entry);
}

// Goes on until the run ends, fails or is suspended. `first` is the index of the run's first slot on its thread.
SCRIPTENGINE_NOINLINE inline void DriveOn(Runtime& runtime, RunLink& link, Activation& run, std::ptrdiff_t first) {
  while (!runtime.state.failed) {
    if (run.suspended || (!run.next.script && run.depth == 0)) return;
    if (run.next.script) {
      RunFrom(link, std::exchange(run.next, {}));
      continue;
    }
    --run.depth;
    ++runtime.state.depthLeft;
    RunFrom(link, Point::In(*--runtime.thread->top));
  }
  AddCallers(runtime.thread->base + first, run.depth);
}

// The last result of a run that has not called anything.
inline Value NoResultYet() { return NumberValue(Scalar::I32, 0); }

// At the end of a run, or when it is suspended.
SCRIPTENGINE_ALWAYS_INLINE void TakeLastResult(RunState& state, Value& to) {
  CopyValue(to, state.last);
  state.last.tag = Tag::Nil;
}

class Script;

// A script or one of its labels, as a value. It runs the script's newest code.
class EntryPoint : public TypedFunction {
 public:
  EntryPoint(Runtime& owner, Script* of, String* name) : TypedFunction(Prototype(), owner), script(of), label(name) {
    role = static_cast<std::uint8_t>(Role::EntryPoint);
  }

  void Trace(Heap& heap) override;

  // Through the stack it ignores its arguments, so that it can be any metamethod, and gives its last result.
  int Call(Stack& stack) override;

  // Null, with a failure pending, if a reload has removed the label.
  Point Resolve() const;

  Script* script;
  String* label;  // Null for the top.

 private:
  static Callee Prototype() {
    return {&Enter, nullptr, nullptr, &PrototypeFor<void()>::kSignature, nullptr, false, true, true};
  }
  static Slot Enter(const Callee& callee, const Slot*);
};

// What a host's Script handle refers to: the part of a script that stays through reloads.
class Script final : public EntryPoint {
 public:
  explicit Script(Runtime& owner) : EntryPoint(owner, this, nullptr), found(owner.heap.GetMemory()) {}

  void Trace(Heap& heap) override {
    heap.Mark(code);
    for (Variable* buffer : found) heap.Mark(buffer);
    runtime->pointees.MarkThrough(lastResult);
  }

  // Null, with a failure pending, if there is no such label.
  Point Find(std::string_view name) const {
    return name.empty() ? Point{code, CompiledScript::kStart} : FindLabel(name);
  }

  // Runs to the end. A failure is left pending.
  SCRIPTENGINE_ALWAYS_INLINE void Run(Point start) {
    Runtime& owner = *runtime;
    RunState& state = owner.state;
    const std::ptrdiff_t first = SCRIPTENGINE_UNLIKELY(owner.scope) ? owner.thread->top - owner.thread->base : 0;
    Activation run;
    RunLink link(start.script, this, &run);
    const RunScope scope(owner, link);
    if (SCRIPTENGINE_UNLIKELY(!scope)) return AddFrameAt(start);
    CopyValue(state.last, NoResultYet());
    RunFrom(link, start);
    if (SCRIPTENGINE_UNLIKELY(!scope || run.next.script || run.depth != 0)) DriveOn(owner, link, run, first);
    TakeLastResult(state, lastResult);
  }

  CompiledScript* code = nullptr;
  Value lastResult = NoResultYet();
  Vector<Variable*> found;  // The host may keep their addresses, so they outlast a reload that replaces them.
  bool isFile = false;
  bool isCompiling = false;

 private:
  SCRIPTENGINE_NOINLINE Point FindLabel(std::string_view name) const {
    const std::uint32_t* entry = code->entries.Find(name);
    return entry ? Point{code, *entry} : NoLabel(name);
  }

  SCRIPTENGINE_COLD Point NoLabel(std::string_view name) const {
    NearestName nearest(name);
    for (const CompiledScript::Label& known : code->labels) nearest.Consider(known.name);
    runtime->Fail(Join(Quote(code->FileName()), " has no label ", Quote(name), nearest.Suggestion()), ErrorKind::Usage);
    return {};
  }
};

inline void EntryPoint::Trace(Heap& heap) {
  heap.Mark(script);
  heap.Mark(label);
}

inline Point EntryPoint::Resolve() const { return script->Find(label ? label->View() : std::string_view()); }

inline Slot EntryPoint::Enter(const Callee& callee, const Slot*) {
  const auto& self = static_cast<const EntryPoint&>(callee);
  if (const Point start = self.Resolve(); start.script) self.script->Run(start);
  return 0;
}

inline int EntryPoint::Call(Stack& stack) {
  Enter(*this, nullptr);
  if (runtime->state.failed) return StackAccess::Raise(stack, runtime->TakeFailure());
  StackAccess::Push(stack, script->lastResult);
  return 1;
}

// What compiled code calls to move about.

inline void PushReturn(Runtime& runtime, CompiledScript* script, std::uint32_t entry) {
  if (!runtime.Poll()) return;
  if (--runtime.state.depthLeft < 0) return runtime.Raise(Trap::CallDepth);
  if (runtime.Keep(Point{script, entry}.AsValue())) ++Activation::Of(runtime).depth;
}

// Where the script or label that has this name now starts. Null leaves a failure pending.
inline Point FollowName(Runtime& runtime, const CompiledScript& from, String* name) {
  Value target = runtime.heap.RawGet(from.environment, Value::Of(Tag::String, name));
  if (target.IsNil()) {
    const Result<Value> found = runtime.heap.Lookup(from.environment, name->View());
    if (!found) return runtime.Fail(found.Propagate()), Point();
    target = *found;
  }
  if (RoleOf(target) == Role::EntryPoint) return static_cast<EntryPoint*>(target.object)->Resolve();
  runtime.Fail(Join(Quote(name->View()), target.IsNil() ? " has not been compiled" : " is no longer a script"));
  return {};
}

inline void CallScript(Runtime& runtime, CompiledScript* from, String* name, std::uint32_t back) {
  const Point target = FollowName(runtime, *from, name);
  if (!target.script) return;
  const Heap::Pin pin(runtime.heap, target.AsValue());
  PushReturn(runtime, from, back);
  Activation::Of(runtime).next = target;
}

inline void JumpToScript(Runtime& runtime, CompiledScript* from, String* name) {
  if (runtime.Poll()) Activation::Of(runtime).next = FollowName(runtime, *from, name);
}

SCRIPTENGINE_COLD inline void RefuseToSuspend(Runtime& runtime) {
  runtime.Fail(runtime.coroutines > 0
                   ? "a coroutine cannot be suspended across a host function or a Daedalus function"
                   : "only a coroutine can be suspended; use Script::Start and Resume in place of Run");
}

// The run is to go on at `back`, where Runtime::fresh then holds what the host handed to it, or nil.
inline void SuspendRun(Runtime& runtime, CompiledScript* script, std::uint32_t back, bool isStatement) {
  Activation& run = Activation::Of(runtime);
  if (SCRIPTENGINE_UNLIKELY(!run.maySuspend)) return RefuseToSuspend(runtime);
  run.next = {script, back};
  run.inStatement = isStatement;
  run.suspended = true;
}

// Whether the host function just called has asked for a pause. If it has not, its result is nil.
inline bool TakePause(Runtime& runtime) {
  runtime.fresh = {};
  return std::exchange(runtime.state.pausing, false);
}

}  // namespace scriptengine::detail::sequence
