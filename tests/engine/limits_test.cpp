// Each limit, at it and past it. The engine stays usable afterwards.
#include "host.h"

using namespace scriptengine;
using test::Has;
using test::Repeated;

namespace {

void CheckPast(test::Host& host, const std::string& source, const char* limit, ErrorKind kind = ErrorKind::Limit) {
  CHECK(host.Output(source) == Has(limit));
  REQUIRE_FALSE(host.diagnostics.empty());
  CHECK(host.diagnostics.back().kind == kind);
  CHECK(host.Output("Print(1)") == "1\n");
}

std::string Recursion(int depth) {
  return "N {" + std::to_string(depth) + "} <L> Value_p(N) ReturnIfZero() Set_p(N, Subtract(N, 1)) L()";
}

}  // namespace

TEST_ON_BOTH("limit: one source file") {
  Options options;
  options.limits.sourceBytes = 100;
  test::Host host(backend, options);
  CHECK(host.Output(std::string(100, ' ')).empty());
  CheckPast(host, std::string(101, ' '), "limits.sourceBytes is 100");
  CHECK(host.CompileFile("LICENSE").Error().message == Has("limits.sourceBytes"));
}

TEST_ON_BOTH("limit: nesting, on a small stack") {
  test::OnSmallStack([&] {
    test::Host host(backend);
    CHECK(host.Output("Print(" + Repeated("Add(1, ", 199) + "1" + Repeated(")", 200)) == "200\n");
    CheckPast(host, Repeated("Not(", 201) + "1" + Repeated(")", 201), "limits.nesting is 200");
    CHECK(host.Output("B " + Repeated("{", 200) + Repeated("}", 200)).empty());
    CheckPast(host, "B " + Repeated("{", 201) + Repeated("}", 201), "limits.nesting is 200");
    CheckPast(host, "B " + Repeated("{", 100000), "limits.nesting is 200");
  });
}

TEST_ON_BOTH("limit: with nesting unlimited, the native stack is the limit") {
  Options options;
  options.limits.nesting = 1000000;
  test::OnSmallStack([&] {
    test::Host host(backend, options);
    CheckPast(host, Repeated("Not(", 100000), "limits.nativeStackBytes");
    // Each stage of the compiler gives up at another depth.
    for (int depth = 200; depth < 40000; depth += depth / 2) {
      for (const std::string& source :
           {Repeated("Not(", depth) + "1" + Repeated(")", depth), "B " + Repeated("{", depth) + Repeated("}", depth)}) {
        const Result<Script> script = host.Compile(source);
        CHECK((script || script.Error().kind == ErrorKind::Limit));
      }
    }
  });
}

TEST_ON_BOTH("limit: one buffer") {
  Options options;
  options.limits.bufferBytes = 8;
  test::Host host(backend, options);
  CHECK(host.Output(R"(A [8] B {1, 2} C "1234567" NewVar_pi("D", 8))").empty());
  for (const char* source :
       {"A [9]", "B {1, 2, 3}", "C \"12345678\"", "NewVar_pi(\"E\", 9)", "F [0xFFFFFFFFFFFFFFFF]"}) {
    CheckPast(host, source, "limits.bufferBytes is 8");
  }
}

TEST_ON_BOTH("limit: all memory") {
  Options options;
  options.limits.memoryBytes = 1000000;
  test::Host host(backend, options);
  for (int round = 0; round < 3; ++round) CHECK(host.Output("A [700000]").empty());
  CheckPast(host, "A [700000] B [700000]", "limits.memoryBytes is 1000000", ErrorKind::Memory);
  CheckPast(host, "NewVar_pi(\"A\", 1000000)", "limits.memoryBytes", ErrorKind::Memory);
  CheckPast(host, Repeated("Not(1)", 100000), "limits.memoryBytes", ErrorKind::Memory);
}

