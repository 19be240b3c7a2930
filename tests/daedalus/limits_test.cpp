// Containment: the budget and each limit, at it and past it. The engine stays usable afterwards.
#include <cstdlib>

#include "daedalus/program.h"

using namespace scriptengine;
using namespace test;

namespace {

// Compiles and calls F.
Result<int> Outcome(Host& host, const std::string& source) {
  Result<Module> module = host.CompileDaedalus(source);
  return module ? Call(*module, "F") : module.Propagate();
}

std::string Returning(const std::string& expression) {
  return "var int x; func int F() { return " + expression + "; };";
}

void CheckPast(Host& host, const std::string& source, const char* limit, ErrorKind kind = ErrorKind::Limit) {
  const Result<int> result = Outcome(host, source);
  CHECK(Why(result) == Has(limit));
  CHECK(result.Error().kind == kind);
  CHECK(Must(Outcome(host, Returning("1"))) == 1);
}

std::string Recursion(int depth) {
  return "func int R(var int n) { if n > 1 { return R(n - 1) + 1; }; return 1; };" +
         Returning("R(" + std::to_string(depth) + ")");
}

}  // namespace

TEST_ON_BOTH("Daedalus limit: one source file, and one array or class") {
  Options options;
  options.limits.sourceBytes = 100;
  options.limits.bufferBytes = 16;
  Host host(backend, options);
  CHECK(host.CompileDaedalus(std::string(100, ' ')));
  CheckPast(host, std::string(101, ' '), "limits.sourceBytes is 100");
  CHECK(host.CompileDaedalus("var int a[4]; class C { var int a[3]; var float b; };"));
  CheckPast(host, "var int a[5];", "limits.bufferBytes is 16");
  CheckPast(host, "func void F() { var string a[2147483647]; };", "limits.bufferBytes is 16");
  CheckPast(host, "class C { var int a[4]; var float b; };", "limits.bufferBytes is 16");
}

TEST_ON_BOTH("Daedalus limit: nesting, on a small stack") {
  OnSmallStack([&] {
    Host host(backend);
    const char* const kWays[][2] = {{"(", ")"}, {"-", ""}, {"Same(", ")"}, {"list[", "]"}, {"x + (", ")"}};
    const std::string before = "var int list[1]; func int Same(var int n) { return n; };";
    for (const auto& way : kWays) {
      const auto nested = [&](int depth) {
        return before + Returning(Repeated(way[0], depth) + "x" + Repeated(way[1], depth));
      };
      CHECK(Must(Outcome(host, nested(199))) == 0);
      CheckPast(host, nested(200), "limits.nesting is 200");
      CheckPast(host, nested(100000), "limits.nesting is 200");
    }
    CHECK(Must(Outcome(host, "func int F() {" + Repeated("while 1 {", 199) + "return 3;" + Repeated("}", 200))) == 3);
    CheckPast(host, "func int F() " + Repeated("{", 100000), "limits.nesting is 200");
    CheckPast(host, "const int N = " + Repeated("(", 100000), "limits.nesting is 200");
  });
}

TEST_ON_BOTH("Daedalus limit: the deepest expression is translated at the foot of the deepest recursion") {
  OnSmallStack([&] {
    Host host(backend);
    const auto deepest = [](int depth) {
      return "var int x; func int Last() { return " +
             Repeated("x || x && x | x & x == x < x << x + x * Add(1,", depth) + "x" + Repeated(")", depth) + "; };";
    };
    CHECK(Must(Outcome(host, deepest(40) + "func int F() { return Last(); };")) == 0);
    const Result<int> result =
        Outcome(host, deepest(199) + "func int F() { x += 1; if x < 9990 { return F(); }; return Last(); };");
    CHECK((result ? *result == 1 : result.Error().kind == ErrorKind::Limit));
  });
}

