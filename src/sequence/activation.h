// A run of a script in progress, and what its calls have left to do when they end.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <utility>

#include "sequence/program.h"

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

  // Nothing else of this kind ever lies on a run's thread.
  static bool IsIn(const Value& value) {
    return value.tag == Tag::Userdata && AsNative(value) && RoleOf(value) == Role::Other;
  }
};

// Something that belongs to one call of a label or routine: its parameters, or a call that it has deferred.
class CallPart : public Native {
 public:
  explicit CallPart(bool deferred) : isDeferred(deferred) {}

  SCRIPTENGINE_COLD void Trace(Heap& heap) override {
    heap.Mark(older);
    heap.Mark(runner);
    heap.Mark(start.script);
  }

  CallPart* older = nullptr;
  Object* runner = nullptr;  // The script or coroutine whose run it is.
  Point start;               // The deferred call, or where each round of a Repeat begins.
  std::int32_t depth = 0;    // Of the call.
  bool isDeferred;
};

// The parameters of a call. Their bytes never move, so a host function may be given their addresses.
class CallFrame final : public CallPart {
 public:
  CallFrame(RoutineForm& of, Variable& bytes) : CallPart(false), form(of), block(bytes) {}

  SCRIPTENGINE_COLD void Trace(Heap& heap) override {
    CallPart::Trace(heap);
    heap.Mark(&form);
    heap.Mark(&block);
  }

  Rounds& GetRounds() { return *reinterpret_cast<Rounds*>(block.bytes); }

  // The second half of the block holds the arguments of a Repeat, with which each round starts afresh.
  void SaveArguments() { std::memcpy(block.bytes + block.size / 2, block.bytes, form.size); }

  // False if there is none.
  bool NextRound() {
    const Rounds rounds = GetRounds();
    if (rounds.count == 0 || rounds.current >= rounds.count - 1) return false;
    std::memcpy(block.bytes, block.bytes + block.size / 2, form.size);
    GetRounds().current = rounds.current + 1;
    if (form.parameters.empty()) return true;
    const Scalar type = form.parameters[0]->scalar;
    StoreScalar(type, block.bytes + form.offsets[0], Convert(type, Scalar::I32, ToSlot(rounds.current + 1)));
    return true;
  }

  RoutineForm& form;
  Variable& block;
};

// The code at `start` makes the call, once these values are back on the thread.
class DeferredCall final : public CallPart {
 public:
  explicit DeferredCall(Memory& memory) : CallPart(true), values(memory) {}

  SCRIPTENGINE_COLD void Trace(Heap& heap) override {
    CallPart::Trace(heap);
    const Pointees& pointees = Runtime::Of(heap).pointees;
    for (const Value& value : values) {
      pointees.MarkThrough(value);
      if (value.tag == Tag::Integer) pointees.MarkAddressesIn(&value.bits, sizeof value.bits);  // A register's pointer.
    }
  }

  Vector<Value> values;
  const CallFrame* frame = nullptr;  // The newest among the older parts, which is found from here in one step.
};

// Its thread holds the `depth` points to return to, each above the temporaries of the statement that made the call.
struct Activation {
  Point next;                 // Where to go when the code returns; null for the innermost point to return to.
  CallPart* parts = nullptr;  // The newest. It is also the link's owner, and so keeps the rest alive.
  std::int32_t depth = 0;
  bool maySuspend = false;
  bool suspended = false;
  bool inStatement = false;  // The call that suspended it is a statement, so its result is the last result.

  bool isYield = false;  // That call is a Yield.

  static Activation& Of(const Runtime& runtime) { return *static_cast<Activation*>(runtime.state.scope->context); }

  void Push(RunLink& link, CallPart& part, std::int32_t ofDepth) {
    part.runner = parts ? parts->runner : link.owner;
    part.older = parts;
    part.depth = ofDepth;
    link.owner = parts = &part;
  }

  void Pop(RunLink& link) {
    CallPart& part = *parts;
    parts = std::exchange(part.older, nullptr);
    link.owner = parts ? parts : part.runner;
    part.runner = nullptr;
  }
};

// Gives the innermost run a zeroed frame for a call at that depth. Null leaves a failure pending.
inline CallFrame* PushFrame(Runtime& runtime, RoutineForm& form, std::int32_t depth) {
  Heap& heap = runtime.heap;
  CallFrame* frame = nullptr;
  if (form.spares.empty()) {
    constexpr std::size_t kMostSpares = 8;
    form.spares.reserve(kMostSpares);  // Now, since the end of a call must not fail.
    heap.StepWithoutFinalizers();
    Variable* block = Variable::NewBuffer(heap, 2 * form.size, {});
    if (!block) {
      runtime.OutOfMemory();
      return nullptr;
    }
    const Heap::Pin pin(heap, block->AsValue());
    if ((frame = heap.New<CallFrame>(form, *block)) == nullptr) {
      runtime.OutOfMemory();
      return nullptr;
    }
    ListPointee(runtime, block->AsValue());
  } else {
    frame = static_cast<CallFrame*>(form.spares.back());
    form.spares.pop_back();
  }
  Activation::Of(runtime).Push(*runtime.state.scope, *frame, depth);
  return frame;
}

inline void PopFrame(RunLink& link, Activation& run) {
  auto& frame = static_cast<CallFrame&>(*run.parts);
  run.Pop(link);
  frame.start = {};
  std::memset(frame.block.bytes, 0, frame.block.size);
  if (frame.form.spares.size() < frame.form.spares.capacity()) frame.form.spares.push_back(&frame);
}

// Runs the code from that point until it returns to the driver.
SCRIPTENGINE_ALWAYS_INLINE void RunFrom(RunLink& link, Point point) {
  link.code = point.script;
  const Slot entry = point.entry;
  point.script->executor.Run(point.script->routine, &entry);
}

// The last result of a run that has not called anything.
inline Value NoResultYet() { return NumberValue(Scalar::I32, 0); }

// At the end of a run, or when it is suspended.
SCRIPTENGINE_ALWAYS_INLINE void TakeLastResult(RunState& state, Value& to) {
  CopyValue(to, state.last);
  state.last.tag = Tag::Nil;
}

}  // namespace scriptengine::detail::sequence
