// What the optimiser takes out of a loop, and what it must leave. The generated programs check on a larger scale that
// it changes nothing which can be observed.
#include "daedalus/program.h"
#include "daedalus/runtime/unit.h"
#include "ir/opt/loops.h"

using namespace scriptengine;
using namespace test;
using detail::Op;

namespace {

Module Open(Host& host, const std::string& source) { return Load(host, "edition 2; " + source); }

// How many instructions of that kind the last loop of the function F has, but for seldom ones.
int InLoop(const Module& module, Op op) {
  auto& unit = detail::daedalus::Unit::Current(*detail::Access::HandleOf(module).As<detail::daedalus::State>());
  detail::Body body(unit.state.GetMemory());
  REQUIRE(detail::BuildBody(unit.CodeOf(*unit.symbols.MatchPath("F").Only()), body));
  const detail::opt::Loops loops(body);
  REQUIRE_FALSE(loops.all.empty());
  int count = 0;
  for (std::uint32_t index = loops.all.back().head; index <= loops.all.back().foot; ++index)
    count += body.code[index].op == op && !body.code[index].seldom;
  return count;
}

// The result of F(3), or its error with the backtrace. It must be the same without the optimiser.
std::string OutcomeOf(Backend backend, const std::string& source, const Options& options = {}) {
  std::string outcomes[2];
  for (std::string& outcome : outcomes) {
    Host host(backend, options);
    host.Register("Stop", [&] { host.Interrupt(); });
    host.Register("Where", [&] {
      for (const BacktraceFrame& frame : host.Backtrace())
        outcome += frame.function + ":" + std::to_string(frame.line) + " ";
    });
    Module module = Open(host, source);
    if (&outcome == outcomes) StopOptimising(module);
    const Result<int> result = Call(module, "F", 3);
    outcome += result ? std::to_string(*result) : result.Error().ToString();
  }
  CHECK(outcomes[0] == outcomes[1]);
  return outcomes[1];
}

}  // namespace

TEST_ON_BOTH("optimiser: small calls in a loop leave no call, poll or count of the depth") {
  Host host(backend);
  Module module = Open(host, R"(func int Twice(int n) { return n + n; } func int Next(int n) { return Twice(n) + 1; }
    func int F(int n) { var sum = 0; for i in 0 .. n { sum += Next(i); } return sum; })");
  for (const Op op : {Op::Call, Op::Poll, Op::EnterCall, Op::LeaveCall, Op::Move}) CHECK(InLoop(module, op) == 0);
  CHECK(Must(Call(module, "F", 4)) == 16);
}

TEST_ON_BOTH("optimiser: what is the same in each round is loaded, computed and checked before the loop") {
  Host host(backend);
  Module module = Open(host, R"(var xs = [5, 6, 7, 8]; var scale = 2;
    func int F(int n) { var sum = 0; for i in 0 .. n { xs[i] += xs[i]; sum += xs[i] + scale * n; } return sum; })");
  CHECK(InLoop(module, Op::Load) == 1);
  CHECK(InLoop(module, Op::CheckIndex) == 1);
  CHECK(InLoop(module, Op::Binary) == 4);
  CHECK(Must(Call(module, "F", 3)) == 36 + 18);
  CHECK(Why(Call(module, "F", 5)) == Has("out of range"));
}

TEST_ON_BOTH("optimiser: a counter is not checked against a length that it cannot reach") {
  const auto program = [](const std::string& loop) {
    return "var xs = [5, 6, 7]; var int row[3]; func int F(int n) { var sum = 0;" + loop + "return sum; }";
  };
  for (const char* loop : {"for i in 0 .. xs.Length { sum += xs[i]; }", "for i in 0 .. 3 { sum += row[i]; }",
                           "var i = 1; while i < xs.Length { xs[i] += n; i++; }"}) {
    Host host(backend);
    CHECK(InLoop(Open(host, program(loop)), Op::CheckIndex) == 0);
  }
  for (const char* loop :
       {"for i in 0 .. 4 { sum += row[i]; }", "for i in -n .. 3 { if i > -3 { sum += row[i]; } }",
        "for i in -3 .. 3 { if i > -3 { sum += row[i]; } }", "for i in 0 .. xs.Length { sum += xs[i]; xs.Pop(); }",
        "for i in 0 .. xs.Length { sum += xs[i + 1]; }",
        "for i in 0 .. xs.Length { sum += xs[i]; if i == 1 { xs = [1]; } }",
        "var i = 0; while i < 3 { if i == 2 { i = -1; } sum += row[i]; i++; }",
        "var i = 0; n = 2; while i < n { sum += row[i]; n++; i++; }"}) {
    CAPTURE(loop);
    CHECK(OutcomeOf(backend, program(loop)) == Has("out of range"));
  }
}

