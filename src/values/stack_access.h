// The way from a public Stack to its thread and heap, for the parts above values/.
#pragma once

#include <cstdint>
#include <utility>

#include "support/config.h"
#include "support/optional.h"
#include "support/result.h"
#include "values/heap.h"
#include "values/stack.h"
#include "values/thread.h"

namespace scriptengine::detail {

struct StackAccess {
  static Thread& ThreadOf(Stack& stack) { return static_cast<Thread&>(stack); }
  static const Thread& ThreadOf(const Stack& stack) { return static_cast<const Thread&>(stack); }
  static Heap& HeapOf(Stack& stack) { return *ThreadOf(stack).heap; }

  // Outside a C function the environment is the globals.
  static Table* EnvironmentOf(const Thread& thread) {
    return thread.closure ? thread.closure->environment : thread.globals;
  }

  // The slot of a stack index or an upvalue; else null.
  SCRIPTENGINE_ALWAYS_INLINE static Value* SlotOf(const Stack& stack, int index) {
    const Thread& thread = ThreadOf(stack);
    const std::ptrdiff_t count = thread.top - thread.frame;
    if (index > 0) return index <= count ? thread.frame + (index - 1) : nullptr;
    if (index < 0 && index >= -count) return thread.top + index;
    if (!SCRIPTENGINE_UNLIKELY(index < kGlobalsIndex && thread.closure)) return nullptr;
    const auto upvalue = static_cast<std::uint32_t>(kGlobalsIndex - index - 1);
    return upvalue < thread.closure->UpvalueCount() ? thread.closure->Upvalues() + upvalue : nullptr;
  }

  // Null unless the index is that of the registry, the environment or the globals.
  static Table* PseudoTable(const Stack& stack, int index) {
    const Thread& thread = ThreadOf(stack);
    if (index == kGlobalsIndex) return thread.globals;
    if (index == kRegistryIndex) return thread.heap->registry;
    return index == kEnvironIndex ? EnvironmentOf(thread) : nullptr;
  }

  static Optional<Value> Find(const Stack& stack, int index) {
    if (const Value* place = SlotOf(stack, index)) return *place;
    if (Table* table = PseudoTable(stack, index)) return Value::Of(Tag::Table, table);
    return std::nullopt;
  }

  // Nil if there is none.
  static Value At(const Stack& stack, int index) { return Find(stack, index).value_or(Value()); }

  // The value is safe during it.
  static void Push(Stack& stack, const Value& value) {
    HeapOf(stack).Push(ThreadOf(stack), value);
    HeapOf(stack).calls.Settle();
  }

  // As Stack::Error, but the call fails with this very diagnostic.
  static int Raise(Stack& stack, const Failure& failure) {
    HeapOf(stack).calls.Record(failure);
    HeapOf(stack).calls.Settle();
    return 0;
  }

  // Outside any C function it reports the failure; inside one it records it, unless an earlier one is pending.
  static Failure Report(Stack& stack, Failure failure) {
    Heap& heap = HeapOf(stack);
    if (!heap.calls.InsideCall()) return heap.GetReporter().Report(std::move(failure));
    heap.calls.Record(failure);
    return failure;
  }
};

// Calls the function under the top `arguments` values of a run's thread, on that thread's face. Leaves its first
// result, or nil, in its place, and gives whether there was one. A failure is returned and not reported.
inline Result<bool> CallOnFace(Thread& run, std::uint32_t arguments) {
  Heap& heap = *run.heap;
  Thread* const face = heap.FaceOf(run);
  if (!face || !heap.Reserve(*face, std::size_t{arguments} + 1)) return heap.GetMemory().Exhausted();
  const std::ptrdiff_t below = face->top - face->base;
  for (const Value* value = run.top - arguments - 1; value != run.top; ++value) CopyValue(*face->top++, *value);
  run.top -= arguments;
  const Result<> called = face->PCall(static_cast<int>(arguments), kMultipleResults);
  const bool gave = called && face->top - face->base > below;
  CopyValue(run.top[-1], gave ? face->base[below] : Value());
  face->top = face->base + below;
  if (!called) return called.Propagate();
  return gave;
}

}  // namespace scriptengine::detail