TEST_ON_BOTH("limit: depth of calls, on a small stack") {
  test::OnSmallStack([&] {
    test::Host host(backend);
    CHECK(host.Output(Recursion(10000)).empty());
    CheckPast(host, Recursion(10001), "limits.callDepth is 10000");
    CHECK(host.Output(Recursion(10000)).empty());
    CheckPast(host, "Declare_pi(\"S\", L) Compile_pp(\"\", \"S\") <L> S()", "limits.callDepth is 10000");
  });
}

TEST_ON_BOTH("limit: re-entry, on a small stack") {
  test::OnSmallStack([&] {
    test::Host host(backend);
    Script script;
    int left = 0;
    host.Register("Again", [&] { return --left > 0 ? script.Run() : Result<>(); });
    script = host.Load("Again()");
    left = 100;
    CHECK(script.Run());
    left = 101;
    CHECK(script.Run().Error().message == Has("limits.reentryDepth is 100"));
    CHECK(host.diagnostics.size() == 1);
    left = 100;
    CHECK(script.Run());
  });
}

TEST_ON_BOTH("limit: native stack") {
  test::OnSmallStack([&] {
    Options options;
    options.limits.reentryDepth = 1000000;
    test::Host host(backend, options);
    host.Register("Call", [](const Function<void()>& function) { return function(); });
    CheckPast(host, "<L> Call(L)", "limits.nativeStackBytes");
  });
}

TEST_ON_BOTH("the budget counts backward jumps and calls, afresh for each run") {
  test::Host host(backend, {backend, false, 10});
  const auto loop = [](int rounds) {
    return "N {0} Set_p(N, 0) <L> Set_p(N, Add(N, 1)) Less(N, " + std::to_string(rounds) + ") JumpIfNotZero_p(L)";
  };
  Script script = host.Load(loop(11));
  CHECK((script.Run() && script.Run()));
  CheckPast(host, loop(12), "budget of 10", ErrorKind::Budget);
  CHECK(host.Output(Recursion(10)).empty());
  CheckPast(host, Recursion(11), "budget of 10", ErrorKind::Budget);
  CheckPast(host, "<L> Jump_p(L)", "budget of 10", ErrorKind::Budget);
  host.Register("Inner", [&] { return script.Run(); });
  CheckPast(host, "Inner() Inner()", "budget of 10", ErrorKind::Budget);
}

TEST_ON_BOTH("a long script compiles and runs, in memory that grows linearly") {
  test::Host host(backend);
  int sum = 0;
  host.Register("Sum", &sum);
  host.Register(
      "Gather", +[](int* total, int value) { *total += value; });
  const auto bytesFor = [&](int calls) {
    sum = 0;
    const std::size_t before = host.Collect();
    Script script = host.Load(Repeated("Gather(Sum, 2)\n", calls));
    CHECK(script.Run());
    CHECK(sum == 2 * calls);
    return host.Collect() - before;
  };
  const std::size_t tenth = bytesFor(50000);
  CHECK(bytesFor(500000) <= 12 * tenth);
}

TEST_ON_BOTH("limit: a compile gives up near the memory limit, also in the middle of one statement") {
  const std::string waits = test::Repeated("Add(Not(N), ", 190) + "Count(" + test::Repeated("Yield(), ", 5000) + "0)" +
                            test::Repeated(")", 190);
  std::string texts = "Print(0";
  for (int index = 0; index < 60'000; ++index) texts += ", \"text " + std::to_string(index) + '"';
  for (const std::string& source : {"N {0} " + waits, texts + ")"}) {
    Options options;
    options.limits.memoryBytes = 8 << 20;
    test::Host host(backend, options);
    host.Register("Count", [](Stack& stack) { return stack.PushInteger(stack.GetTop()), 1; });
    std::size_t inUse = 0;
    host.OnDiagnostic([&](const Diagnostic&) { inUse = host.BytesInUse(); });
    CHECK(host.Compile(source).Error().kind == ErrorKind::Memory);
    CHECK(inUse <= 2 * options.limits.memoryBytes);
    CHECK(host.Output("Print(1)") == "1\n");
  }
}
