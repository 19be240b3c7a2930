// Coroutines: suspending, resuming, and what is refused.
#include "host.h"

using namespace scriptengine;
using test::Has;

namespace {

// What each Resume prints, with a bar after it.
std::string Steps(test::Host& host, Coroutine coroutine) {
  host.printed.clear();
  while (!coroutine.Done()) {
    const Result<> resumed = coroutine.Resume();
    host.printed += resumed.Error().message + '|';
  }
  return host.printed;
}

}  // namespace

TEST_ON_BOTH("a coroutine runs nothing until it is resumed, and suspends at any depth") {
  test::Host host(backend);
  host.Register("Other", host.Load("Deep() Print(3) Return() <Deep> Print(2) Yield()"));
  Script script = host.Load("Print(1) Yield() L() Print(5) Return() <L> Other() Yield() Print(4)");
  const Coroutine coroutine = *script.Start();
  CHECK(host.printed.empty());
  CHECK(Steps(host, coroutine) == "1\n|2\n|3\n|4\n5\n|");
  CHECK(Steps(host, *script.Start("L")) == "2\n|3\n|4\n|");
  CHECK(script.Start("M").Error().message == Has("no label 'M'"));
}

TEST_ON_BOTH("a host function suspends by returning a Pause") {
  test::Host host(backend);
  host.Register("Wait", [](int ticks) { return Pause::If(ticks > 0); });
  host.Register("Try", [](bool works) { return works ? Result<Pause>(Pause()) : Fail("refused"); });
  CHECK(Steps(host, *host.Load("Wait(0) Print(1) Wait(1) Try(true) Print(2) Try(false)").Start()) ==
        "1\n||2\nrefused|");
  CHECK(host.Output("Wait(0) Print(1)") == "1\n");
}

TEST_ON_BOTH("the host hands a result to the resumed call") {
  test::Host host(backend);
  int number = 1;
  host.Register("Number", &number);
  host.Register("Ask", [] { return Pause(); });
  host.Register("Mix", [](int a, double b, const std::string& c, int d) { return c + std::to_string(a + d + int(b)); });
  host.Register("Read", [](const int* pointer) { return *pointer; });
  Coroutine coroutine = *host.Load(
                                 "Answer [16] Ask() SaveResult_p(Answer) Print(Answer)\n"
                                 "Print(Mix(Number, Add(Number, 9.0), Ask(), Yield()))\n"
                                 "Print(Read(Ask())) Read(Ask())")
                             .Start();
  CHECK((coroutine.Resume() && coroutine.Resume(2.5)));
  number = 5;
  CHECK(coroutine.Resume("sum "));
  host.Collect();
  CHECK((coroutine.Resume(100) && coroutine.Resume(&number)));
  CHECK(host.printed == "2.5\nsum 111\n5\n");
  CHECK(coroutine.Resume(1.5).Error().message == Has("argument 1 of 'Read'"));
}

TEST_ON_BOTH("what is handed becomes the last result only if the suspended call is a statement") {
  test::Host host(backend);
  host.Register("Ignore", [](int) {});
  Coroutine coroutine = *host.Load("Yield() Yield() Ignore(Yield()) Yield() Yield()").Start();
  CHECK(coroutine.Resume(1));
  CHECK(*coroutine.LastResult<int>() == 0);
  CHECK(coroutine.Resume(2));
  CHECK(*coroutine.LastResult<int>() == 2);
  CHECK(coroutine.Resume());
  CHECK(*coroutine.LastResult<int>() == 2);
  CHECK(coroutine.Resume(3));
  CHECK(*coroutine.LastResult<int>() == 2);
  CHECK(coroutine.Resume(4));
  CHECK(*coroutine.LastResult<int>() == 4);
}

TEST_ON_BOTH("each coroutine has its own last result") {
  test::Host host(backend);
  Script script = host.Load("Out {0} <A> Add(1, 0) Jump_p(On) <B> Add(2, 0) <On> Yield() SaveResult_p(Out) Print(Out)");
  Coroutine first = *script.Start("A");
  Coroutine second = *script.Start("B");
  CHECK((first.Resume() && second.Resume()));
  CHECK(*first.LastResult<int>() == 1);
  CHECK((first.Resume() && second.Resume()));
  CHECK(host.printed == "1\n2\n");
}

