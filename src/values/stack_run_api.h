// The operations of Stack that compare, compute, call and raise errors.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "support/config.h"
#include "support/optional.h"
#include "support/text.h"
#include "values/metamethods.h"
#include "values/numbers.h"
#include "values/stack.h"
#include "values/stack_operation.h"

namespace scriptengine {
namespace detail {

// False if either value is absent.
template <class Test>
bool CompareIndices(const StackOperation& operation, int left, int right, Test test) {
  const Optional<Value> first = operation.Find(left);
  const Optional<Value> second = operation.Find(right);
  return first && second && test(*first, *second);
}

inline bool OrderIndices(Thread& thread, int left, int right, bool orEqual) {
  return CompareIndices({thread, orEqual ? "LessEqual" : "LessThan"}, left, right,
                        [&](Value first, Value second) { return ValueIsLess(thread, first, second, orEqual); });
}

inline std::string MessageOfThrown(const Value& thrown) {
  if (thrown.tag == Tag::String) return std::string(AsString(thrown)->View());
  if (thrown.IsNumber()) return std::string(NumberText(thrown).View());
  return Join("a ", TypeNameOf(thrown), " value was raised as an error");
}

// If the counts are wrong it drops what there is of the function and its arguments.
SCRIPTENGINE_COLD inline void RefuseCall(Thread& thread, const char* name, int arguments, int results) {
  const StackOperation operation(thread, name);
  const std::int64_t operands = arguments < 0 ? arguments : std::int64_t{arguments} + 1;
  if (operation.Has(operands)) operation.Refuse(Join("the count of results, ", results, ", is negative"));
  DropValues(thread, operands);
}

SCRIPTENGINE_ALWAYS_INLINE bool CheckAndInvoke(Thread& thread, const char* name, int arguments, int results) {
  if (arguments >= 0 && arguments < thread.GetTop() && results >= kMultipleResults) {
    return thread.heap->calls.Invoke(thread, arguments, results);
  }
  RefuseCall(thread, name, arguments, results);
  return false;
}

// Takes the pending error and pushes its value.
inline Failure CatchError(Thread& thread) {
  const std::ptrdiff_t slot = thread.top - thread.base;
  thread.heap->PushNils(thread, 1);
  return thread.top - thread.base > slot ? thread.heap->calls.TakeError(thread, slot) : thread.heap->calls.TakeError();
}

// Catches the error and passes its value through a handler. If the handler fails, that is the error.
SCRIPTENGINE_COLD inline Failure CatchErrorWithHandler(Thread& thread, const Value* handler) {
  Heap& heap = *thread.heap;
  const int before = thread.GetTop();
  Failure failure = CatchError(thread);
  if (!handler || thread.GetTop() == before || DiagnosticOf(failure).kind == ErrorKind::Memory) return failure;
  heap.Push(thread, *handler);
  if (!heap.calls.Failing()) {
    std::swap(thread.top[-1], thread.top[-2]);
    if (heap.calls.Invoke(thread, 1, 1)) {
      if (thread.top[-1].tag == Tag::String) DiagnosticOf(failure).message = AsString(thread.top[-1])->View();
      return failure;
    }
  }
  thread.top = thread.frame + before;
  return CatchError(thread);
}

SCRIPTENGINE_NOINLINE inline Result<> ProtectedCall(Thread& thread, int arguments, int results, int handlerIndex) {
  Heap& heap = *thread.heap;
  const bool failing = heap.calls.Failing();  // An error from before this call is not its to catch.
  const Heap::Pin handler(heap, handlerIndex ? StackOperation(thread, "PCall").Required(handlerIndex) : Value());
  const bool handled = handlerIndex && !heap.calls.Failing();
  if (CheckAndInvoke(thread, "PCall", arguments, results)) return {};
  if (!failing) return CatchErrorWithHandler(thread, handled ? &handler.Get() : nullptr);
  heap.PushNils(thread, 1);
  return heap.calls.PeekError();
}

}  // namespace detail

SCRIPTENGINE_API Comparison Stack::Equal(int left, int right) {
  detail::Thread& thread = detail::StackAccess::ThreadOf(*this);
  const bool truth = detail::CompareIndices(
      {*this, "Equal"}, left, right,
      [&](detail::Value first, detail::Value second) { return detail::ValuesEqual(thread, first, second); });
  return {truth, heap->calls.Conclude()};
}

SCRIPTENGINE_API bool Stack::RawEqual(int left, int right) const {
  const bool truth = detail::CompareIndices({*this, "RawEqual"}, left, right, detail::RawEquals);
  heap->calls.Settle();
  return truth;
}

SCRIPTENGINE_API Comparison Stack::LessThan(int left, int right) {
  const bool truth = detail::OrderIndices(detail::StackAccess::ThreadOf(*this), left, right, false);
  return {truth, heap->calls.Conclude()};
}

SCRIPTENGINE_API Comparison Stack::LessEqual(int left, int right) {
  const bool truth = detail::OrderIndices(detail::StackAccess::ThreadOf(*this), left, right, true);
  return {truth, heap->calls.Conclude()};
}

SCRIPTENGINE_API Result<> Stack::Arith(ArithOp operation) {
  const detail::StackOperation checks(*this, "Arith");
  detail::Thread& thread = detail::StackAccess::ThreadOf(*this);
  const int operands = operation == ArithOp::Negate ? 1 : 2;
  detail::Value result;
  if (operation < ArithOp::Add || operation > ArithOp::Negate) {
    checks.Refuse(detail::Join(static_cast<int>(operation), " is not an ArithOp"));
  } else if (checks.Has(operands)) {
    result = detail::ComputeValues(thread, operation, top[-operands], top[-1]);
  }
  detail::ReplaceOperands(thread, operands, result);
  return heap->calls.Conclude();
}

SCRIPTENGINE_API Result<> Stack::Concat(int count) {
  detail::Thread& thread = detail::StackAccess::ThreadOf(*this);
  if (!detail::StackOperation(*this, "Concat").Has(count)) {
    detail::ReplaceOperands(thread, count, detail::Value());
  } else if (count == 0) {
    heap->Push(thread, detail::JoinTexts(*heap, nullptr, 0));
  } else {
    detail::ConcatValues(thread, count);
  }
  detail::StepKeeping(thread);
  return heap->calls.Conclude();
}

SCRIPTENGINE_API Result<> Stack::Len(int index) {
  detail::Thread& thread = detail::StackAccess::ThreadOf(*this);
  heap->Push(thread, detail::LengthOfValue(thread, detail::StackOperation(*this, "Len").Required(index)));
  return heap->calls.Conclude();
}

SCRIPTENGINE_API Result<> Stack::Call(int arguments, int results) {
  detail::Thread& thread = detail::StackAccess::ThreadOf(*this);
  if (detail::CheckAndInvoke(thread, "Call", arguments, results)) return {};
  heap->PushNils(thread, static_cast<std::size_t>(std::max(results, 0)));
  return heap->calls.SettleError();
}

SCRIPTENGINE_API Result<> Stack::PCall(int arguments, int results, int handler) {
  detail::Thread& thread = detail::StackAccess::ThreadOf(*this);
  if (SCRIPTENGINE_UNLIKELY(handler != 0 || heap->calls.Failing()))
    return detail::ProtectedCall(thread, arguments, results, handler);
  if (detail::CheckAndInvoke(thread, "PCall", arguments, results)) return {};
  return detail::CatchErrorWithHandler(thread, nullptr);
}

SCRIPTENGINE_COLD SCRIPTENGINE_API int Stack::Error(std::string_view message) {
  if (!detail::WithinSystemMemory([&] { heap->calls.Record(Fail(std::string(message))); }))
    heap->calls.RecordExhausted();
  heap->calls.Settle();
  return 0;
}

SCRIPTENGINE_COLD SCRIPTENGINE_API int Stack::Error() {
  if (detail::StackOperation(*this, "Error").Has(1)) {
    --top;
    const auto record = [&] { heap->calls.Record(Fail(detail::MessageOfThrown(*top)), top); };
    if (!detail::WithinSystemMemory(record)) heap->calls.RecordExhausted();
  }
  heap->calls.Settle();
  return 0;
}

SCRIPTENGINE_API int Stack::Collect(CollectOp operation, int data) { return heap->collector.Control(operation, data); }

}  // namespace scriptengine
