// Which handler runs, with which arguments, and what becomes of its result.
#include <string>

#include "values/heap_fixture.h"

namespace values_test {

TEST_CASE_FIXTURE(StressedHeap, "metamethods: __index and __newindex run only for absent keys") {
  PushObjectWith("__index", ShowArguments);
  stack.PushCFunction([](Stack& own) {
    own.PushString(Show(own));
    own.Replace(3);
    own.RawSet(1);
    return 0;
  });
  SetMetafield("__newindex");
  stack.GetField(1, "x");
  for (const int number : {1, 2}) {
    stack.PushInteger(number);
    stack.SetField(1, "x");
    stack.GetField(1, "x");
  }
  CHECK(Take() == "table 'table 'x'' 'table 'x' 1' 2");
}

TEST_CASE_FIXTURE(PlainHeap, "metamethods: a chain may have 100 tables and no more") {
  stack.NewTable();
  stack.PushInteger(7);
  stack.SetField(1, "x");
  const auto lengthen = [this] {
    stack.NewTable();
    for (const char* event : {"__index", "__newindex"}) {
      stack.PushValue(1);
      SetMetafield(event);
    }
    stack.Remove(1);
  };
  for (int tables = 1; tables < 100; ++tables) lengthen();
  stack.GetField(1, "x");
  CHECK(Show(stack) == "table 7");
  CHECK(stack.SetField(1, "x"));
  lengthen();
  CHECK(!stack.GetField(1, "x"));
  CHECK(Reported() == "GetField: the chain of __index tables is longer than 100; it may be a loop");
  CHECK(!stack.SetField(1, "x"));
  CHECK(Reported() == "SetField: the chain of __newindex tables is longer than 100; it may be a loop");
}

TEST_CASE_FIXTURE(StressedHeap, "metamethods: an __index that indexes itself meets the depth limit") {
  PushObjectWith("__index", [](Stack& own) {
    own.GetTable(1);
    return 1;
  });
  CHECK(stack.GetField(1, "x").Error().kind == ErrorKind::Limit);
  CHECK(Reported() == "calls through the stack nest too deeply (limits.reentryDepth is 100)");
  CHECK(Take() == "table nil");
}

TEST_CASE_FIXTURE(StressedHeap, "metamethods: a handler added after a miss is found") {
  PushObjectWith("__len", ShowArguments);
  for (int round = 0; round < 2; ++round) {
    stack.GetField(1, "x");
    stack.PushValue(1);
    stack.PushCFunction(ShowArguments);
    SetMetafield("__index");
    stack.GetField(1, "x");
    stack.Insert(-2);
    stack.PushNil();
    SetMetafield("__index");
    stack.Pop();
  }
  CHECK(Take() == "table nil 'table 'x'' nil 'table 'x''");
}

TEST_CASE_FIXTURE(StressedHeap, "metamethods: arithmetic coerces, else asks the first operand and then the second") {
  const char* const events[] = {"__add", "__sub", "__mul", "__div", "__mod", "__pow", "__unm"};
  const char* const results[] = {"-5", "-9", "-14", "-3.5", "1", "49", "-7 -2"};
  for (int at = 0; at < 7; ++at) {
    const auto operation = static_cast<ArithOp>(at);
    stack.PushInteger(-7);
    stack.PushString("2");
    CHECK(stack.Arith(operation));
    CHECK(Take() == results[at]);

    stack.PushInteger(1);
    PushObjectWith(events[at], ShowArguments);
    stack.Arith(operation);
    CHECK(Take() == (operation == ArithOp::Negate ? "1 'table table'" : "'1 table'"));
  }
  PushObjectWith("__add", RaiseBoom);
  PushObjectWith("__add", ShowArguments);
  CHECK(!stack.Arith(ArithOp::Add));
  stack.PushInteger(1);
  CHECK(!stack.Arith(ArithOp::Add));
  CHECK(Reported() == "boom | Arith: cannot do arithmetic on a nil value");
  CHECK(Take() == "nil");
}

TEST_CASE_FIXTURE(StressedHeap, "metamethods: concatenation works from the right") {
  stack.PushString("a");
  PushObjectWith("__concat", ShowArguments);
  PushIntegers(2);
  CHECK(stack.Concat(4));
  stack.Concat(0);
  CHECK(Take() == "'atable '12'' ''");

  stack.PushString(std::string(300, 'x'));
  stack.PushInteger(1);
  stack.Concat(2);
  CHECK(stack.ToString(1) == std::string(300, 'x') + "1");
  stack.PushBoolean(true);
  stack.PushInteger(1);
  CHECK(!stack.Concat(3));
  CHECK(Reported() == "Concat: cannot concatenate a boolean value");
  CHECK(Take() == "nil");
}

TEST_CASE_FIXTURE(StressedHeap, "metamethods: __len applies to tables, and __call gets the object first") {
  PushObjectWith("__len", ShowArguments);
  stack.Len(1);
  CHECK(stack.ObjLen(1) == 0);
  PushObjectWith("__call", ShowArguments);
  PushIntegers(2);
  stack.Call(2, 1);
  CHECK(Take() == "table 'table table' 'table 1 2'");
}

TEST_CASE_FIXTURE(StressedHeap, "metamethods: __eq needs the same type and the same handler") {
  PushObjectWith("__eq", ShowArguments);
  PushObjectWith("__eq", ShowArguments);
  stack.NewTable();
  stack.NewUserdata(0);
  for (const int index : {3, 4}) {
    stack.GetMetatable(1);
    stack.SetMetatable(index);
  }
  CHECK(!stack.Equal(1, 2));
  CHECK(stack.Equal(1, 3));
  CHECK(!stack.RawEqual(1, 3));
  CHECK(!stack.Equal(1, 4));
}

TEST_CASE_FIXTURE(StressedHeap, "metamethods: without __le, a <= b is not b < a") {
  PushObjectWith("__lt", [](Stack& own) {
    own.PushBoolean(own.IsNumber(1));
    return 1;
  });
  stack.PushInteger(1);
  CHECK(stack.LessThan(2, 1));
  CHECK(stack.LessEqual(2, 1));
  CHECK(!stack.LessEqual(1, 2));

  PushObjectWith("__lt", RaiseBoom);
  const Comparison failed = stack.LessEqual(2, 3);
  CHECK(!failed);
  CHECK(failed.Outcome().Error().message == "boom");
  stack.PushString("1");
  CHECK(!stack.LessThan(2, 4));
  CHECK(Reported() == "boom | LessThan: cannot compare a number value with a string value");
}

TEST_CASE_FIXTURE(StressedHeap, "metamethods: all numbers share one metatable") {
  stack.PushInteger(1);
  stack.PushCFunction(ShowArguments);
  SetMetafield("__index");
  stack.PushNumber(0.5);
  stack.GetField(2, "x");
  CHECK(!stack.GetMetatable(3));
  CHECK(Take() == "1 0.5 '0.5 'x''");
}

TEST_CASE_FIXTURE(StressedHeap, "metamethods: Lookup follows __index and returns a failure without reporting it") {
  CHECK(heap.Lookup(heap.Globals(), "x")->IsNil());
  stack.PushValue(kGlobalsIndex);
  stack.PushCFunction(ShowArguments);
  SetMetafield("__index");
  CHECK(detail::AsString(*heap.Lookup(heap.Globals(), "x"))->View() == "table 'x'");
  stack.PushCFunction(RaiseBoom);
  SetMetafield("__index");
  CHECK(heap.Lookup(heap.Globals(), "x").Error().message == "boom");
  CHECK(Take() == "table");
}

}  // namespace values_test