TEST_ON_BOTH("a coroutine may resume another, but not be suspended across the host") {
  test::Host host(backend);
  Coroutine inner = *host.Load("Print(1) Yield() Print(3)").Start();
  host.Register("Step", [&] { return inner.Resume(); });
  host.Register("Call", [](const Function<void()>& function) { return function(); });
  CHECK(Steps(host, *host.Load("Step() Print(2) Yield() Step()").Start()) == "1\n2\n|3\n|");
  CHECK(Steps(host, *host.Load("Call(L) <L> Yield()").Start()) == Has("cannot be suspended across a host function"));
}

TEST_ON_BOTH("a coroutine that has finished, has failed or is running cannot be resumed") {
  test::Host host(backend);
  Coroutine coroutine = *host.Load("").Start();
  CHECK(coroutine.Resume());
  CHECK(coroutine.Resume().Error().message == Has("has finished"));
  host.Register("Self", [&] { return coroutine.Resume(); });
  coroutine = *host.Load("Self()").Start();
  CHECK(coroutine.Resume().Error().message == Has("is running"));
  CHECK(coroutine.Done());
  CHECK(coroutine.Resume().Error().message == Has("has failed"));
}

TEST_ON_BOTH("a failure after a suspension has the whole backtrace") {
  test::Host host(backend);
  Coroutine coroutine = *host.Load("A()\n<A> B()\n<B> Yield()\nDivide(1, 0)").Start();
  CHECK(coroutine.Resume());
  CHECK(coroutine.Resume().Error().ToString() == Has("at script:4 in B\n  at script:2 in A\n  at script:1"));
}

TEST_ON_BOTH("the budget is for each resume, and the call depth for the whole coroutine") {
  Options options = {backend, false, 2};
  options.limits.callDepth = 5;
  test::Host host(backend, options);
  CHECK(Steps(host, *host.Load("<L> Yield() L()").Start()) == "||||||calls nest too deeply (limits.callDepth is 5)|");
  CHECK(Steps(host, *host.Load("Yield() <L> Jump_p(L)").Start()) == Has("|the run used up its budget"));
}

TEST_ON_BOTH("a callback outlives its coroutine and its script's handle") {
  test::Host host(backend);
  std::function<void()> kept;
  host.Register("Keep", [&](std::function<void()> function) { kept = std::move(function); });
  CHECK(host.Load("Text \"kept\" Keep(L) Return() <L> Print(Text)").Start()->Resume());
  host.Collect();
  kept();
  CHECK(host.printed == "kept\n");
}

TEST_ON_BOTH("a coroutine is a thread on the value stack") {
  test::Host host(backend);
  Coroutine coroutine = *host.Load("L() Print(2) Return() <L> Yield() Print(1)").Start();
  CHECK(coroutine.Resume());
  Stack& stack = host.MainStack();
  CHECK(host.Push(stack, coroutine));
  Stack* thread = stack.ToThread(-1);
  REQUIRE(thread);
  CHECK(thread->GetTop() == 0);
  thread->PushInteger(7);
  CHECK(Steps(host, coroutine) == "1\n2\n|");
}

TEST_ON_BOTH("200,000 suspended coroutines take at most 512 bytes each, and are freed when dropped") {
  constexpr std::size_t kCount = 200000;
  test::Host host(backend);
  Script script = host.Load("L() <L> Yield()");
  CHECK(script.Start()->Resume());
  const std::size_t before = host.Collect();
  std::vector<Coroutine> coroutines(kCount);
  std::size_t suspended = 0;
  for (Coroutine& coroutine : coroutines) suspended += (coroutine = *script.Start()).Resume() && !coroutine.Done();
  CHECK(suspended == kCount);
  CHECK((host.Collect() - before) / kCount + sizeof(Coroutine) <= 512);
  coroutines.clear();
  CHECK(host.Collect() - before < kCount);
}
