// Checks the operands of one public Stack operation. A check that fails leaves an error that names the operation
// pending; the operation then restores the stack's shape and settles last, because a handler may use the stack.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "support/config.h"
#include "support/optional.h"
#include "support/text.h"
#include "values/heap.h"
#include "values/metamethods.h"
#include "values/stack_access.h"

namespace scriptengine::detail {

class StackOperation {
 public:
  StackOperation(const Stack& stack, const char* name) : stack_(stack), name_(name) {}

  const char* Name() const { return name_; }

  SCRIPTENGINE_COLD void Refuse(std::string_view cause) const {
    StackAccess::ThreadOf(stack_).heap->calls.Record(Fail(ErrorKind::Usage, Join(name_, ": ", cause)));
  }

  SCRIPTENGINE_COLD void RefuseIndex(int index) const {
    if (index < kGlobalsIndex) return Refuse(Join("the running function has no upvalue ", kGlobalsIndex - index));
    if (index <= kRegistryIndex) return Refuse("a pseudo-index cannot be used here");
    Refuse(Join("there is no value at index ", index, "; ", Holdings()));
  }

  SCRIPTENGINE_COLD void RefuseType(std::string_view wanted, const Value& found) const {
    Refuse(Join("expected ", wanted, ", not a ", TypeNameOf(found), " value"));
  }

  SCRIPTENGINE_COLD void RefuseNumber(const Value& number) const {
    const std::string message = Join(name_, ": ", NumberText(number).View(), " does not fit in a 64-bit integer");
    StackAccess::ThreadOf(stack_).heap->calls.Record(Fail(ErrorKind::Runtime, message));
  }

  // Whether the frame holds `count` operands.
  bool Has(std::int64_t count) const {
    if (SCRIPTENGINE_UNLIKELY(count < 0 || count > stack_.GetTop())) {
      RefuseCount(count);
      return false;
    }
    return true;
  }

  // A value that may be absent: only an index that could never hold one is an error.
  Optional<Value> Find(int index) const {
    const Optional<Value> value = StackAccess::Find(stack_, index);
    if (!value && index <= 0 && index > kGlobalsIndex) RefuseIndex(index);
    return value;
  }

  // As Find, for an operation that changes nothing and so can settle at once.
  Optional<Value> Read(int index) const {
    const Optional<Value> value = Find(index);
    if (!value) StackAccess::ThreadOf(stack_).heap->calls.Settle();
    return value;
  }

  // Nil after an error.
  Value Required(int index) const {
    const Optional<Value> value = StackAccess::Find(stack_, index);
    if (!value) RefuseIndex(index);
    return value.value_or(Value());
  }

  // The slot of an index that is not a pseudo-index; null after an error.
  Value* Slot(int index) const {
    Value* slot = index > kRegistryIndex ? StackAccess::SlotOf(stack_, index) : nullptr;
    if (!slot) RefuseIndex(index);
    return slot;
  }

  // Null after an error.
  Table* RequiredTable(int index) const {
    Table* table = TableAt(stack_, index);
    if (!table) RefuseType("a table", Required(index));
    return table;
  }

  // Null if there is none, which is no error.
  SCRIPTENGINE_ALWAYS_INLINE static Table* TableAt(const Stack& stack, int index) {
    const Value* place = StackAccess::SlotOf(stack, index);
    if (SCRIPTENGINE_UNLIKELY(!place)) return StackAccess::PseudoTable(stack, index);
    return place->tag == Tag::Table ? AsTable(*place) : nullptr;
  }

 private:
  std::string Holdings() const {
    return Join("the frame holds ", Plural(static_cast<std::size_t>(stack_.GetTop()), "value"));
  }

  SCRIPTENGINE_COLD void RefuseCount(std::int64_t count) const {
    if (count < 0) return Refuse(Join("the count ", count, " is negative"));
    Refuse(Join("stack underflow: it needs ", Plural(static_cast<std::size_t>(count), "value"), ", but ", Holdings()));
  }

  const Stack& stack_;
  const char* name_;
};

// Pops `count` values, or as many as there are.
inline void DropValues(Thread& thread, std::int64_t count) {
  thread.top -= static_cast<std::ptrdiff_t>(std::clamp<std::int64_t>(count, 0, thread.GetTop()));
}

// Pops the operands and pushes the result, which is safe during it.
inline void ReplaceOperands(Thread& thread, std::int64_t count, Value result) {
  DropValues(thread, count);
  thread.heap->Push(thread, result);
}

// Pays the collector. A finaliser may drop any reference, so what the operation goes on to use is kept through it.
inline void StepKeeping(Thread& thread, const Value& result = {}) {
  Heap& heap = *thread.heap;
  if (!heap.IsStepDue()) return;
  const Heap::Pin pins[] = {{heap, Value::Of(Tag::Thread, &thread)}, {heap, result}};
  heap.Step();
}

// Ends an operation that makes an object: pushes it, or nil if there is none, and pays the collector.
// True if the object is on the stack.
inline bool PushNewObject(Thread& thread, Tag tag, Object* object) {
  Heap& heap = *thread.heap;
  const int before = thread.GetTop();
  if (!object) heap.calls.RecordExhausted();
  heap.Push(thread, object ? Value::Of(tag, object) : Value());
  const bool pushed = object && thread.GetTop() > before;
  if (SCRIPTENGINE_UNLIKELY(heap.calls.Failing())) {
    heap.calls.Settle();
    return pushed;
  }
  StepKeeping(thread, Value::Of(tag, object));
  return pushed;
}

}  // namespace scriptengine::detail