TEST_ON_BOTH("Daedalus limit: lists inside lists") {
  Files files = {{"0.src", ""}};
  for (int level = 1; level <= 200; ++level) files[std::to_string(level) + ".src"] = std::to_string(level - 1) + ".src";
  OnSmallStack([&] {
    Host host(backend, ReadingFrom(files));
    CHECK(host.CompileDaedalusFile("199.src"));
    CHECK(Why(host.CompileDaedalusFile("200.src")) == Has("limits.nesting is 200"));
  });
}

TEST_ON_BOTH("Daedalus limit: chains of arms, operators, members and prototypes are not nesting") {
  OnSmallStack([&] {
    Host host(backend);
    constexpr int kLength = 5000;
    std::string arms = "func int F() { var int n; n = 4999; ";
    std::string prototypes = "class C { var int n; var C next; }; prototype P0(C) { next = this; };";
    for (int index = 0; index < kLength; ++index) {
      const std::string number = std::to_string(index);
      arms.append("if n == ").append(number).append(" { return ").append(number).append("; } else ");
      prototypes.append("prototype P" + std::to_string(index + 1)).append("(P" + number).append(") { n += 1; };");
    }
    CHECK(Must(Outcome(host, arms + "{}; };")) == kLength - 1);
    CHECK(Must(Outcome(host, Returning(Repeated("x + 1 + ", kLength) + "x"))) == kLength);
    CHECK(Must(Outcome(host, Returning(Repeated("x || ", kLength) + "1"))) == 1);
    CHECK(Must(Outcome(host, "func int G() { return 1; };" + Returning(Repeated("G() + ", kLength) + "0"))) == kLength);
    Module module =
        Load(host, prototypes + "instance one(P5000) {};" + Returning("one" + Repeated(".next", kLength) + ".n"));
    CHECK(module.Create("one"));
    CHECK(Must(Call(module, "F")) == kLength);
  });
}

TEST_ON_BOTH("Daedalus limit: all memory") {
  Options options;
  options.limits.memoryBytes = 1000000;
  Host host(backend, options);
  for (int round = 0; round < 3; ++round) CHECK(Outcome(host, "var int a[175000]; func int F() {};"));
  CheckPast(host, "var int a[175000], b[175000];", "limits.memoryBytes is 1000000", ErrorKind::Memory);
  CheckPast(host, "func int F() { var int a[300000]; };", "limits.memoryBytes", ErrorKind::Memory);
  CheckPast(host, "func int F() { var int a[1000]; return F(); };", "limits.memoryBytes", ErrorKind::Memory);
}

TEST_ON_BOTH("Daedalus limit: any allocation may be refused") {
  struct Supply {
    int left;
    int held;
  } supply = {};
  Options options;
  options.backend = backend;
  options.allocator = {
      [](void* user, std::size_t bytes) -> void* {
        auto& own = *static_cast<Supply*>(user);
        return --own.left < 0 ? nullptr : (++own.held, std::malloc(bytes));
      },
      [](void* user, void* block, std::size_t) { --static_cast<Supply*>(user)->held, std::free(block); }, &supply};
  const char* source =
      R"(class C { var string s[2]; }; const string T[2] = {"a", "b"}; instance one(C) { s[1] = T[1]; };
    func string F(var int n) { var string kept; if n { F(n - 1); }; kept = Same(one.s[1]); return kept; };)";
  const auto attempt = [&]() -> Result<std::string> {
    Engine engine(options);
    engine.OnDiagnostic([](const Diagnostic&) {});
    if (const Result<> done = engine.Register("Same", [](std::string text) { return text += "c"; }); !done)
      return done.Propagate();
    Result<Module> module = engine.CompileDaedalus(source);
    if (!module) return module.Propagate();
    if (const Result<Instance> done = module->Create("one"); !done) return done.Propagate();
    if (const Result<> done = module->Reload(source); !done) return done.Propagate();
    const auto function = module->GetFunction<std::string(int)>("F");
    return function ? (*function)(2) : function.Propagate();
  };
  for (int allowed = 0;; ++allowed) {
    supply = {allowed, 0};
    const Result<std::string> result = attempt();
    REQUIRE(supply.held == 0);
    REQUIRE_MESSAGE((result ? *result == "bc" : result.Error().kind == ErrorKind::Memory), allowed,
                    result.Error().message);
    if (supply.left >= 0) break;
  }
}

