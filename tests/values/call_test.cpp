// C functions, their upvalues and environments, and how their errors travel.
#include <stdexcept>
#include <string>

#include "values/heap_fixture.h"

namespace values_test {

TEST_CASE_FIXTURE(StressedHeap, "calls: results are cut or padded to the count asked for") {
  const std::pair<int, const char*> cases[] = {{0, ""}, {1, "1"}, {3, "1 2 nil"}, {kMultipleResults, "1 2"}};
  for (const auto& [results, after] : cases) {
    stack.PushCFunction(ReturnArguments);
    PushIntegers(2);
    CHECK(stack.Call(2, results));
    CHECK(Take() == after);
  }
}

TEST_CASE_FIXTURE(StressedHeap, "calls: a function cannot reach below its frame") {
  stack.PushString("kept");
  stack.PushCFunction([](Stack& own) {
    own.Pop(2);
    return 0;
  });
  stack.PushNil();
  CHECK(!stack.PCall(1, 0));
  CHECK(Take() == "'kept' 'Pop: stack underflow: it needs 2 values, but the frame holds 1 value'");

  stack.PushCFunction([](Stack&) { return 1; });
  CHECK(!stack.Call(0, 0));
  CHECK(Reported() == "Call: a C function returned 1 as its number of results, but its frame holds 0 values");
}

TEST_CASE_FIXTURE(PlainHeap, "calls: a function may push 10,000 values") {
  stack.PushString("below");
  stack.PushCFunction([](Stack& own) {
    for (int number = 1; number <= 10000; ++number) own.PushInteger(number);
    return 2;
  });
  CHECK(stack.Call(0, 2));
  CHECK(Take() == "'below' 9999 10000");
}

TEST_CASE_FIXTURE(StressedHeap, "calls: upvalues and the environment persist") {
  stack.PushString("");
  stack.PushCClosure(
      [](Stack& own) {
        own.PushValue(UpvalueIndex(1));
        own.GetField(kEnvironIndex, "piece");
        own.Concat(2);
        own.PushValue(-1);
        own.Replace(UpvalueIndex(1));
        return 1;
      },
      1);
  stack.NewTable();
  stack.PushString("ab");
  stack.SetField(-2, "piece");
  CHECK(stack.SetFEnv(1));
  for (int call = 0; call < 2; ++call) {
    stack.PushValue(1);
    stack.Call(0, 1);
  }
  CHECK(Take() == "function 'ab' 'abab'");
}

TEST_CASE_FIXTURE(StressedHeap, "calls: Call reports a failure once, however deep; PCall never") {
  const CFunction outer = [](Stack& own) {
    own.PushCFunction(RaiseBoom);
    CHECK(own.Call(0, 1).Error().message == "boom");
    CHECK(Show(own) == "nil");
    return 1;
  };
  stack.PushCFunction(outer);
  CHECK(stack.Call(0, 1).Error().message == "boom");
  CHECK(Reported() == "boom");
  stack.PushCFunction(outer);
  CHECK(stack.PCall(0, 3).Error().message == "boom");
  CHECK(Take() == "nil 'boom'");
}

TEST_CASE_FIXTURE(StressedHeap, "calls: after its first error a function stores and calls nothing") {
  int calls = 0;
  stack.PushInteger(1);
  stack.SetGlobal("old");
  stack.PushCFunction([](Stack& own) {
    own.Error("first");
    for (const char* name : {"old", "new"}) {
      own.PushInteger(2);
      CHECK(!own.SetGlobal(name));
    }
    own.PushValue(1);
    own.Call(0, 0);
    CHECK(own.PCall(0, 0).Error().message == "first");
    CHECK(own.NewUserdata(8) == nullptr);
    CHECK(Show(own) == "nil nil");
    return own.Error("second");
  });
  PushCounter(stack, calls);
  CHECK(!stack.PCall(1, 0));
  stack.GetGlobal("old");
  stack.GetGlobal("new");
  CHECK(Take() == "'first' 1 nil");
  CHECK(calls == 0);
}

TEST_CASE_FIXTURE(StressedHeap, "calls: an error that an inner PCall caught does not fail the function") {
  stack.PushCFunction([](Stack& own) {
    own.PushCFunction(RaiseBoom);
    own.PCall(0, 0);
    return 1;
  });
  CHECK(stack.Call(0, 1));
  CHECK(Take() == "'boom'");
}

TEST_CASE_FIXTURE(StressedHeap, "calls: any value can be the error") {
  stack.PushCFunction([](Stack& own) {
    own.NewTable();
    own.PushInteger(7);
    own.SetField(-2, "code");
    own.Error();
    own.NewTable();
    return 0;
  });
  CHECK(stack.PCall(0, 0).Error().message == "a table value was raised as an error");
  stack.GetField(1, "code");
  CHECK(Take() == "table 7");
}

TEST_CASE_FIXTURE(StressedHeap, "calls: PCall's handler maps the error, or replaces it by failing") {
  stack.PushCFunction(ShowArguments);
  stack.PushCFunction(RaiseBoom);
  CHECK(stack.PCall(0, 0, 1).Error().message == "'boom'");
  CHECK(Take() == "function ''boom''");

  stack.PushCFunction(RaiseBoom);
  stack.PushNil();
  CHECK(stack.PCall(0, 0, -2).Error().message == "boom");
  CHECK(Take() == "function 'boom'");

  stack.PushCFunction(ReturnArguments);
  CHECK(stack.PCall(0, 0, 4).Error().kind == ErrorKind::Usage);
  CHECK(stack.GetTop() == 1);
}

TEST_CASE_FIXTURE(StressedHeap, "calls: a raised diagnostic keeps its kind and place") {
  stack.PushCFunction([](Stack& own) {
    Failure failure = detail::Fail(ErrorKind::Budget, "spent");
    detail::DiagnosticOf(failure).line = 12;
    return detail::StackAccess::Raise(own, failure);
  });
  const Result<> result = stack.PCall(0, 0);
  CHECK(result.Error().kind == ErrorKind::Budget);
  CHECK(result.Error().line == 12);
}

TEST_CASE_FIXTURE(StressedHeap, "calls: what a function throws becomes its error") {
  stack.PushCFunction([](Stack& own) -> int {
    own.NewTable();
    throw std::runtime_error("thrown");
  });
  CHECK(stack.PCall(0, 0).Error().kind == ErrorKind::Exception);
  CHECK(Take() == "'thrown'");
  CHECK(!heap.Busy());
}

TEST_CASE_FIXTURE(PlainHeap, "calls: nesting works up to the limit and is an error past it") {
  const CFunction descend = [](Stack& own) {
    const std::int64_t left = own.ToInteger(1) - 1;
    if (left == 0) return 0;
    own.GetGlobal("descend");
    own.PushInteger(left);
    own.Call(1, 0);
    return 0;
  };
  stack.PushCFunction(descend);
  stack.SetGlobal("descend");
  for (const int depth : {100, 101}) {
    stack.GetGlobal("descend");
    stack.PushInteger(depth);
    CHECK(static_cast<bool>(stack.PCall(1, 0)) == (depth == 100));
  }
  CHECK(Take() == "'calls through the stack nest too deeply (limits.reentryDepth is 100)'");
}

TEST_CASE_FIXTURE(StressedHeap, "calls: a thread lives while a function runs on it") {
  Stack& thread = *stack.NewThread();
  thread.PushCFunction([](Stack& own) {
    detail::StackAccess::HeapOf(own).MainStack().SetTop(0);
    own.Collect();
    own.PushThread();
    own.SetGlobal("thread");
    own.PushString("alive");
    return 1;
  });
  CHECK(thread.Call(0, 1));
  CHECK(Show(thread) == "'alive'");
}

}  // namespace values_test
