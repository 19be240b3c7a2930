// Makes the coroutine in which a sequence script runs when a task calls it.
#pragma once

#include <cstdint>

#include "sequence/coroutine.h"
#include "sequence/script.h"

namespace scriptengine::detail::sequence {

// The script and then its `count` arguments are on top of the thread, and stay there. As in any call through the stack,
// a plain label ignores them. Nothing keeps the coroutine alive. Null leaves a failure pending.
inline CoroutineBase* NewCalledCoroutine(Runtime& runtime, std::uint32_t count) {
  const auto argument = [&](std::uint32_t index) { return *(runtime.thread->top - count + index); };
  const auto& called = *static_cast<const EntryPoint*>((runtime.thread->top - count - 1)->object);
  const Target target = called.script->TargetOf(called.Name());
  if (!target.start.script) return nullptr;
  const Signature signature = target.form ? target.form->GetSignature() : Signature{TypeOf<void>()};
  const auto refuse = [&](const std::string& cause) {
    runtime.Fail(Join(cause, " in a call of ", RoutineText(called.Name(), *target.form)));
    return nullptr;
  };
  if (target.form && count != signature.count)
    return refuse(Join("expected ", Plural(signature.count, "argument"), ", but got ", count));
  Slot slots[kMostSlots] = {};
  for (std::uint32_t index = 0; index < signature.count; ++index) {
    const Type& type = *signature.parameters[index];
    if (!FromValue(runtime, argument(index), type, Rules::Stack, slots + index))
      return refuse(Join("argument ", index + 1, ": ", MismatchText(runtime, argument(index), type)));
    runtime.pointees.Add(argument(index));
  }
  auto* coroutine = runtime.heap.New<Coroutine>(target.start);
  if (!coroutine) {
    runtime.OutOfMemory();
    return nullptr;
  }
  coroutine->PrepareWith(runtime, [&] { PushArguments(runtime, target.form, signature, slots); });
  return runtime.state.failed ? nullptr : coroutine;
}

}  // namespace scriptengine::detail::sequence