TEST_ON_BOTH("optimiser: a product in a loop's test is carried into the next round, unless its operands change first") {
  const auto source = [](const std::string& first) {
    return "func int F(int n) { var sum = 0; while n * n < 50 { " + first + " sum += n * n; n++; } return sum; }";
  };
  Host host(backend);
  // The others are the sum and the step.
  CHECK(InLoop(Open(host, source("")), Op::Binary) == 1 + 2);
  CHECK(OutcomeOf(backend, source("")) == "135");
  CHECK(OutcomeOf(backend, source("n++;")) == "116");
  CHECK(OutcomeOf(backend, source("if sum > 20 { n++; }")) == "125");
  CHECK(OutcomeOf(backend, source("if sum == 9 { sum++; continue; }")) == "136");
  CHECK(OutcomeOf(backend, R"(func int F(int n) { var double x = n; var double sum = 0;
    while true { sum += 1 / x; x = x * x; if 1 / x < 0.001 { break; } } return int(sum * 81); })") == "37");
  CHECK(OutcomeOf(backend, R"(func int F(int n) { var sum = 0;
    while true { sum += n * n; if sum > 100 { return sum; } n = n * n; } })") == "6651");
}

TEST_ON_BOTH("optimiser: constants are followed through inlined calls") {
  Host host(backend);
  Module module = Open(host, R"(func double Scaled(double x, bool halves) { if halves { return x / 2; } return x * 3; }
    func int F(int n) { var double sum = 0; for i in 0 .. n { sum += Scaled(i, true); } return int(sum); })");
  CHECK(InLoop(module, Op::Branch) == 1);
  CHECK(Must(Call(module, "F", 5)) == 5);
}

TEST_ON_BOTH("optimiser: memory is read again after whatever may have changed it") {
  const auto sum = [&](const std::string& before, const std::string& round) {
    return OutcomeOf(backend,
                     "class C { var n = 1; var C next; } class D(C) { } var g = 1; var int row[4];"
                     "func void Deep(int n) { if n > 0 { Deep(n - 1); } else { g++; } }"
                     "func int F(int n) { var sum = 0;" +
                         before + "for i in 0 .. n {" + round + "} return sum; }");
  };
  CHECK(sum("var a = [1]; var b = a;", "sum += a[0]; b[0] += 1;") == "6");
  CHECK(sum("var a = [1];", "sum += a.Length; a.Add(0);") == "6");
  CHECK(sum("var a = [1, 2, 3];", "sum += a[a.Length - 1]; a.Pop();") == "6");
  CHECK(sum("var a = [1, 2];", "sum += a[0]; a.Reverse();") == "4");
  CHECK(sum("var m = [1: 1];", "sum += m[1]; m[1] += 1;") == "6");
  CHECK(sum("var b = new D; var C a = b;", "sum += a.n; b.n++;") == "6");
  CHECK(sum("var a = new C(next: new C(n: 2, next: new C(n: 3)));", "sum += a.n; a = a.next;") == "6");
  CHECK(sum("", "sum += g; Deep(9);") == "6");
  CHECK(sum("", "sum += g; if i == 1 { g = 4; }") == "6");
  CHECK(sum("", "row[i] = 3; sum += row[1];") == "6");
  CHECK(sum("var k = 1;", "sum += k * n; if i == 0 { k = 0; }") == "3");
}

