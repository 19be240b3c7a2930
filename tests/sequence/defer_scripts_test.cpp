// Defer: what it evaluates now, and that its call is made however the label's call or the run ends.
#include <cstdio>
#include <string>

#include "sequence/c_library.h"

using namespace scriptengine;
using test::CLibrary;
using test::Has;

TEST_ON_BOTH("deferred calls are made when the label's call or the run ends, the latest first") {
  CLibrary host(backend);
  CHECK(host.Output("Defer(Print(1)) Defer(Print(2)) Print(0)") == "0\n2\n1\n");
  CHECK(host.Output("Defer(Print(4)) L() Print(3) Return() <L> Defer(Print(2)) Jump_p(On) <On> Print(1)") ==
        "1\n2\n3\n4\n");
  CHECK(host.Output("Repeat(2, R) <R(I [int])> Defer(Print(\"end\", I)) Print(I)") == "0\nend 0\n1\nend 1\n");
  CHECK(host.Output("N {0} <Again> Defer(Print(N)) Bump(N) Less(N, 3) JumpIfNotZero_p(Again)") == "2\n1\n0\n");
  CHECK(host.Output("Not(1) ReturnIfZero() Defer(Print(1))").empty());
  host.Register("Other", host.Load("Defer(Print(1))"));
  CHECK(host.Output("Other() Print(2)") == "1\n2\n");
}

TEST_ON_BOTH("Defer evaluates the arguments now") {
  CLibrary host(backend);
  std::string seen;
  char written[64] = {};
  host.Register("Written", &written);
  host.Register("Format Into", std::snprintf);
  host.Register("Same", [](const char* text) { return text; });
  host.Register("See", [&](int number, double real, const char* text, const std::string& string, test::Spot spot) {
    seen = std::to_string(number) + ' ' + std::to_string(static_cast<int>(real)) + ' ' + text + ' ' + string + ' ' +
           std::to_string(spot.x);
  });
  CHECK(host.Output(
                R"(N {1} X {2.0} T [9] "old" Defer(See(N, X, T, T, Home)) Defer(Format Into(Written, 64, "%d %s", N, T))
                       Set_p(N, 9) Set_p(X, 9) Set_p(T, "new") Set_p(Home.x, 9))")
            .empty());
  CHECK(seen == "1 2 old old 3");
  CHECK(std::string(written) == "1 old");
  CHECK(host.Output(
                "P [8] Same(Text(1)) SaveResult_p(P) Defer(See(R(5), 0, P, Text(2), {4})) Set_p(P, 0) Text(3) Collect()"
                "<R(N [int])> Value_p(N)")
            .empty());
  CHECK(seen == "5 0 a text that is too long to be stored inline, 1 a text that is too long to be stored inline, 2 4");
}

TEST_ON_BOTH("Defer keeps the last result") {
  CLibrary host(backend);
  CHECK(
      host.Output("N {0} Add(1, 1) Defer(Channels(3)) SaveResult_p(N) Print(N, R()) <R()> Defer(Text(1)) Add(2, 3)") ==
      "2 5\n");
  Script script = host.Load("Defer(Channels(3)) Text(7)");
  CHECK(script.Run());
  CHECK(*script.LastResult<std::string>() == Has("inline, 7"));
}

TEST_ON_BOTH("deferred calls are made after a failure, the budget or Interrupt, and the first error is kept") {
  Options options = test::Overwriting();
  options.budget = 500;
  options.limits.callDepth = 50;
  CLibrary host(backend, options);
  host.Register("Throw", [](const char* why) { throw std::string(why); });
  host.Register("Stop", [&] { host.Interrupt(); });
  Module module =
      *host.CompileDaedalus("func void Tidy() { var int i; i = 0; while i < 3 { i += 1; }; Print(\"tidy\"); };");
  module.Export("Tidy");
  const std::string opening = "Defer(Tidy()) Print(Text(0), R(1)) <R(N [int])> Defer(Print(N))\n";
  CHECK(host.Output(opening + "Throw(\"first\")") == "1\ntidy\n2: first");
  CHECK(host.Output(opening + "<Loop> Jump_p(Loop)") == Has("1\ntidy\n2: the run used up its budget"));
  CHECK(host.Output(opening + "Stop() <Loop> Jump_p(Loop)") == "1\ntidy\n2: the run was interrupted");
  CHECK(host.Output(opening + "Deep() <Deep()> Deep()") == Has("1\ntidy\n2: calls nest too deeply"));
  CHECK(host.Output(opening + "Sum(Element_pi(Find(false), 0), 1)") == Has("1\ntidy\n2: argument 1"));

  host.diagnostics.clear();
  CHECK(host.Output("Defer(Print(1))\nDefer(Throw(\"third\"))\nDefer(Throw(\"second\"))\nThrow(\"first\")") ==
        "1\n4: first");
  REQUIRE(host.diagnostics.size() == 3);
  CHECK(host.diagnostics[0].message + host.diagnostics[1].message + host.diagnostics[2].message == "firstsecondthird");
  CHECK(host.Output("Defer(Print(1)) L() Print(0)\n<L> Defer(Throw(\"late\"))") == "1\n2: late");
}

TEST_ON_BOTH("a waiting coroutine makes its deferred calls when it ends, is freed, or its engine closes") {
  CLibrary host(backend);
  Script script = host.Load("Defer(Print(\"outer\")) R(Text(1)) <R(T [text])> Defer(Print(T)) Yield() Print(\"on\")");
  const std::string both = "a text that is too long to be stored inline, 1\nouter\n";
  Coroutine finishing = *script.Start();
  Coroutine dropped = *script.Start();
  Coroutine kept = *script.Start();
  CHECK((finishing.Resume() && dropped.Resume() && kept.Resume() && script.Reload("")));
  host.Collect();
  CHECK(host.printed.empty());
  CHECK(finishing.Resume());
  CHECK(std::exchange(host.printed, "") == "on\n" + both);
  finishing = dropped = {};
  host.Collect();
  CHECK(std::exchange(host.printed, "") == both);
  host.Close();
  CHECK(host.printed == both);
  CHECK(host.diagnostics.empty());
}

TEST_ON_BOTH("only a call of the host that does not wait can be deferred") {
  CLibrary host(backend);
  host.Register("Wait", [] { return Pause(); });
  CHECK(host.Output("Defer(Home)") == Has("Defer needs a call"));
  CHECK(host.Output("Defer(L()) <L>") == Has("'L' is script code"));
  CHECK(host.Output("Defer(Return())") == Has("'Return' is built in"));
  CHECK(host.Output("Defer(Wait())") == Has("'Wait' waits"));
  host.RegisterOverload("Rest", [](int) { return Pause(); });
  host.RegisterOverload("Rest", [](const std::string&) { return Pause(); });
  CHECK(host.Output("Defer(Rest(1))") == Has("'Rest' waits"));
  CHECK(host.Output("Print(Defer(Print(1)))") == Has("gives no value"));
  CHECK(host.Output("Defer(Bump())") == Has("takes 1 argument"));
}

TEST_ON_BOTH("the new built-ins leave their names free") {
  CLibrary host(backend);
  CHECK(*host.Load("Repeat {3}").Find<int>("Repeat") == 3);
  host.Register("Defer", [](int number) { return number; });
  CHECK(host.Output("Print(Defer(2))") == "2\n");
}
