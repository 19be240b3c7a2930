// Calls functions on a thread and carries their errors. An error stays pending while C functions return, so the first
// one of an inner call is also the first of each call around it, until PCall or the outermost operation takes it.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string_view>
#include <utility>

#include "support/config.h"
#include "support/reporter.h"
#include "support/text.h"
#include "values/heap.h"
#include "values/metamethods.h"

namespace scriptengine::detail {

SCRIPTENGINE_COLD SCRIPTENGINE_API void Heap::Record(const Failure& failure, const Value* thrown) {
  if (fault_) return;
  const Fault* fault = Access::FaultOf(failure);
  fault_ = fault ? CopyFault(*fault) : NewFault(ErrorKind::Usage, "a success was raised as an error");
  hasThrown_ = thrown != nullptr;
  thrown_ = ValueAt(thrown);
}

SCRIPTENGINE_COLD SCRIPTENGINE_API void Heap::RecordExhausted() { Record(memory_.Exhausted()); }

SCRIPTENGINE_API Failure Heap::TakeError() {
  thrown_ = Value();
  return Access::Adopt(std::exchange(fault_, nullptr));
}

SCRIPTENGINE_API Failure Heap::TakeError(Thread& thread, std::ptrdiff_t slot) {
  if (!hasThrown_) {
    String* message = Intern(fault_->diagnostic.message);
    thrown_ = Value::Of(Tag::String, message ? message : outOfMemory_);
  }
  thread.base[slot] = thrown_;
  return TakeError();
}

SCRIPTENGINE_COLD SCRIPTENGINE_API Failure Heap::SettleError() {
  return InsideCall() ? PeekError() : reporter_.Report(TakeError());
}

SCRIPTENGINE_COLD SCRIPTENGINE_API void Heap::ReportIfOutside() {
  if (!InsideCall()) reporter_.Report(TakeError());
}

// Checks an unusual call. If the slot holds an object with __call, it puts that handler in front.
SCRIPTENGINE_NOINLINE SCRIPTENGINE_API bool Heap::PrepareCall(Thread& thread, std::ptrdiff_t slot) {
  if (fault_) return false;
  if (memory_.InAllocator()) {
    Record(Fail(ErrorKind::Usage, "Call: the engine cannot call a function from inside its allocator"));
    return false;
  }
  if (depth_ >= depthLimit_) {
    Record(Fail(ErrorKind::Limit,
                Join("calls through the stack nest too deeply (limits.reentryDepth is ", depthLimit_, ")")));
    return false;
  }
  const Value* handler = HandlerOf(thread.base[slot], Metamethod::Call);
  if (!handler || handler->tag != Tag::Function) {
    RefuseOperand(*this, "Call", "call", thread.base[slot]);
    return false;
  }
  Push(thread, *handler);
  if (fault_) return false;
  std::rotate(thread.base + slot, thread.top - 1, thread.top);
  return true;
}

class CallScope {
 public:
  CallScope(int& depth, HostGuard& guard, std::uintptr_t frame)
      : depth_(depth), guard_(guard), outerFrame_(std::exchange(guard.stackFunctionFrame, frame)) {
    ++depth_;
  }
  CallScope(const CallScope&) = delete;
  CallScope& operator=(const CallScope&) = delete;
  ~CallScope() {
    --depth_;
    guard_.stackFunctionFrame = outerFrame_;
  }

