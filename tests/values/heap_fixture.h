// A heap of its own for a test. It checks that every block comes back and that no diagnostic goes unnoticed.
#pragma once

#include <doctest/doctest.h>

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <string>
#include <vector>

#include "ScriptEngine.h"
#include "values/heap.h"
#include "values/stack_access.h"

namespace values_test {

using namespace scriptengine;

// Refuses the allocations numbered from `refuseFrom` to before `refuseTo`.
struct TestAllocator {
  static void* Allocate(void* user, std::size_t bytes) {
    auto& self = *static_cast<TestAllocator*>(user);
    const std::size_t number = self.requests++;
    if (number >= self.refuseFrom && number < self.refuseTo) return nullptr;
    self.held += bytes;
    if (self.held > self.peak) self.peak = self.held;
    return std::malloc(bytes);
  }
  static void Release(void* user, void* block, std::size_t bytes) {
    static_cast<TestAllocator*>(user)->held -= bytes;
    std::free(block);
  }
  Allocator Functions() { return {Allocate, Release, this}; }

  std::size_t requests = 0;
  std::size_t refuseFrom = SIZE_MAX;
  std::size_t refuseTo = SIZE_MAX;
  std::size_t held = 0;
  std::size_t peak = 0;
};

// The current frame as text, without changing it.
inline std::string Show(Stack& stack) {
  std::string shown;
  for (int index = 1; index <= stack.GetTop(); ++index) {
    if (index > 1) shown += ' ';
    const ValueType type = stack.TypeOf(index);
    if (stack.IsString(index)) {
      stack.PushValue(index);
      const std::string text(stack.ToString(-1).value_or("?"));
      stack.Pop();
      shown += type == ValueType::String ? "'" + text + "'" : text;
    } else if (type == ValueType::Boolean) {
      shown += stack.ToBoolean(index) ? "true" : "false";
    } else {
      shown += Stack::TypeName(type);
    }
  }
  return shown;
}

struct PlainHeap {
  explicit PlainHeap(const Limits& limits = {})
      : memory(allocator.Functions(), limits.memoryBytes), heap(memory, reporter, limits) {
    reporter.SetHandler([this](const Diagnostic& diagnostic) { reports.push_back(diagnostic); });
    REQUIRE(heap.Open());
  }
  ~PlainHeap() {
    heap.Close();
    CHECK(Reported() == "");
    CHECK(memory.Used() == 0);
    CHECK(allocator.held == 0);
  }

  // Takes the messages that the handler has been given.
  std::string Reported() {
    std::string messages;
    for (const Diagnostic& report : reports) messages += (messages.empty() ? "" : " | ") + report.message;
    reports.clear();
    return messages;
  }

  // Shows the stack and empties it.
  std::string Take() {
    std::string shown = Show(stack);
    stack.SetTop(0);
    return shown;
  }

  void PushIntegers(int count) {
    for (int number = 1; number <= count; ++number) stack.PushInteger(number);
  }

  // Pops a value and makes it a field of the metatable of the value below, which gets one if it has none.
  void SetMetafield(const char* name) {
    if (!stack.GetMetatable(-2)) stack.NewTable();
    stack.Insert(-2);
    stack.SetField(-2, name);
    stack.SetMetatable(-2);
  }

  void PushObjectWith(const char* name, CFunction handler) {
    stack.NewTable();
    stack.PushCFunction(handler);
    SetMetafield(name);
  }

  int CountEntries(int index) {
    int count = 0;
    for (stack.PushNil(); stack.Next(index); stack.Pop()) ++count;
    return count;
  }

  TestAllocator allocator;
  std::vector<Diagnostic> reports;
  detail::Memory memory;
  detail::Reporter reporter;
  detail::Heap heap;
  Stack& stack = heap.MainStack();
};

// Runs its test three times.
struct StressedHeap : PlainHeap {
  StressedHeap() {
    SUBCASE("as shipped") {}
    SUBCASE("collecting at every allocation") { heap.CollectAtNextAllocations(SIZE_MAX); }
    SUBCASE("also moving the stack at every push") {
      heap.CollectAtNextAllocations(SIZE_MAX);
      heap.MoveStackAtEveryPush(true);
    }
  }
};

// A C function that returns its arguments as text.
inline int ShowArguments(Stack& stack) {
  stack.PushString(Show(stack));
  return 1;
}

inline int ReturnArguments(Stack& stack) { return stack.GetTop(); }

inline int RaiseBoom(Stack& stack) { return stack.Error("boom"); }

// Pushes a function that adds one to a counter.
inline void PushCounter(Stack& stack, int& counter) {
  stack.PushLightUserdata(&counter);
  stack.PushCClosure(
      [](Stack& own) {
        ++*static_cast<int*>(own.ToUserdata(UpvalueIndex(1)));
        return 0;
      },
      1);
}

}  // namespace values_test
