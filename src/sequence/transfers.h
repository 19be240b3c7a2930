// What compiled code calls to move about: to call a label, a routine or a script, to defer a call, and to wait.
#pragma once

#include <cstdint>
#include <utility>

#include "runtime/callbacks.h"
#include "sequence/coroutine.h"
#include "sequence/script.h"

namespace scriptengine::detail::sequence {

inline void PushReturn(Runtime& runtime, CompiledScript* script, std::uint32_t entry) {
  if (!runtime.Poll()) return;
  if (--runtime.state.depthLeft < 0) return runtime.Raise(Trap::CallDepth);
  if (runtime.Push(Point{script, entry}.AsValue())) ++Activation::Of(runtime).depth;
}

// For the call that is about to be made. Gives the address of its block, for the arguments to be stored in.
inline void* NewFrame(Runtime& runtime, RoutineForm& form) {
  const CallFrame* frame = PushFrame(runtime, form, Activation::Of(runtime).depth + 1);
  return frame ? frame->block.bytes : nullptr;
}

// Makes that call a Repeat, once its arguments are stored. For a call by name, CallScript says where it starts.
inline void BeginRounds(Runtime& runtime, std::int32_t count, CompiledScript* script, std::uint32_t entry) {
  auto& frame = static_cast<CallFrame&>(*Activation::Of(runtime).parts);
  frame.start = {script, entry};
  frame.GetRounds().count = count;
  frame.SaveArguments();
}

// The block of the routine that is running.
inline void* CurrentFrame(Runtime& runtime) {
  const CallPart* part = Activation::Of(runtime).parts;
  return (part->isDeferred ? static_cast<const DeferredCall*>(part)->frame : static_cast<const CallFrame*>(part))
      ->block.bytes;
}

// The script, label or routine that has this name now. Null leaves a failure pending.
inline EntryPoint* FindNamed(Runtime& runtime, const CompiledScript& from, String* name) {
  Value target = runtime.heap.RawGet(from.environment, Value::Of(Tag::String, name));
  if (target.IsNil()) {
    const Result<Value> found = runtime.heap.Lookup(from.environment, name->View());
    if (!found) {
      runtime.Fail(found.Propagate());
      return nullptr;
    }
    target = *found;
  }
  if (RoleOf(target) == Role::EntryPoint) return static_cast<EntryPoint*>(target.object);
  runtime.Fail(Join(Quote(name->View()), target.IsNil() ? " has not been compiled" : " is no longer a script"));
  return nullptr;
}

// Where that starts, for a caller that was compiled for this form, or for none. Null leaves a failure pending.
inline Point FollowName(Runtime& runtime, const CompiledScript& from, String* name, const RoutineForm* form) {
  const EntryPoint* named = FindNamed(runtime, from, name);
  const Target target = named ? named->script->TargetOf(named->Name()) : Target();
  const auto signatureOf = [](const RoutineForm* of) { return of ? of->GetSignature() : Signature{TypeOf<void>()}; };
  if (!target.start.script || target.form == form || SameSlots(signatureOf(target.form), signatureOf(form)))
    return target.start;
  runtime.Fail(Join(Quote(name->View()), " has had its parameters changed since this script was compiled"));
  return {};
}

inline void CallScript(Runtime& runtime, CompiledScript* from, String* name, const RoutineForm* form,
                       std::uint32_t back) {
  const Point target = FollowName(runtime, *from, name, form);
  if (!target.script) return;
  const Heap::Pin pin(runtime.heap, target.AsValue());
  Activation& run = Activation::Of(runtime);
  if (run.parts && run.parts->depth > run.depth) run.parts->start = target;
  PushReturn(runtime, from, back);
  run.next = target;
}

inline void JumpToScript(Runtime& runtime, CompiledScript* from, String* name) {
  if (runtime.Poll()) Activation::Of(runtime).next = FollowName(runtime, *from, name, nullptr);
}

// Pushes that script, label or routine as a function of the wanted signature, and gives it.
inline TypedFunction* PushNamedAs(Runtime& runtime, const CompiledScript& from, String* name, const Signature& wanted) {
  EntryPoint* named = FindNamed(runtime, from, name);
  if (!named || !named->script->TargetFor(named->Name(), wanted).start.script) return nullptr;
  const Heap::Pin pin(runtime.heap, named->AsValue());
  EntryPoint* function = named->script->EntryPointFor(named->Name(), wanted);
  if (function) {
    runtime.Push(function->AsValue());
  } else {
    runtime.OutOfMemory();
  }
  return function;
}

SCRIPTENGINE_COLD inline void* AddressOfCallback(Runtime& runtime, TypedFunction& function, const Signature& code) {
  const Result<CodeAddress> address = CallbackAddress(runtime, function, code);
  if (!address) runtime.Fail(address.Propagate());
  return reinterpret_cast<void*>(*address);
}

// Moves the top `count` values of the thread into a call for the end of the innermost one, whose code is at `entry`.
SCRIPTENGINE_COLD inline void DeferPushed(Runtime& runtime, CompiledScript* script, std::uint32_t entry,
                                          std::uint32_t count) {
  Activation& run = Activation::Of(runtime);
  Object* runner = run.parts ? run.parts->runner : runtime.state.scope->owner;
  if (run.maySuspend && !static_cast<Coroutine*>(runner)->WatchForItsEnd(runtime)) return runtime.OutOfMemory();
  auto* deferred = runtime.heap.New<DeferredCall>(runtime.heap.GetMemory());
  if (!deferred) return runtime.OutOfMemory();
  deferred->start = {script, entry};
  deferred->values.assign(runtime.thread->top - count, runtime.thread->top);
  if (run.parts) {
    deferred->frame =
        run.parts->isDeferred ? static_cast<DeferredCall*>(run.parts)->frame : static_cast<CallFrame*>(run.parts);
  }
  runtime.Drop(count);
  run.Push(*runtime.state.scope, *deferred, run.depth);
}

SCRIPTENGINE_COLD inline void RefuseToSuspend(Runtime& runtime) {
  runtime.Fail(runtime.running ? "a coroutine cannot be suspended across a host function or a Daedalus function"
                               : "only a coroutine can be suspended; use Script::Start and Resume in place of Run");
}

// The run is to go on at `back`, where Runtime::fresh then holds what the host handed to it, or nil.
inline void SuspendRun(Runtime& runtime, CompiledScript* script, std::uint32_t back, bool isStatement, bool isYield) {
  Activation& run = Activation::Of(runtime);
  if (SCRIPTENGINE_UNLIKELY(!run.maySuspend)) return RefuseToSuspend(runtime);
  run.next = {script, back};
  run.inStatement = isStatement;
  run.isYield = isYield;
  run.suspended = true;
}

// Whether the host function just called has asked for a pause. If it has not, its result is nil.
inline bool TakePause(Runtime& runtime) {
  runtime.fresh = {};
  return std::exchange(runtime.state.pausing, false);
}

}  // namespace scriptengine::detail::sequence