TEST_ON_BOTH("optimiser: the host's structs may lie inside each other") {
  struct Inner {
    int n;
  };
  struct Outer {
    Inner inner;
  };
  Host host(backend);
  Outer outer = {{1}};
  host.RegisterType<Inner>("Inner").Field("n", &Inner::n);
  host.Register("Shared", &outer.inner.n);
  Module module = Open(host,
                       "func int F(Inner inner) { var sum = 0; for i in 0 .. 3 { sum += Shared; inner.n++; sum += "
                       "Shared; } return sum; }");
  CHECK(Must(Call(module, "F", &outer.inner)) == 15);
}

TEST_ON_BOTH("optimiser: a loop reads the host's variable in each round, since another thread may write it") {
  Host host(backend);
  int flag = 1;
  host.Register("Flag", &flag);
  Module module =
      Open(host, "func int F(int n) { var sum = 0; while Flag != 0 && sum < n * n { sum++; } return sum; }");
  CHECK(InLoop(module, Op::Load) == 1);
  CHECK(Must(Call(module, "F", 3)) == 9);
}

TEST_ON_BOTH("optimiser: an inlined call keeps its frame in errors and backtraces") {
  const std::string rest =
      "\nfunc int Middle(int n) { return Inner(n); }\nfunc int F(int n) { var sum = 0; for i in 0 .. n { sum += "
      "Middle(2 - i); } return sum; }";
  const std::string failure = OutcomeOf(backend, "func int Inner(int n) { return 6 / n; }" + rest);
  CHECK(failure == Has("by zero"));
  CHECK(failure == Has("Middle"));
  CHECK(OutcomeOf(backend, "func int Inner(int n) { if n == 0 { Where(); } return n; }" + rest) ==
        "Inner:1 Middle:2 F:3 3");
}

TEST_ON_BOTH("optimiser: inlined calls and peeled rounds count against the budget and the depth") {
  const std::string source =
      "func int Inner(int n) { return n; }\nfunc int Middle(int n) { return n > 1 ? Inner(n) : 0; }\n"
      "func int F(int n) { var sum = 0; for i in 0 .. n { sum += Middle(i); } return sum; }";
  Options options;
  for (options.budget = 1; options.budget <= 6; ++options.budget)
    CHECK(OutcomeOf(backend, source, options) == Has(options.budget < 6 ? "budget" : "2"));
  options.budget = 0;
  for (options.limits.callDepth = 1; options.limits.callDepth <= 2; ++options.limits.callDepth)
    CHECK((OutcomeOf(backend, source, options) == "2") == (options.limits.callDepth == 2));
}

TEST_ON_BOTH("optimiser: an interrupt is met at the same call") {
  CHECK(OutcomeOf(
            backend,
            "func int One() { return 1; }\nfunc int F(int n) { var sum = One();\n Stop();\n return sum + One(); }") ==
        Has("module:4:"));
}

TEST_ON_BOTH("optimiser: a copy of a function follows an override, a reload and a changed constant") {
  Host host(backend);
  const std::string rest = "func int F(int n) { var sum = 0; for i in 0 .. n { sum += Step(); } return sum; }";
  Module module =
      Open(host, "const k = 2; func int Step() { return 1; } override func int Step() { return super() + k; }" + rest);
  CHECK(Must(Call(module, "F", 3)) == 9);
  REQUIRE(module.Set("k", 3));
  CHECK(Must(Call(module, "F", 3)) == 12);
  REQUIRE(module.Reload("edition 2; const k = 2; func int Step() { return 5; }" + rest));
  CHECK(Must(Call(module, "F", 3)) == 15);
}

TEST_ON_BOTH("optimiser: objects that only an inlined call holds outlast a collection") {
  Host host(backend);
  host.Register("Collect", [&] { host.Collect(); });
  Module module = Open(host, R"(class C { var n = 1; var C next; }
    func int Take(C c) { var C other = c.next; c.next = NULL; Collect(); return c.n + other.n; }
    func int F(int n) { var sum = 0; for i in 0 .. n { sum += Take(new C(n: i, next: new C)); } return sum; })");
  CHECK(InLoop(module, Op::Call) == 0);
  CHECK(Must(Call(module, "F", 3)) == 6);
}
