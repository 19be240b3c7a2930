// Routines and Repeat: their parameters, their results, and who may call them.
#include <functional>
#include <string>
#include <vector>

#include "sequence/c_library.h"

using namespace scriptengine;
using test::CLibrary;
using test::Has;

TEST_ON_BOTH("a routine takes numbers, pointers, text, values and enums") {
  CLibrary host(backend);
  CHECK(host.Output(R"(Show(1, 2, "three", {4, 5}, Format.Colour, Home) Show(-1, 0.5, Text(6), Make(7), 1, Find(true))
    <Show(A [int8], B [double], C [text], D [Spot], E [Format], F [pointer])>
      Collect() Print(A, B, C, D.x, Channels(E), Sum(F, 1)))") ==
        "1 2 three 4 3 4.5\n-1 0.5 a text that is too long to be stored inline, 6 7 1 4.5\n");
}

TEST_ON_BOTH("a parameter is read and written like a buffer, and belongs to its call") {
  CLibrary host(backend);
  CHECK(host.Output("N {1} R(N) Print(N) <R(P [int])> Bump(P) Set_p(P, Add(P, 10)) Print(P)") == "12\n1\n");
  CHECK(host.Output("R(Home) Print(Home.x) <R(S [Spot])> Set_p(S.x, 9) Print(S.x)") == "9\n3\n");
  CHECK(host.Output(R"(T [9] "old" R(T) <R(Own [text])> Set_p(T, "new") Print(Own))") == "old\n");
  CHECK(host.Output("Down(3) <Down(N [int])> Value_p(N) ReturnIfZero() Down(Subtract(N, 1)) Print(N)") == "1\n2\n3\n");
  // The inner call writes to the outer one's parameter.
  CHECK(host.Output("R(1, 0) <R(N [int], Out [pointer])> Value_p(Out) JumpIfZero_p(Outer) Bump(Out) Return()"
                    "<Outer> R(5, Offset_pi(N, 0)) Print(N)") == "2\n");
  CHECK(host.Output("N {7} R(1) Print(N) <R(N [int])> Print(N) <Other()> Print(N)") == "1\n7\n");

  Script script = host.Load("Walk(Yield()) <Walk(Own [int])> Yield() Bump(Own) Yield() Print(Own)");
  Coroutine first = *script.Start();
  Coroutine second = *script.Start();
  host.printed.clear();
  CHECK((first.Resume() && second.Resume() && first.Resume(10) && second.Resume(20)));
  host.Collect();
  CHECK((first.Resume() && second.Resume() && second.Resume() && first.Resume()));
  CHECK(host.printed == "21\n11\n");
}

TEST_ON_BOTH("a routine's result is the last result, and its call may be an argument") {
  CLibrary host(backend);
  CHECK(host.Output("Print(Fib(15)) <Fib(N [int])> Less(N, 2) JumpIfZero_p(More) Value_p(N) Return()"
                    "<More> Add(Fib(Subtract(N, 1)), Fib(Subtract(N, 2)))") == "610\n");
  CHECK(host.Output("X {2} Print(Text(1), Add(X, Half(X)), X, Half(3)) <Half(N [double])> Collect() Divide(N, 2)") ==
        "a text that is too long to be stored inline, 1 3 2 1.5\n");
  CHECK(host.Output("N {0} Add(1, 1) Print(Five()) SaveResult_p(N) Print(N) Five() SaveResult_p(N) Print(N) <Five()> "
                    "Add(2, 3)") == "5\n2\n5\n");
  Coroutine waiting = *host.Load("X {1} Print(Add(X, Ask(2))) <Ask(N [int])> Multiply(N, Yield())").Start();
  host.printed.clear();
  CHECK((waiting.Resume() && waiting.Resume(4)));
  CHECK(host.printed == "9\n");
}

TEST_ON_BOTH("a routine is only called, and its labels are its own") {
  CLibrary host(backend);
  CHECK(host.Output("Print(1) <R(N [int])> Print(2)") == "1\n");
  CHECK(
      host.Output("A() B() <A()> Jump_p(Done) Print(0) <Done> Print(1) <B()> Jump_p(Done) Print(0) <Done> Print(2)") ==
      "1\n2\n");
  CHECK(host.Output("R(1) Print(3) Return() <Out> Print(2) <R(N [int])> Print(N) Jump_p(Out)") == "1\n2\n3\n");
  const std::pair<const char*, const char*> mistakes[] = {
      {"Jump_p(R) <R()>", "the routine R() can only be called"},
      {"Jump_p(In) <R()> <In>", "it is a label of the routine 'R', and nothing outside that can jump into it"},
      {"<R()> <In> In()", "only for the jumps of its routine"},
      {"Print(N) <R(N [int])>", "it is a parameter of the routine 'R'"},
      {"R() <R(N [int])>", "takes 1 argument, but got 0; the function is R(int)"},
      {"R(\"x\") <R(N [int])>", "argument 1 of 'R': expected int"},
      {"R(300) <R(N [uint8])>", "300 does not fit in uint8"},
      {"L(1) <L>", "takes no arguments"},
      {"<R(N)>", "a parameter is a name and a type"},
      {"<R(N [itn])>", "did you mean 'int'?"},
      {"<R(N [int], N [int])>", "already declared"},
      {"<R()> <R(N [int])> Print(N)", "already declared"},
      {"<R(N [int])> L {N}", "has no address when the script compiles"},
  };
  for (const auto& [source, message] : mistakes) {
    host.diagnostics.clear();
    CHECK(host.Output(source) == Has(message));
    CHECK(host.diagnostics.size() == 1);
  }
}

