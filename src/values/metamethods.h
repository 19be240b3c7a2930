// What indexing, arithmetic, comparison and the rest mean for any values. On failure each leaves an error pending and
// gives nil or false. Operands are taken by value, as a handler may move the stack; the caller keeps them alive.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "support/config.h"
#include "support/optional.h"
#include "support/text.h"
#include "values/heap.h"
#include "values/numbers.h"

namespace scriptengine::detail {

constexpr int kLongestHandlerChain = 100;

inline std::string_view TypeNameOf(const Value& value) { return Stack::TypeName(TypeOfValue(value)); }

inline bool IsTextOrNumber(const Value& value) { return value.tag == Tag::String || value.IsNumber(); }

SCRIPTENGINE_COLD inline void RefuseOperand(Heap& heap, const char* operation, const char* verb, const Value& operand) {
  heap.calls.Record(Fail(ErrorKind::Runtime, Join(operation, ": cannot ", verb, " a ", TypeNameOf(operand), " value")));
}

SCRIPTENGINE_COLD inline void RefuseChain(Heap& heap, const char* operation, const char* event) {
  heap.calls.Record(Fail(ErrorKind::Runtime, Join(operation, ": the chain of ", event, " tables is longer than ",
                                                  kLongestHandlerChain, "; it may be a loop")));
}

inline bool RawEquals(const Value& left, const Value& right) {
  if (left.IsNumber() && right.IsNumber()) return CompareNumbers(left, right) == Ordering::Equal;
  return left.tag == right.tag && (left.IsNil() || left.bits == right.bits);
}

inline Value IndexValue(Thread& thread, const char* operation, Value object, Value key) {
  Heap& heap = *thread.heap;
  for (int step = 0; step < kLongestHandlerChain; ++step) {
    if (object.tag == Tag::Table) {
      const Value* value = AsTable(object)->Find(key);
      if (value && !value->IsNil()) return *value;
    }
    const Value* handler = heap.HandlerOf(object, Metamethod::Index);
    if (!handler) {
      if (object.tag != Tag::Table) RefuseOperand(heap, operation, "index", object);
      return {};
    }
    if (handler->tag == Tag::Function) return heap.calls.InvokeHandler(thread, *handler, object, key);
    object = *handler;
  }
  RefuseChain(heap, operation, "__index");
  return {};
}

inline void RawAssign(Heap& heap, const char* operation, Table* table, const Value& key, const Value& value) {
  if (heap.calls.Failing()) return;
  if (!IsValidKey(key))
    return heap.calls.Record(
        Fail(ErrorKind::Runtime, Join(operation, ": a table key cannot be ", key.IsNil() ? "nil" : "NaN")));
  if (!heap.RawSet(table, key, value)) heap.calls.RecordExhausted();
}

inline void AssignIndex(Thread& thread, const char* operation, Value object, Value key, Value value) {
  Heap& heap = *thread.heap;
  for (int step = 0; step < kLongestHandlerChain; ++step) {
    const Value* handler = heap.HandlerOf(object, Metamethod::NewIndex);
    if (object.tag == Tag::Table && (!handler || !heap.RawGet(AsTable(object), key).IsNil())) {
      return RawAssign(heap, operation, AsTable(object), key, value);
    }
    if (!handler) return RefuseOperand(heap, operation, "index", object);
    if (handler->tag == Tag::Function) {
      heap.calls.InvokeHandler(thread, *handler, object, key, &value);
      return;
    }
    object = *handler;
  }
  RefuseChain(heap, operation, "__newindex");
}

// Empty if neither operand has a handler.
inline Optional<Value> InvokeBinary(Thread& thread, Metamethod event, Value left, Value right) {
  const Value* handler = thread.heap->HandlerOf(left, event);
  if (!handler) handler = thread.heap->HandlerOf(right, event);
  if (!handler) return std::nullopt;
  return thread.heap->calls.InvokeHandler(thread, *handler, left, right);
}

inline double ComputeReals(ArithOp operation, double left, double right) {
  switch (operation) {
    case ArithOp::Add: return left + right;
    case ArithOp::Subtract: return left - right;
    case ArithOp::Multiply: return left * right;
    case ArithOp::Divide: return left / right;
    case ArithOp::Modulo: {
      // Each step is stored, so that no target fuses or widens it.
      const volatile double quotient = left / right;
      const volatile double multiple = std::floor(quotient) * right;
      return left - multiple;
    }
    case ArithOp::Power: return std::pow(left, right);
    case ArithOp::Negate: break;
  }
  return -left;
}

// Negate has its operand twice.
inline Value ComputeValues(Thread& thread, ArithOp operation, Value left, Value right) {
  const Optional<Value> first = CoerceToNumber(left);
  const Optional<Value> second = CoerceToNumber(right);
  if (first && second) return Value::Real(ComputeReals(operation, RealOf(*first), RealOf(*second)));
  if (const auto result = InvokeBinary(thread, static_cast<Metamethod>(operation), left, right)) return *result;
  RefuseOperand(*thread.heap, "Arith", "do arithmetic on", first ? right : left);
  return {};
}

inline Value LengthOfValue(Thread& thread, Value value) {
  if (value.tag == Tag::String) return Value::Integer(static_cast<std::int64_t>(AsString(value)->length));
  if (const auto result = InvokeBinary(thread, Metamethod::Len, value, value)) return *result;
  if (value.tag == Tag::Table) return Value::Integer(AsTable(value)->Length());
  RefuseOperand(*thread.heap, "Len", "take the length of", value);
  return {};
}

inline bool ValuesEqual(Thread& thread, Value left, Value right) {
  if (RawEquals(left, right)) return true;
  if (left.tag != right.tag || (left.tag != Tag::Table && left.tag != Tag::Userdata)) return false;
  const Value* first = thread.heap->HandlerOf(left, Metamethod::Eq);
  const Value* second = thread.heap->HandlerOf(right, Metamethod::Eq);
  return first && second && RawEquals(*first, *second) &&
         IsTruthy(thread.heap->calls.InvokeHandler(thread, *first, left, right));
}

inline bool ValueIsLess(Thread& thread, Value left, Value right, bool orEqual) {
  const auto holds = [orEqual](Ordering order) {
    return order == Ordering::Less || (orEqual && order == Ordering::Equal);
  };
  if (left.IsNumber() && right.IsNumber()) return holds(CompareNumbers(left, right));
  if (left.tag == Tag::String && right.tag == Tag::String) {
    return holds(OrderingOf(AsString(left)->View().compare(AsString(right)->View()), 0));
  }
  if (const auto less = InvokeBinary(thread, orEqual ? Metamethod::Le : Metamethod::Lt, left, right))
    return IsTruthy(*less);
  if (orEqual) {
    if (const auto greater = InvokeBinary(thread, Metamethod::Lt, right, left)) {
      return !IsTruthy(*greater) && !thread.heap->calls.Failing();
    }
  }
  thread.heap->calls.Record(
      Fail(ErrorKind::Runtime, Join(orEqual ? "LessEqual" : "LessThan", ": cannot compare a ", TypeNameOf(left),
                                    " value with a ", TypeNameOf(right), " value")));
  return false;
}

// Joins `count` strings and numbers.
inline Value JoinTexts(Heap& heap, const Value* first, std::size_t count) {
  const auto each = [first, count](auto use) {
    for (const Value* value = first; value != first + count; ++value) {
      if (value->IsNumber()) {
        use(NumberText(*value).View());
      } else {
        use(AsString(*value)->View());
      }
    }
  };
  std::uint64_t total = 0;
  each([&total](std::string_view text) { total += text.size(); });

  char little[256];
  const auto bytes = static_cast<std::size_t>(std::min<std::uint64_t>(total, SIZE_MAX));
  char* joined = bytes <= sizeof little ? little : static_cast<char*>(heap.AllocateBytes(bytes));
  String* result = nullptr;
  if (joined) {
    char* end = joined;
    each([&end](std::string_view text) { end += text.copy(end, text.size()); });
    result = heap.Intern({joined, bytes});
    if (joined != little) heap.GetMemory().Release(joined, bytes);
  }
  if (result) return Value::Of(Tag::String, result);
  heap.calls.RecordExhausted();
  return {};
}

// Replaces the top `count` values, at least one, with their concatenation. It works from the right.
inline void ConcatValues(Thread& thread, std::ptrdiff_t count) {
  Heap& heap = *thread.heap;
  const std::ptrdiff_t first = thread.top - thread.base - count;
  while (count > 1) {
    std::ptrdiff_t run = 0;
    while (run < count && IsTextOrNumber(thread.top[-run - 1])) ++run;
    Optional<Value> result;
    if (run >= 2) {
      result = JoinTexts(heap, thread.top - run, static_cast<std::size_t>(run));
    } else {
      run = 2;
      result = InvokeBinary(thread, Metamethod::Concat, thread.top[-2], thread.top[-1]);
      if (!result) RefuseOperand(heap, "Concat", "concatenate", thread.top[IsTextOrNumber(thread.top[-2]) ? -1 : -2]);
    }
    const bool failed = !result || heap.calls.Failing();
    count = failed ? 1 : count - (run - 1);
    thread.top = thread.base + first + count;
    thread.top[-1] = failed ? Value() : *result;
  }
}

}  // namespace scriptengine::detail
