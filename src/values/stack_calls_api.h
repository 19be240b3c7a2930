// The members of StackCalls.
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

SCRIPTENGINE_COLD SCRIPTENGINE_API void StackCalls::Record(const Failure& failure, const Value* thrown) {
  if (fault_) return;
  const Fault* fault = Access::FaultOf(failure);
  fault_ = fault ? CopyFault(*fault) : NewFault(ErrorKind::Usage, "a success was raised as an error");
  hasThrown_ = thrown != nullptr;
  thrown_ = thrown ? *thrown : Value();
}

SCRIPTENGINE_COLD SCRIPTENGINE_API void StackCalls::RecordExhausted() { Record(heap_.GetMemory().Exhausted()); }

SCRIPTENGINE_API Failure StackCalls::TakeError() {
  thrown_ = Value();
  return Access::OwnerOf(std::exchange(fault_, nullptr));
}

SCRIPTENGINE_API Failure StackCalls::TakeError(Thread& thread, std::ptrdiff_t slot) {
  if (!hasThrown_) {
    String* message = heap_.Intern(fault_->diagnostic.message);
    thrown_ = Value::Of(Tag::String, message ? message : heap_.OutOfMemoryText());
  }
  thread.base[slot] = thrown_;
  return TakeError();
}

SCRIPTENGINE_COLD SCRIPTENGINE_API Failure StackCalls::SettleError() {
  return InsideCall() ? PeekError() : heap_.GetReporter().Report(TakeError());
}

SCRIPTENGINE_COLD SCRIPTENGINE_API void StackCalls::ReportIfOutside() {
  if (!InsideCall()) heap_.GetReporter().Report(TakeError());
}

// Checks an unusual call. If the slot holds an object with __call, it puts that handler in front.
SCRIPTENGINE_API bool StackCalls::PrepareCall(Thread& thread, std::ptrdiff_t slot) {
  if (fault_) return false;
  if (heap_.GetMemory().InAllocator()) {
    Record(Fail(ErrorKind::Usage, "Call: the engine cannot call a function from inside its allocator"));
    return false;
  }
  if (depth_ >= depthLimit_) {
    Record(Fail(ErrorKind::Limit,
                Join("calls through the stack nest too deeply (limits.reentryDepth is ", depthLimit_, ")")));
    return false;
  }
  const Value* handler = heap_.HandlerOf(thread.base[slot], Metamethod::Call);
  if (!handler || handler->tag != Tag::Function) {
    RefuseOperand(heap_, "Call", "call", thread.base[slot]);
    return false;
  }
  heap_.Push(thread, *handler);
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
  heap.calls.Record(Fail(ErrorKind::Usage,
                         Join("Call: a C function returned ", count, " as its number of results, but its frame holds ",
                              Plural(static_cast<std::size_t>(available), "value"))));
}

SCRIPTENGINE_API bool StackCalls::Invoke(Thread& thread, int arguments, int results) {
  const std::ptrdiff_t slot = thread.top - thread.base - arguments - 1;
  HostGuard& guard = heap_.GetReporter().Guard();
  const std::uintptr_t here = StackAddress();
  if (SCRIPTENGINE_UNLIKELY(depth_ > 0 && !guard.nesting.IsInside(here, guard.stackFunctionFrame)))
    Record(HostGuard::NotNested());
  const bool usual =
      !fault_ && depth_ < depthLimit_ && thread.base[slot].tag == Tag::Function && !heap_.GetMemory().InAllocator();
  int count = 0;
  if (usual || PrepareCall(thread, slot)) {
    Object* callee = thread.base[slot].object;
    auto* closure = callee->objectKind == ObjectKind::Closure ? static_cast<CClosure*>(callee) : nullptr;
    const Heap::Pin pin(heap_, Value::Of(Tag::Thread, &thread));
    const StackWindow window(thread, thread.base + slot + 1, closure);
    const CallScope scope(depth_, guard, here);
    guard.Call(
        [&] {
          count =
              closure ? closure->function(thread) : CallVirtual(&Native::Call, *static_cast<Native*>(callee), thread);
        },
        [this](const Failure& failure) { Record(failure); });
    const std::ptrdiff_t available = thread.top - thread.frame;
    if (SCRIPTENGINE_UNLIKELY(count < 0 || count > available)) RefuseResultCount(heap_, count, available);
  }
  if (!fault_) {
    const int kept = results == kMultipleResults ? count : std::min(count, results);
    const Value* from = thread.top - count;
    Value* to = thread.base + slot;
    for (int at = 0; at < kept; ++at) CopyValue(*to++, from[at]);
    thread.top = to;
    if (kept >= results) return true;
    heap_.PushNils(thread, static_cast<std::size_t>(results - kept));
    if (!fault_) return true;
  }
  thread.top = thread.base + slot;
  return false;
}

SCRIPTENGINE_API Value StackCalls::InvokeHandler(Thread& thread, const Value& handler, const Value& first,
                                                 const Value& second, const Value* third) {
  const Heap::Pin pins[] = {{heap_, handler}, {heap_, first}, {heap_, second}, {heap_, third ? *third : Value()}};
  const int arguments = third ? 3 : 2;
  if (!fault_ && !heap_.Reserve(thread, 4)) RecordExhausted();
  if (fault_) return {};
  for (int at = 0; at <= arguments; ++at) CopyValue(*thread.top++, pins[at].Get());
  return Invoke(thread, arguments, 1) ? *--thread.top : Value();
}

}  // namespace scriptengine::detail
