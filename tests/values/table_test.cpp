// Tables against a model, and the rules for their keys.
#include <cmath>
#include <cstdint>
#include <map>
#include <random>
#include <string>

#include "values/heap_fixture.h"

namespace values_test {

TEST_CASE_FIXTURE(StressedHeap, "tables: 1 and 1.0 are one key, and nil and NaN are none") {
  stack.NewTable();
  stack.PushNumber(1.0);
  stack.PushString("one");
  stack.SetTable(1);
  stack.RawGetI(1, 1);
  stack.PushString("1");
  stack.GetTable(1);
  stack.PushNil();
  stack.GetTable(1);
  CHECK(Show(stack) == "table 'one' nil nil");
  CHECK(!stack.SetTable(1));
  stack.PushNumber(std::nan(""));
  stack.PushNil();
  stack.RawSet(1);
  CHECK(Reported() == "SetTable: a table key cannot be nil | RawSet: a table key cannot be NaN");
}

TEST_CASE_FIXTURE(StressedHeap, "tables: entries may be cleared and collected during a traversal") {
  stack.NewTable();
  for (int number = 1; number <= 30; ++number) {
    number % 2 ? stack.NewTable() : stack.PushInteger(number / 2);
    stack.PushInteger(number);
    stack.RawSet(1);
  }
  std::int64_t sum = 0;
  for (stack.PushNil(); stack.Next(1); stack.Collect()) {
    sum += stack.ToInteger(-1);
    stack.Pop();
    stack.PushValue(-1);
    stack.PushNil();
    stack.RawSet(1);
  }
  CHECK(sum == 465);
  CHECK(CountEntries(1) == 0);
}

TEST_CASE_FIXTURE(PlainHeap, "tables: random stores agree with std::map") {
  std::mt19937 random(1);
  for (const unsigned range : {5U, 40U, 700U}) {
    std::map<int, int> model;  // A negative key stands for a name.
    stack.NewTable();
    for (int step = 1; step <= 6000; ++step) {
      const int key = static_cast<int>(random() % range + 1) * (random() % 3 ? 1 : -1);
      const bool erase = random() % 10 < (step / 1000 % 2 ? 9U : 1U);
      erase ? stack.PushNil() : stack.PushInteger(step);
      model[key] = erase ? 0 : step;
      if (key > 0) stack.RawSetI(1, key);
      if (key < 0) stack.SetField(1, std::to_string(key));
      if (step % 500) continue;

      int entries = 0;
      int wrong = 0;
      for (const auto& [known, value] : model) {
        if (known > 0) stack.RawGetI(1, known);
        if (known < 0) stack.GetField(1, std::to_string(known));
        wrong += stack.ToInteger(-1) != value;
        entries += value != 0;
        stack.Pop();
      }
      CHECK(wrong == 0);
      CHECK(CountEntries(1) == entries);
      const auto border = static_cast<int>(stack.ObjLen(1));
      CHECK((border == 0 || model[border] != 0));
      CHECK(model[border + 1] == 0);
    }
    stack.Pop();
  }
}

TEST_CASE_FIXTURE(PlainHeap, "tables: sparse keys and queues take little memory") {
  stack.NewTable();
  for (int shift = 0; shift < 63; ++shift) {
    stack.PushBoolean(true);
    stack.RawSetI(1, std::int64_t{1} << shift);
  }
  stack.RawGetI(1, static_cast<std::int64_t>(stack.ObjLen(1)) + 1);
  CHECK((sizeof(void*) == 4 || stack.TypeOf(-1) == ValueType::Nil));
  for (int key = 1; key < 50000; ++key) {
    stack.PushBoolean(true);
    stack.RawSetI(1, key + 10);
    stack.PushNil();
    stack.RawSetI(1, key);
  }
  CHECK(allocator.peak < 32 * 1024);
}

TEST_CASE_FIXTURE(PlainHeap, "tables: a sequence lives in the array, in whichever order it was filled") {
  for (const bool backward : {false, true}) {
    const std::size_t before = memory.Used();
    stack.NewTable();
    for (int key = 1; key <= 1024; ++key) {
      stack.PushBoolean(true);
      stack.RawSetI(-2, backward ? 1025 - key : key);
    }
    CHECK(stack.ObjLen(-1) == 1024);
    CHECK(memory.Used() - before < 1100 * sizeof(detail::Value));
  }
}

}  // namespace values_test