TEST_ON_BOTH("Daedalus limit: depth of calls, on a small stack") {
  OnSmallStack([&] {
    Host host(backend);
    CHECK(Must(Outcome(host, Recursion(10000))) == 10000);
    CheckPast(host, Recursion(10001), "limits.callDepth is 10000");
    const Diagnostic& runaway = host.diagnostics.back();
    CHECK((runaway.line == 1 && runaway.backtrace.size() == 20 && runaway.backtrace.back().function == "F"));
  });
}

TEST_ON_BOTH("Daedalus limit: re-entry, on a small stack") {
  OnSmallStack([&] {
    Host host(backend);
    host.Register("Apply", [](const Function<int()>& function) { return function(); });
    CheckPast(host, Returning("Apply(F)"), "limits.reentryDepth is 100");
    CHECK(host.diagnostics.size() == 1);
  });
}

TEST_ON_BOTH("Daedalus: the budget counts backward jumps and calls, afresh for each run") {
  Options options;
  options.budget = 10;
  Host host(backend, options);
  const auto loop = [](const char* rounds) {
    return std::string("func int F() { var int i; while i < ") + rounds + " { i += 1; }; };";
  };
  CHECK(Outcome(host, loop("11")));
  CheckPast(host, loop("12"), "budget of 10", ErrorKind::Budget);
  CHECK(Outcome(host, Recursion(10)));
  CheckPast(host, Recursion(11), "budget of 10", ErrorKind::Budget);
  CheckPast(host, "func int F() { while 1 { continue; }; };", "budget of 10", ErrorKind::Budget);
  CHECK(Why(Load(host, "class C {}; instance one(C) { while 1 {}; };").Create("one")) == Has("budget of 10"));
}

TEST_ON_BOTH("Daedalus limit: with nesting unlimited, the native stack is the limit") {
  Options options;
  options.limits.nesting = 1000000;
  OnSmallStack([&] {
    Host host(backend, options);
    CheckPast(host, Returning(Repeated("-", 100000) + "x"), "limits.nativeStackBytes");
    CheckPast(host, "func int F() " + Repeated("{", 100000) + Repeated("}", 100000), "limits.nativeStackBytes");
    // Each stage of the compiler gives up at another depth.
    for (int depth = 200; depth < 12000; depth += depth / 4) {
      for (const std::string& source :
           {Returning(Repeated("(", depth) + "x" + Repeated(" * x + x)", depth)),
            "var int x; func int F() {" + Repeated("if !(x && x) {", depth) + Repeated("}", depth + 1),
            "var int x; func int F() { if " + Repeated("x && (x || ", depth) + "x" + Repeated(")", depth) + " {} }"}) {
        const Result<int> result = Outcome(host, source);
        CHECK((result ? *result == 0 : result.Error().kind == ErrorKind::Limit));
      }
    }
  });
}

TEST_ON_BOTH("Daedalus: calls between modules, and back through the host, spend the budget") {
  Options options;
  options.budget = 1000;
  Host host(backend, options);
  host.Register("Apply", [](const Function<int(int)>& function, int value) { return function(value); });
  const auto twice = [](const std::string& name, const std::string& call) {
    return "func int " + name + "(var int n) { if n == 0 { return 1; }; return " + call + " + " + call + "; };";
  };
  Module first = Load(host, "func int A(var int n) {};");
  CHECK(first.ExportAll());
  CHECK(Load(host, twice("B", "A(n - 1)")).ExportAll());
  for (const char* call : {"B(n - 1)", "Apply(A, n - 1)"}) {
    CHECK(first.Reload(twice("A", call)));
    CHECK(Must(Call(first, "A", 8)) == 256);
    CHECK(Call(first, "A", 20).Error().kind == ErrorKind::Budget);
  }
}

