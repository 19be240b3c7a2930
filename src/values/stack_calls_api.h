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
SCRIPTENGINE_COLD SCRIPTENGINE_API bool StackCalls::PrepareCall(Thread& thread, std::ptrdiff_t slot) {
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

// Counts a call for as long as it lasts.
class StackCalls::Scope {
 public:
  SCRIPTENGINE_ALWAYS_INLINE Scope(StackCalls& calls, std::uintptr_t frame)
      : calls_(calls), outerFrame_(std::exchange(calls.frame_, frame)) {
    ++calls_.depth_;
  }
  Scope(const Scope&) = delete;
  Scope& operator=(const Scope&) = delete;
  SCRIPTENGINE_ALWAYS_INLINE ~Scope() {
    --calls_.depth_;
    calls_.frame_ = outerFrame_;
  }

 private:
  StackCalls& calls_;
  std::uintptr_t outerFrame_;
};

SCRIPTENGINE_COLD inline void RefuseResultCount(Heap& heap, int count, std::ptrdiff_t available) {
  heap.calls.Record(Fail(ErrorKind::Usage,
                         Join("Call: a C function returned ", count, " as its number of results, but its frame holds ",
                              Plural(static_cast<std::size_t>(available), "value"))));
}

SCRIPTENGINE_API bool StackCalls::Invoke(Thread& thread, int arguments, int results) {
  Value* const function = thread.top - arguments - 1;
  const std::ptrdiff_t slot = function - thread.base;
  const std::uintptr_t here = StackAddress();
  if (SCRIPTENGINE_UNLIKELY(depth_ > 0) && !heap_.GetReporter().Guard().nesting.IsInside(here, frame_))
    Record(HostGuard::NotNested());
  const bool unusual = SCRIPTENGINE_UNLIKELY(fault_) || SCRIPTENGINE_UNLIKELY(depth_ >= depthLimit_) ||
                       SCRIPTENGINE_UNLIKELY(function->tag != Tag::Function) ||
                       SCRIPTENGINE_UNLIKELY(heap_.GetMemory().InAllocator());
  int count = 0;
  if (!unusual || PrepareCall(thread, slot)) {
    Value* const place = unusual ? thread.base + slot : function;  // PrepareCall may have moved the stack.
    Object* callee = place->object;
    auto* closure = callee->objectKind == ObjectKind::Closure ? static_cast<CClosure*>(callee) : nullptr;
    const Heap::Pin pin(heap_, Value::Of(Tag::Thread, &thread));
    const StackWindow window(thread, place + 1, closure);
    const Scope scope(*this, here);
    Catching(
        [&] {
          count =
              closure ? closure->function(thread) : CallVirtual(&Native::Call, *static_cast<Native*>(callee), thread);
        },
        [this](const Failure& failure) { Record(failure); });
    const std::ptrdiff_t available = thread.top - thread.frame;
    if (SCRIPTENGINE_UNLIKELY(count < 0 || count > available)) RefuseResultCount(heap_, count, available);
  }
  if (!SCRIPTENGINE_UNLIKELY(fault_)) {
    if (count == 1 && results == 1) {
      Value* const result = thread.base + slot;
      CopyValue(*result, thread.top[-1]);
      thread.top = result + 1;
      return true;
    }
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