TEST_ON_BOTH("a failure in a routine has its backtrace, and runaway recursion is an error") {
  CLibrary host(backend);
  const Diagnostic error = host.Load(
                                   "Print(Text(1), Outer(0))\n<Outer(N [int])>\nRepeat(2, Inner, N)\n<Inner(I [int], N "
                                   "[int])> <L>\nDivide(1, N)")
                               .Run()
                               .Error();
  CHECK(error.ToString() == Has("at script:5 in Inner\n  at script:3 in Outer\n  at script:1"));
  CHECK(host.Output("R(0) <R(N [int])> Add(1, R(N))") == Has("limits.callDepth"));
}

TEST_ON_BOTH("the host calls a routine through GetLabel") {
  CLibrary host(backend);
  Script script = host.Load(R"(<Plain> Add(3, 4) <Area(W [int], H [double])> Multiply(W, H)
                               <Greet(Name [text], At [Spot])> Print(Name, At.x) Value_p(At) <Word()> Text(1))");
  const auto area = *script.GetLabel<double(short, float)>("Area");
  CHECK(*area(3, 1.5F) == 4.5);
  CHECK((*script.GetLabel<test::Spot(const std::string&, const test::Spot*)>("Greet"))("Ada", &host.home)->x == 3);
  CHECK(host.printed == "Ada 3\n");
  CHECK(*(*script.GetLabel<std::string()>("Word"))() == Has("inline, 1"));
  CHECK(*(*script.GetLabel<int(const char*, double)>("Plain"))("ignored", 1) == 7);
  CHECK((script.Run("Word") && script.Start("Word")->Resume()));

  CHECK(script.GetLabel<void(int)>("Area").Error().message ==
        "the routine Area(int, double) cannot be called as void(int)");
  CHECK(script.GetLabel<void(float, float)>("Area").Error().message == Has("cannot be called as"));
  CHECK(script.Run("Area").Error().message == Has("needs arguments"));
  CHECK(script.Start("Area").Error().message == Has("needs arguments"));
  CHECK((*script.GetLabel<int(int, double)>("Area"))(1, 0.5).Error().message == Has("the last result: expected int"));
  CHECK((*script.GetLabel<void(std::int64_t, int)>("Area"))(5'000'000'000, 1).Error().message ==
        Has("does not fit in int"));
  CHECK((*script.GetLabel<void(const char*, test::Spot*)>("Greet"))("", nullptr).Error().message ==
        Has("null pointer"));

  CHECK(script.Reload("<Area(W [double], H [double])> Add(W, H)"));
  CHECK(*area(3, 1.5F) == 4.5);
  CHECK(*area(1, 1) == 2);
  CHECK(script.Reload("<Area(W [int])>"));
  CHECK(area(1, 1).Error().message == Has("cannot be called as"));
}

TEST_ON_BOTH("Declare_pi publishes a routine with its types") {
  CLibrary host(backend);
  Script library = host.Load(R"(Declare_pi("Scale", Own) <Own(N [int], By [double])> Multiply(N, By))");
  CHECK(library.Run());
  Script user = host.Load("Print(Scale(3, 1.5)) Repeat(2, Scale, 2)");
  CHECK(user.Run());
  CHECK(host.printed == "4.5\n");
  CHECK(*user.LastResult<int>() == 2);
  CHECK(host.Output("Scale(1)") == Has("the function is Scale(int, double)"));
  CHECK(host.Output("Scale(1.5, 1)") == Has("would lose its fraction"));

  Stack& stack = host.MainStack();
  stack.GetGlobal("Scale");
  stack.PushInteger(2);
  stack.PushNumber(0.25);
  CHECK(stack.PCall(2, 1));
  CHECK(stack.ToNumber(-1) == 0.5);

  CHECK(library.Reload("<Own(N [int], By [double])> Add(N, By)"));
  CHECK(host.Output("Print(Scale(3, 2))") == "5\n");
  CHECK(library.Reload("<Own(N [text])>"));
  CHECK(user.Run().Error().message == Has("'Scale' has had its parameters changed"));
}

TEST_ON_BOTH("a label or routine goes to a std::function or a Function whose types fit") {
  CLibrary host(backend);
  host.Register("Apply",
                [](const std::function<int(int, const std::string&)>& function) { return function(4, "four"); });
  host.Register("Handle", [](const Function<double(float)>& function) { return function(1.5F); });
  CHECK(host.Output("Print(Apply(R), Handle(Twice), Apply(Plain)) Return() <Plain> Add(1, 1)"
                    "<R(N [int], T [text])> Print(T) Add(N, 1) <Twice(X [double])> Add(X, X)") == "four\n5 3 2\n");
  CHECK(host.Output("Apply(R) <R(N [int])>") == Has("but got the routine R(int)"));
  CHECK(host.Output("Declare_pi(\"Shared\", R) <R(X [double])> Add(X, 1)").empty());
  CHECK(host.Output("Print(Handle(Shared))") == "2.5\n");
}

TEST_ON_BOTH("Repeat calls a label or a routine that many times") {
  CLibrary host(backend);
  CHECK(host.Output("Repeat(3, R, 1.5, \"x\") <R(I [int], X [double], T [text])> Print(I, X, T)") ==
        "0 1.5 x\n1 1.5 x\n2 1.5 x\n");
  CHECK(host.Output("Repeat(2, L) Repeat(2, R) Return() <L> Print(1) <R()> Print(2)") == "1\n1\n2\n2\n");
  CHECK(host.Output("N {-1} Repeat(0, R) Repeat(N, R) Print(9) <R(I [uint8])> Print(I)") == "9\n");
  CHECK(host.Output(
            "Repeat(2, Outer) <Outer(I [float])> Repeat(2, Inner, I) <Inner(J [int64], I [float])> Print(I, J)") ==
        "0 0\n0 1\n1 0\n1 1\n");
  CHECK(host.Output("Repeat(3, R) <R(I [int])> Equal(I, 1) ReturnIfNotZero() Print(I)") == "0\n2\n");
  // The arguments are read once, and what a round does to its parameters does not reach the next.
  CHECK(host.Output("N {2} Repeat(N, R, N) <R(I [int], P [int])> Print(I, P) Bump(N) Bump(I) Bump(P)") == "0 2\n1 2\n");
  CHECK(host.Output("N {0} Repeat(2, R) SaveResult_p(N) Print(N) <R(I [int])> Add(I, 10)") == "11\n");
  host.Register("Other", host.Load("Print(5)"));
  CHECK(host.Output("Repeat(2, Other)") == "5\n5\n");

  CHECK(host.Output("Repeat(2)") == Has("takes at least 2 arguments"));
  CHECK(host.Output("Repeat(2, Bump)") == Has("expected a label or routine"));
  CHECK(host.Output("Repeat(2, R) <R(I [int], X [int])>") ==
        Has("takes 1 argument after the round's number, but Repeat has 0"));
  CHECK(host.Output("Repeat(2, R) <R(T [text])>") == Has("must be a number"));
  CHECK(host.Output("N {300} Repeat(N, R) <R(I [uint8])>") == Has("299 does not fit in uint8"));
}

TEST_ON_BOTH("each round of Repeat spends budget, and can be interrupted or suspended") {
  Options options;
  options.budget = 100;
  CLibrary host(backend, options);
  int rounds = 0;
  host.Register("Count", [&] { ++rounds; });
  for (const char* body : {"<R(I [int])> Count()", "<R(I [int])> Count() Bump(I)", "Return() <R> Count()"}) {
    rounds = 0;
    CHECK(host.Load(std::string("Repeat(1000000, R) ") + body).Run().Error().kind == ErrorKind::Budget);
    CHECK(rounds == 100);
  }
  host.Register("Stop", [&] { host.Interrupt(); });
  CHECK(host.Load("Repeat(50, R) <R(I [int])> Stop()").Run().Error().kind == ErrorKind::Interrupted);

  Coroutine waiting = *host.Load("Repeat(3, R, 7) <R(I [int], X [int])> Yield() Print(I, X)").Start();
  while (!waiting.Done()) REQUIRE(waiting.Resume());
  CHECK(host.printed == "0 7\n1 7\n2 7\n");
}

TEST_ON_BOTH("calls of routines keep memory flat") {
  CLibrary host(backend);
  Script script = host.Load(
      "Repeat(200, R, Text(1)) <R(I [int], T [text])> Down(12, Text(I))"
      "<Down(N [int], T [text])> Defer(Channels(1)) Value_p(N) ReturnIfZero() Down(Subtract(N, 1), T)");
  CHECK(script.Run());
  const std::size_t early = host.Collect();
  for (int round = 0; round < 10; ++round) REQUIRE(script.Run());
  CHECK(host.Collect() <= early + 4096);
}
