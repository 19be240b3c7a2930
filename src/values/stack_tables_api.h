// The operations of Stack on tables, metatables and environments. The common cases come first and check no more
// than they must; each falls back on the general rule in metamethods.h.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "support/config.h"
#include "values/metamethods.h"
#include "values/stack.h"
#include "values/stack_operation.h"

namespace scriptengine {
namespace detail {

// Pushes what a Find function found.
SCRIPTENGINE_ALWAYS_INLINE void PushFound(Thread& thread, const Value* found) {
  static constexpr Value kNil{};
  thread.heap->Push(thread, found ? *found : kNil);
}

// Nil when out of memory.
inline Value NameAsKey(Heap& heap, std::string_view name, std::uint32_t hash) {
  String* key = heap.Intern(name, hash);
  if (!key) heap.calls.RecordExhausted();
  return key ? Value::Of(Tag::String, key) : Value();
}

// Searches on from a table that lacks the name, as long as __index is a table; that needs no string for the name.
inline void PushInheritedField(Thread& thread, int index, Table* table, std::string_view name, std::uint32_t hash) {
  Heap& heap = *thread.heap;
  for (int step = 1; table && step < kLongestHandlerChain; ++step) {
    const Value* handler = heap.HandlerIn(table->metatable, Metamethod::Index);
    if (!handler) return PushFound(thread, nullptr);
    if (handler->tag != Tag::Table) break;
    table = AsTable(*handler);
    if (const Value* found = table->FindName(name, hash)) return PushFound(thread, found);
  }
  const Value object = StackOperation(thread, "GetField").Required(index);
  const Value key = NameAsKey(heap, name, hash);
  heap.Push(thread, IndexValue(thread, "GetField", object, key));
  StepKeeping(thread);
}

inline void AssignField(Thread& thread, int index, std::string_view name, std::uint32_t hash) {
  const StackOperation operation(thread, "SetField");
  if (!operation.Has(1)) return;
  Heap& heap = *thread.heap;
  Table* table = StackOperation::TableAt(thread, index);
  const Value key = NameAsKey(heap, name, hash);
  if (table && !heap.HandlerIn(table->metatable, Metamethod::NewIndex)) {
    RawAssign(heap, operation.Name(), table, key, thread.top[-1]);
  } else {
    AssignIndex(thread, operation.Name(), operation.Required(index), key, thread.top[-1]);
  }
  --thread.top;
  StepKeeping(thread);
}

SCRIPTENGINE_NOINLINE inline void RawAssignTop(Thread& thread, const char* name, int index, const Value* givenKey) {
  const StackOperation operation(thread, name);
  const int operands = givenKey ? 1 : 2;
  Table* table = operation.Has(operands) ? operation.RequiredTable(index) : nullptr;
  if (table) RawAssign(*thread.heap, name, table, givenKey ? *givenKey : thread.top[-2], thread.top[-1]);
  DropValues(thread, operands);
  thread.heap->calls.Settle();
}

// Where a value keeps its environment; null if it has none of its own.
inline Table** EnvironmentPlace(const Value& value) {
  if (!value.IsObject()) return nullptr;
  switch (value.object->objectKind) {
    case ObjectKind::Closure: return &static_cast<CClosure*>(value.object)->environment;
    case ObjectKind::Userdata: return &static_cast<Userdata*>(value.object)->environment;
    case ObjectKind::Thread: return &static_cast<Thread*>(value.object)->globals;
    default: return nullptr;
  }
}

}  // namespace detail

SCRIPTENGINE_API Result<> Stack::GetTable(int index) {
  const detail::StackOperation operation(*this, "GetTable");
  detail::Thread& thread = detail::StackAccess::ThreadOf(*this);
  detail::Value value;
  if (operation.Has(1)) value = detail::IndexValue(thread, operation.Name(), operation.Required(index), top[-1]);
  detail::ReplaceOperands(thread, 1, value);
  return heap->calls.Conclude();
}

SCRIPTENGINE_API Result<> Stack::GetField(int index, std::string_view name) {
  detail::Thread& thread = detail::StackAccess::ThreadOf(*this);
  const std::uint32_t hash = detail::HashText(name);
  detail::Table* table = detail::StackOperation::TableAt(*this, index);
  if (const detail::Value* found = table ? table->FindName(name, hash) : nullptr) {
    heap->Push(thread, *found);
  } else {
    detail::PushInheritedField(thread, index, table, name, hash);
  }
  return heap->calls.Conclude();
}

SCRIPTENGINE_API void Stack::RawGet(int index) {
  const detail::StackOperation operation(*this, "RawGet");
  detail::Table* table = operation.Has(1) ? operation.RequiredTable(index) : nullptr;
  const detail::Value* found = table ? table->Find(top[-1]) : nullptr;
  if (found) return detail::CopyValue(top[-1], *found);
  detail::ReplaceOperands(detail::StackAccess::ThreadOf(*this), 1, detail::Value());
  heap->calls.Settle();
}

SCRIPTENGINE_API void Stack::RawGetI(int index, std::int64_t key) {
  const detail::Table* table = detail::StackOperation::TableAt(*this, index);
  if (table && table->InArray(key) && top < pushLimit) return detail::CopyValue(*top++, table->array[key - 1]);
  RawGetISlowly(index, key);
}

SCRIPTENGINE_API void Stack::RawGetISlowly(int index, std::int64_t key) {
  const detail::Table* table = detail::StackOperation(*this, "RawGetI").RequiredTable(index);
  detail::PushFound(detail::StackAccess::ThreadOf(*this), table ? table->FindInteger(key) : nullptr);
  heap->calls.Settle();
}

SCRIPTENGINE_API void Stack::CreateTable(int elements, int fields) {
  const auto size = [](int count) { return static_cast<std::size_t>(std::max(count, 0)); };
  detail::PushNewObject(detail::StackAccess::ThreadOf(*this), detail::Tag::Table,
                        heap->NewTable(size(elements), size(fields)));
}

SCRIPTENGINE_API void* Stack::NewUserdata(std::size_t bytes) {
  detail::Thread& thread = detail::StackAccess::ThreadOf(*this);
  // While an error is pending its finaliser could not be set, so the host must not get to build anything in it.
  detail::Userdata* userdata = heap->calls.Failing() ? nullptr : heap->NewUserdata(bytes);
  if (userdata) userdata->environment = detail::StackAccess::EnvironmentOf(thread);
  return detail::PushNewObject(thread, detail::Tag::Userdata, userdata) ? userdata->Data() : nullptr;
}

SCRIPTENGINE_API Stack* Stack::NewThread() {
  detail::Thread& thread = detail::StackAccess::ThreadOf(*this);
  detail::Thread* made = heap->NewThread();
  if (made) made->globals = thread.globals;
  return detail::PushNewObject(thread, detail::Tag::Thread, made) ? made : nullptr;
}

SCRIPTENGINE_API bool Stack::GetMetatable(int index) {
  const auto value = detail::StackOperation(*this, "GetMetatable").Read(index);
  detail::Table* metatable = value ? heap->MetatableOf(*value) : nullptr;
  if (metatable) detail::StackAccess::Push(*this, detail::Value::Of(detail::Tag::Table, metatable));
  return metatable != nullptr;
}

SCRIPTENGINE_API void Stack::GetFEnv(int index) {
  const detail::Value value = detail::StackOperation(*this, "GetFEnv").Required(index);
  detail::Table** place = detail::EnvironmentPlace(value);
  detail::StackAccess::Push(*this, place ? detail::Value::Of(detail::Tag::Table, *place) : detail::Value());
}

SCRIPTENGINE_API bool Stack::Next(int index) {
  const detail::StackOperation operation(*this, "Next");
  detail::Thread& thread = detail::StackAccess::ThreadOf(*this);
  const detail::Table* table = operation.Has(1) ? operation.RequiredTable(index) : nullptr;
  std::size_t position = 0;
  detail::Value value;
  if (table && !table->PositionAfter(top[-1], position)) {
    operation.Refuse("the key on top is not in the table");
  } else if (table && table->Advance(position, top[-1], value)) {
    const int before = GetTop();
    heap->Push(thread, value);
    if (GetTop() > before) {
      heap->calls.Settle();
      return true;
    }
  }
  detail::DropValues(thread, 1);
  heap->calls.Settle();
  return false;
}

SCRIPTENGINE_API Result<> Stack::SetTable(int index) {
  const detail::StackOperation operation(*this, "SetTable");
  detail::Thread& thread = detail::StackAccess::ThreadOf(*this);
  if (operation.Has(2)) detail::AssignIndex(thread, operation.Name(), operation.Required(index), top[-2], top[-1]);
  detail::DropValues(thread, 2);
  return heap->calls.Conclude();
}

SCRIPTENGINE_API Result<> Stack::SetField(int index, std::string_view name) {
  const std::uint32_t hash = detail::HashText(name);
  detail::Table* table = detail::StackOperation::TableAt(*this, index);
  detail::Value* place = table ? table->FindName(name, hash) : nullptr;
  if (place && top != frame && !heap->calls.Failing()) {
    heap->Store(table, place, *--top);
    return {};
  }
  detail::AssignField(detail::StackAccess::ThreadOf(*this), index, name, hash);
  return heap->calls.Conclude();
}

SCRIPTENGINE_API void Stack::RawSet(int index) {
  detail::Table* table = detail::StackOperation::TableAt(*this, index);
  detail::Value* place = table && GetTop() >= 2 && !heap->calls.Failing() ? table->Find(top[-2]) : nullptr;
  if (!place) return detail::RawAssignTop(detail::StackAccess::ThreadOf(*this), "RawSet", index, nullptr);
  top -= 2;
  heap->Store(table, place, top[1]);
}

SCRIPTENGINE_API void Stack::RawSetI(int index, std::int64_t key) {
  detail::Table* table = detail::StackOperation::TableAt(*this, index);
  const bool isUnusual = SCRIPTENGINE_UNLIKELY(!table) || SCRIPTENGINE_UNLIKELY(!table->InArray(key)) ||
                         SCRIPTENGINE_UNLIKELY(top == frame) || SCRIPTENGINE_UNLIKELY(heap->calls.Failing());
  if (!isUnusual) return heap->Store(table, table->array + (key - 1), *--top);
  const detail::Value boxed = detail::Value::Integer(key);
  detail::RawAssignTop(detail::StackAccess::ThreadOf(*this), "RawSetI", index, &boxed);
}

SCRIPTENGINE_API bool Stack::SetMetatable(int index) {
  const detail::StackOperation operation(*this, "SetMetatable");
  if (operation.Has(1)) {
    const detail::Value value = operation.Required(index);
    detail::Table* metatable = detail::StackOperation::TableAt(*this, -1);
    if (!metatable && !top[-1].IsNil()) operation.RefuseType("a table or nil on top", top[-1]);
    if (!heap->calls.Failing() && !heap->SetMetatable(value, metatable)) heap->calls.RecordExhausted();
    --top;
  }
  return static_cast<bool>(heap->calls.Conclude());
}

SCRIPTENGINE_API bool Stack::SetFEnv(int index) {
  const detail::StackOperation operation(*this, "SetFEnv");
  detail::Table** place = nullptr;
  if (operation.Has(1)) {
    const detail::Value value = operation.Required(index);
    detail::Table* environment = operation.RequiredTable(-1);
    if (!heap->calls.Failing()) place = detail::EnvironmentPlace(value);
    if (place) {
      *place = environment;
      heap->Touch(static_cast<detail::Traced*>(value.object));
    }
    --top;
  }
  heap->calls.Settle();
  return place != nullptr;
}

}  // namespace scriptengine