 private:
  int& depth_;
  HostGuard& guard_;
  std::uintptr_t outerFrame_;
};

SCRIPTENGINE_COLD inline void RefuseResultCount(Heap& heap, int count, std::ptrdiff_t available) {
  heap.Record(Fail(ErrorKind::Usage,
                   Join("Call: a C function returned ", count, " as its number of results, but its frame holds ",
                        Plural(static_cast<std::size_t>(available), "value"))));
}

SCRIPTENGINE_API bool Heap::Invoke(Thread& thread, int arguments, int results) {
  const std::ptrdiff_t slot = thread.top - thread.base - arguments - 1;
  HostGuard& guard = reporter_.Guard();
  const std::uintptr_t here = StackAddress();
  if (SCRIPTENGINE_UNLIKELY(depth_ > 0 && !guard.nesting.IsInside(here, guard.stackFunctionFrame)))
    Record(HostGuard::NotNested());
  const bool usual =
      !fault_ && depth_ < depthLimit_ && thread.base[slot].tag == Tag::Function && !memory_.InAllocator();
  int count = 0;
  if (usual || PrepareCall(thread, slot)) {
    Object* callee = thread.base[slot].object;
    auto* closure = callee->objectKind == ObjectKind::Closure ? static_cast<CClosure*>(callee) : nullptr;
    const Pin pin(*this, Value::Of(Tag::Thread, &thread));
    const StackWindow window(thread, thread.base + slot + 1, closure);
    const CallScope scope(depth_, guard, here);
    guard.Call([&] { count = closure ? closure->function(thread) : static_cast<Native*>(callee)->Call(thread); },
               [this](const Failure& failure) { Record(failure); });
    const std::ptrdiff_t available = thread.top - thread.frame;
    if (SCRIPTENGINE_UNLIKELY(count < 0 || count > available)) RefuseResultCount(*this, count, available);
  }
  if (!fault_) {
    const int kept = results == kMultipleResults ? count : std::min(count, results);
    const Value* from = thread.top - count;
    Value* to = thread.base + slot;
    for (int at = 0; at < kept; ++at) CopyValue(*to++, from[at]);
    thread.top = to;
    if (kept >= results) return true;
    PushNils(thread, static_cast<std::size_t>(results - kept));
    if (!fault_) return true;
  }
  thread.top = thread.base + slot;
  return false;
}

SCRIPTENGINE_API Value Heap::InvokeHandler(Thread& thread, const Value& handler, const Value& first,
                                           const Value& second, const Value* third) {
  const Pin pins[] = {{*this, handler}, {*this, first}, {*this, second}, {*this, ValueAt(third)}};
  const int arguments = third ? 3 : 2;
  if (!fault_ && !Reserve(thread, 4)) RecordExhausted();
  if (fault_) return {};
  for (int at = 0; at <= arguments; ++at) CopyValue(*thread.top++, pins[at].Get());
  return Invoke(thread, arguments, 1) ? *--thread.top : Value();
}

SCRIPTENGINE_API Result<Value> Heap::Lookup(Table* table, std::string_view name) {
  if (const Value* value = table->FindName(name, HashText(name))) return *value;
  if (!HandlerIn(table->metatable, Metamethod::Index)) return Value();
  if (fault_) return PeekError();
  const Pin pin(*this, Value::Of(Tag::Table, table));
  String* key = Intern(name);
  if (!key) return memory_.Exhausted();
  const Value value = IndexValue(main_, "GetField", pin.Get(), Value::Of(Tag::String, key));
  if (fault_) return TakeError();
  return value;
}

// The thread always has room for a handler and its object, so a finaliser starts even when memory has run out.
SCRIPTENGINE_API void Heap::RunFinalizers(std::size_t most) {
  Thread& thread = finalizerThread_;
  finalizing_ = true;
  for (; due_ && most > 0; --most) {
    const Value object = due_->object;
    memory_.Release(std::exchange(due_, due_->next), sizeof(Finalizer));
    const Value* handler = HandlerOf(object, Metamethod::Gc);
    if (!handler || handler->tag != Tag::Function) continue;
    thread.globals = Globals();
    thread.top = thread.frame = thread.base;
    *thread.top++ = *handler;
    *thread.top++ = object;
    if (Invoke(thread, 1, 0)) continue;
    const Failure failure = TakeError();
    DiagnosticOf(failure).message.insert(0, "in __gc: ");
    reporter_.Report(failure);
  }
  finalizing_ = false;
}

}  // namespace scriptengine::detail