TEST_ON_BOTH("Daedalus: code that is retired by Set does not pile up, even during a run") {
  std::string source = "func void Drive() { var int i; i = 0; while i < 200 { SetAndSum(i); i += 1; }; };";
  std::string sum = "0";
  for (int index = 0; index < 200; ++index) {
    source += "const int K" + std::to_string(index) + " = 0;";
    sum += " + Same(K" + std::to_string(index) + ", \"text\")";
  }
  source += "func int Same(var int n, var string s) { return n; }; func int Sum() { return " + sum + "; };";
  for (const bool duringRun : {false, true}) {
    Host host(backend);
    Module module;
    std::size_t early = 0;
    std::size_t late = 0;
    const auto setAndSum = [&](int index) {
      REQUIRE(module.Set("K" + std::to_string(index), 1));
      REQUIRE(Must(Call(module, "Sum")) == index + 1);
      if (index == 10 || index == 199) (index == 10 ? early : late) = host.Collect();
    };
    host.Register("SetAndSum", setAndSum);
    module = Load(host, source);
    for (int index = 0; index < 200 && !duringRun; ++index) setAndSum(index);
    if (duringRun) CHECK(Call<void>(module, "Drive"));
    CHECK(late < early + early / 2);
  }
}

TEST_ON_BOTH("Daedalus: the locals that a runaway recursion has put aside are freed") {
  Options options;
  options.limits.callDepth = 1000;
  Host host(backend, options);
  Module module = Load(host, "func void F() { var int a[2000]; var string s[500]; F(); };");
  const std::size_t before = host.Collect();
  CHECK(Call<void>(module, "F").Error().kind == ErrorKind::Limit);
  CHECK(host.Collect() < before + 1000000);
}

TEST_ON_BOTH("Daedalus: reloads make room for themselves under a memory limit") {
  Options options;
  options.limits.memoryBytes = std::size_t{8} << 20;
  Host host(backend, options);
  std::string source;
  for (int index = 0; index < 9000; ++index) source += "var int v" + std::to_string(index) + ";\n";
  Module module = Load(host, source);
  for (int round = 0; round < 20; ++round) REQUIRE(module.Reload(source));
}

TEST_ON_BOTH("Daedalus: each stage of the compiler stops near the memory limit") {
  constexpr std::size_t kLimit = std::size_t{2} << 20;
  const auto numbered = [](const char* before, const char* after, int count) {
    std::string text;
    for (int index = 0; index < count; ++index) text += before + std::to_string(index) + after;
    return text;
  };
  // The smaller sizes pass the parser and fail in the later stages.
  for (const int size : {8000, 16000, 100000}) {
    for (const std::string& source :
         {"func int F() { Print(0" + numbered(", \"text ", "\"", size) + "); };",
          "class Link { var Link c; }; var Link c; func int F() { c" + Repeated(".c", size) + " = NULL; };",
          "var int x; func int F() { if x {}" + Repeated(" else if x {}", size) + "; };",
          "class C {}; instance first" + numbered(", i", "", size) + "(C); func int F() {};",
          Returning(Repeated("x * x + ", size) + "x")}) {
      Options options;
      options.limits.memoryBytes = kLimit;
      Host host(backend, options);
      std::size_t used = 0;
      host.OnDiagnostic([&](const Diagnostic&) { used = std::max(used, host.BytesInUse()); });
      const Result<int> result = Outcome(host, source);
      CAPTURE(result.Error().message);
      CHECK((result ? size < 100000 : result.Error().kind == ErrorKind::Memory));
      CHECK(used < 2 * kLimit);
      CHECK(Must(Outcome(host, Returning("1"))) == 1);
    }
  }
}
