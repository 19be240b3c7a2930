// What a host does to a stack never disturbs a run, and finalisers cannot pull things from under an operation.
#include "daedalus/program.h"
#include "values/heap_fixture.h"

namespace values_test {
namespace {

using test::Host;
using test::Must;

// Each of these would corrupt a thread that held a run's returns and temporaries.
void Meddle(Stack& thread, Stack& other, int way) {
  switch (way) {
    case 0: return thread.PushInteger(7);
    case 1: return thread.SetTop(0);
    case 2: return thread.SetTop(5000);
    case 3: return thread.XMove(other, thread.GetTop());
    default:
      other.PushString("moved");
      other.XMove(thread, 1);
      return thread.Insert(1);
  }
}

constexpr const char* kNested = R"(Outer() Print("end") Return()
                                   <Outer> Inner() Print("outer") Return()
                                   <Inner> Print("kept", Meddle(), "too") Return())";

TEST_ON_BOTH("host stack: a host function may do anything to the running coroutine's thread") {
  for (int way = 0; way < 5; ++way) {
    Host host(backend);
    Stack* thread = nullptr;
    host.Register("Meddle", [&] { return Meddle(*thread, host.MainStack(), way), 1; });
    Coroutine coroutine = Must(host.Load(kNested).Start());
    REQUIRE(host.Push(host.MainStack(), coroutine));
    thread = host.MainStack().ToThread(-1);
    CHECK(coroutine.Resume());
    CHECK(host.printed == "kept 1 too\nouter\nend\n");
    CHECK(host.diagnostics.empty());
  }
}

TEST_ON_BOTH("host stack: so may it to the stack that a C function was given, during that call or after it") {
  for (int way = 0; way < 5; ++way) {
    Host host(backend);
    Stack* given = nullptr;
    host.Register("Meddle", [&] { return Meddle(*given, host.MainStack(), way), 1; });
    Script nested = host.Load(kNested);
    host.Register("Enter", [&](Stack& stack) { return given = &stack, nested.Run() ? 0 : stack.Error("failed"); });
    CHECK(host.Output("Enter(1, 2)") == "kept 1 too\nouter\nend\n");
    CHECK(host.Output(kNested) == "kept 1 too\nouter\nend\n");
  }
}

TEST_ON_BOTH("host stack: a C function runs on the thread that stands for its coroutine") {
  Host host(backend);
  std::vector<Stack*> seen;
  host.Register("Note", [&](Stack& stack) { return seen.push_back(&stack), 0; });
  Script script = host.Load("Note() Yield() Note()");
  Coroutine first = Must(script.Start());
  Coroutine second = Must(script.Start());
  CHECK((first.Resume() && second.Resume()));
  host.Collect();
  CHECK(first.Resume());
  REQUIRE(host.Push(host.MainStack(), first));
  REQUIRE(seen.size() == 3);
  CHECK(seen[0] == host.MainStack().ToThread(-1));
  CHECK(seen[1] != seen[0]);
  CHECK(seen[2] == seen[0]);
}

TEST_ON_BOTH("host stack: a lambda with captures is a C function, and a typed function is not") {
  Host host(backend);
  int calls = 0;
  host.Register("Captures", [&calls](Stack&) { return ++calls, 0; });
  host.Register("Typed", [] {});
  Stack& stack = host.MainStack();
  stack.GetGlobal("Captures");
  stack.GetGlobal("Typed");
  CHECK(stack.IsCFunction(1));
  CHECK(!stack.ToCFunction(1));
  CHECK(!stack.IsCFunction(2));
}

TEST_CASE_FIXTURE(PlainHeap,
                  "host stack: an error in a finaliser goes to the handler, not to the PCall that collects") {
  PushObjectWith("__gc", RaiseBoom);
  stack.Pop();
  stack.PushCFunction([](Stack& own) { return own.Collect(); });
  CHECK(stack.PCall(0, 0));
  CHECK(Reported() == "in __gc: boom");
}

TEST_CASE_FIXTURE(PlainHeap, "host stack: a finaliser may drop the thread of the operation that runs it") {
  static int finalized = 0;
  finalized = 0;
  Stack* thread = stack.NewThread();
  PushObjectWith("__gc", [](Stack& own) {
    ++finalized;
    detail::StackAccess::HeapOf(own).MainStack().SetTop(0);
    return own.Collect();
  });
  stack.Pop();
  for (int round = 0; finalized == 0 && round < 100000; ++round) {
    thread->SetTop(0);
    thread->PushInteger(round);
    thread->PushInteger(round);
    REQUIRE(thread->Concat(2));
  }
  REQUIRE(finalized == 1);
  // The thread is garbage now, but that collection had to keep it.
  const std::size_t kept = memory.Used();
  CHECK(thread->GetTop() == 1);
  stack.Collect();
  CHECK(memory.Used() < kept);
}

}  // namespace
}  // namespace values_test
