// Scripts as C function pointers: through AsCallback, from Daedalus, and as values of the stack.
#include <cstdint>
#include <memory>
#include <stdexcept>
#include <vector>

#include "daedalus/program.h"

using namespace scriptengine;
using test::Has;
using test::Must;
using test::Why;

namespace {

struct Box {
  double width;
  float depth;
  std::int64_t mark;
};

template <class Code>
Function<Code> FunctionOf(Module module, const std::string& name) {
  return Must(module.GetFunction<Code>(name));
}

// A module with the functions F0, F1 and so on, each of which gives its own number.
Module Numbered(test::Host& host, int count) {
  std::string source;
  for (int index = 0; index < count; ++index) {
    source += "func int F" + std::to_string(index) + "() { return " + std::to_string(index) + "; };\n";
  }
  return test::Load(host, source);
}

// Each test that counts addresses has a result type of its own, since the addresses belong to the process.
enum class Scarce : int {};
enum class Recycled : int {};

int Apply(int (*function)(int), int value) { return function ? function(value) : -1; }

}  // namespace

TEST_ON_BOTH("a callback gets arguments of every kind, in registers and past them") {
  test::Host host(backend);
  std::string text;
  host.Register("Note", [&](const std::string& noted) { text = noted; });
  const Module module = test::Load(host, R"(
    func float Mix(var int a, var float b, var string c, var int d, var float e, var int f, var int g, var int h,
                   var int i, var int j) {
      Note(c);
      return a + b * 10 + d * 100 + e * 1000 + f + g + h + i + j * 10000;
    };
    func string Name() { return "Ada"; };)");
  using Mix = double(std::int8_t, float, const char*, std::int64_t, double, bool, short, unsigned, int, int);
  Mix* mix = Must(FunctionOf<Mix>(module, "Mix").AsCallback());
  CHECK(mix(-1, 0.5F, "hi", 2, 0.25, true, -2, 3, 4, 5) == 50460);
  CHECK(text == "hi");
  CHECK(std::string(Must(FunctionOf<const char*()>(module, "Name").AsCallback())()) == "Ada");
}

TEST_ON_BOTH("a label is a callback, and follows reloads") {
  test::Host host(backend);
  Script script = host.Load("<Tick> Print(1)");
  void (*tick)() = Must(Must(script.GetLabel("Tick")).AsCallback());
  tick();
  REQUIRE(script.Reload("<Tick> Print(2)"));
  script = {};
  host.Collect();
  tick();
  CHECK(host.printed == "1\n2\n");
}

TEST_ON_BOTH("one function always gives the same address, also after a reload") {
  test::Host host(backend);
  Module module = test::Load(host, "func int A(var int x) { return x + 1; }; func int B(var int x) { return x; };");
  const auto first = Must(FunctionOf<int(int)>(module, "A").AsCallback());
  CHECK(first(1) == 2);
  CHECK((Must(FunctionOf<int(int)>(module, "B").AsCallback()) != first));
  REQUIRE(module.Reload("func int A(var int x) { return x * 10; };"));
  CHECK((Must(FunctionOf<int(int)>(module, "a").AsCallback()) == first));
  CHECK(first(2) == 20);
}

TEST_ON_BOTH("a Daedalus function goes to a C function pointer, stdcall too") {
  test::Host host(backend);
  host.Register("Apply", Apply);
  host.Register("Twice", [](float(SCRIPTENGINE_STDCALL * function)(int, double)) {
    return function(1, 0.5) + function(2, 0.25);
  });
  Module module = test::Load(host, R"(
    func int Double(var int x) { return x * 2; };
    func float Sum(var int a, var float b) { return a + b; };
    func int Through(var func f) { return Apply(f, 4); };
    func int Main() { return Through(Double) + Apply(Double, 10) * 100; };
    func int Nothing() { return Through(0); };
    func float Both() { return Twice(Sum); };)");
  CHECK(Must(test::Call(module, "Main")) == 2008);
  CHECK(Must(test::Call(module, "Nothing")) == -1);
  CHECK(Must(test::Call<float>(module, "Both")) == 3.75F);
}

#ifdef __i386__
#pragma GCC diagnostic ignored "-Wattributes"  // thiscall without an object.
TEST_ON_BOTH("a Daedalus function goes to a fastcall or thiscall pointer") {
  test::Host host(backend);
  host.Register("Fast", [](int(__attribute__((fastcall)) * function)(int, int, int)) {
    return function(1, 2, 3) + function(4, 5, 6);
  });
  host.Register("Member", [](int(__attribute__((thiscall)) * function)(int, int, int)) {
    return function(1, 2, 3) + function(4, 5, 7);
  });
  Module module = test::Load(host, R"(
    func int Digits(var int a, var int b, var int c) { return a * 100 + b * 10 + c; };
    func int Main() { return Fast(Digits) * 1000 + Member(Digits); };)");
  CHECK(Must(test::Call(module, "Main")) == 579580);
}
#endif

TEST_ON_BOTH("a callback that does not fit is an error at its place") {
  test::Host host(backend);
  host.Register("Apply", Apply);
  const auto wrong = host.CompileDaedalus("func int S(var string s) {};\nfunc void Main() { Apply(S, 1); };");
  CHECK(Why(wrong) == "argument 1 of 'Apply': 'S' is not a int (*)(int)");
  CHECK(wrong.Error().line == 2);
  Module late = test::Load(host, "func int S() {}; func int Main() { var func f; f = S;\nreturn Apply(f, 1); };");
  const auto result = test::Call(late, "Main");
  CHECK(Why(result) == Has("int S() cannot be called as int(int)"));
  CHECK(result.Error().line == 2);
  CHECK_FALSE(Function<void()>().AsCallback());
}

TEST_ON_BOTH("a typed function on the stack goes to a C function pointer") {
  test::Host host(backend);
  const double factor = 3;
  Box seen = {};
  host.Register("Measure", [&](Box (*grow)(Box, int)) { seen = grow({1.5, 2, -7}, 4); });
  host.Register("Grow", [&](Box box, int more) { return Box{box.width * factor, box.depth, box.mark + more}; });
  host.Register("Throw", [&](Box, int) -> Box { throw std::runtime_error(factor > 0 ? "no box" : ""); });
  host.Register("Other", [](int) {});
  Stack& stack = host.MainStack();
  const auto measure = [&](const char* name) {
    stack.GetGlobal("Measure");
    stack.GetGlobal(name);
    return stack.Call(1, 0);
  };
  REQUIRE(measure("Grow"));
  CHECK((seen.width == 4.5 && seen.depth == 2 && seen.mark == -3));
  CHECK(Why(measure("Throw")) == "no box");
  CHECK((seen.width == 0 && seen.depth == 0 && seen.mark == 0));
  CHECK(Why(measure("Other")) == Has("but got a function void(int)"));
}

TEST_ON_BOTH("a sequence passes a lambda with captures to a C function pointer") {
  test::Host host(backend);
  int offset = 5;
  host.Register("Apply", Apply);
  host.Register("Shift", [&offset](int value) { return value + offset; });
  CHECK(host.Output("Print(Apply(Shift, 1))") == "6\n");
}

TEST_ON_BOTH("a label or routine on the stack has the address that a script gives it") {
  test::Host host(backend);
  using Code = int (*)(int);
  std::vector<Code> taken;
  host.Register("Take", [&](Code code) { taken.push_back(code); });
  Script script = host.Load(R"(Take(Twice) Declare_pi("Twice", Twice) Declare_pi("Pair", Pair)
    Declare_pi("Plain", Plain) Return()
    <Plain> Add(3, 4)
    <Twice(N [int])> Multiply(N, 2)
    <Pair(A [int], B [int])>)");
  REQUIRE(script.Run());
  const auto take = [&](const char* name) {
    host.MainStack().GetGlobal("Take");
    host.MainStack().GetGlobal(name);
    return host.MainStack().Call(1, 0);
  };
  REQUIRE((take("Twice") && take("Plain")));
  CHECK(Why(take("Pair")) == Has("expected int (*)(int), but got a function"));
  REQUIRE(taken.size() == 3);
  CHECK((taken[1] == taken[0]));
  CHECK(taken[1](21) == 42);
  CHECK(taken[2](21) == 7);
}

TEST_ON_BOTH("an exported function goes to any C function pointer that it fits") {
  test::Host host(backend);
  host.Register("Greet", [](void (*say)(const char*, short)) { say("Ada", 3); });
  Module module = test::Load(host, "func int Say(var string who, var int times) { Print(who, times); };");
  REQUIRE(module.ExportAll());
  host.MainStack().GetGlobal("Greet");
  host.MainStack().GetGlobal("Say");
  CHECK(host.MainStack().Call(1, 0));
  CHECK(host.printed == "Ada 3\n");
  host.printed.clear();
  CHECK(host.Output("Greet(Say)") == "Ada 3\n");
}

TEST_ON_BOTH("a callback that is called while its engine closes gives zero") {
  int given = -1;
  int (*seven)() = nullptr;
  test::Host host(backend);
  // The deleter stands for a library that calls back when its handle is destroyed.
  std::shared_ptr<int> handle(&given, [&](int* result) { *result = seven(); });
  host.Register("Owner", [kept = std::move(handle)] { return *kept; });
  seven = Must(FunctionOf<int()>(Numbered(host, 8), "F7").AsCallback());
  CHECK(seven() == 7);
  host.Close();
  CHECK(given == 0);
}

TEST_ON_BOTH("a callback that fails gives zero, and fails the script when the library returns") {
  test::Host host(backend);
  std::string results;
  host.Register("Each", [&](int (*visit)(int)) {
    for (const int value : {6, 0, 3}) results += std::to_string(visit(value)) + ' ';
  });
  Module module = test::Load(host, R"(func int Share(var int x) { Print(x); return 12 / x; };
    func void Main() { Each(Share); Print("after"); };)");
  const auto result = test::Call<void>(module, "Main");
  CHECK(Why(result) == "division by zero");
  CHECK(result.Error().line == 1);
  CHECK(results == "2 0 0 ");
  CHECK(host.printed == "6\n0\n");
  CHECK(host.diagnostics.size() == 1);

  // With no script waiting, the failure is only reported.
  const auto share = Must(FunctionOf<int(int)>(module, "Share").AsCallback());
  CHECK(share(0) == 0);
  CHECK(host.diagnostics.size() == 2);
  CHECK(share(4) == 3);
}

TEST_ON_BOTH("a callback fails a script that has called a function known only by its address") {
  test::Host host(backend);
  static int (*kept)(int) = nullptr;
  kept = Must(FunctionOf<int(int)>(test::Load(host, "func int F(var int x) { return 1 / x; };"), "F").AsCallback());
  host.RegisterAddress(
      "Dispatch", +[](int value) { return kept(value); }, "int(int)");
  const std::string output = host.Output("Print(Dispatch(1)) Dispatch(0) Print(2)");
  CHECK(output == "1\n1: division by zero");
}

TEST_ON_BOTH("after Close a callback gives zero, and its address is given out last") {
  test::Host host(backend);
  const auto stale = Must(FunctionOf<Recycled()>(Numbered(host, 2), "F1").AsCallback());
  CHECK(stale() == Recycled{1});
  host.Close();
  CHECK(stale() == Recycled{0});
  const Module module = Numbered(host, 64);
  for (int index = 0; index < 63; ++index) {
    CHECK((Must(FunctionOf<Recycled()>(module, "F" + std::to_string(index)).AsCallback()) != stale));
  }
  CHECK(stale() == Recycled{0});
  CHECK((Must(FunctionOf<Recycled()>(module, "F63").AsCallback()) == stale));
  CHECK(stale() == Recycled{63});
}

TEST_ON_BOTH("all open engines together have 64 callbacks of a signature") {
  test::Host first(backend);
  test::Host second(backend);
  const Module module = Numbered(first, 64);
  for (int index = 0; index < 64; ++index) {
    CHECK(Must(FunctionOf<Scarce()>(module, "F" + std::to_string(index)).AsCallback())() == Scarce{index});
  }
  second.Register("Take", [](Scarce (*function)()) { return function(); });
  second.Register("Closure", [&] { return Scarce{static_cast<int>(first.printed.size())}; });
  Module other = test::Load(second, "func int F() { return 7; };\nfunc int Main() { return Take(F); };");
  const auto refused = FunctionOf<Scarce()>(other, "F").AsCallback();
  CHECK(Why(refused) == "too many callbacks of the type int (*)(): all open engines together can have 64");
  CHECK(refused.Error().kind == ErrorKind::Limit);
  CHECK(second.diagnostics.size() == 1);
  CHECK(test::Call(other, "Main").Error().line == 2);
  second.MainStack().GetGlobal("Take");
  second.MainStack().GetGlobal("Closure");
  CHECK(Why(second.MainStack().Call(1, 0)) == Has("too many callbacks"));
  first.Close();
  CHECK(Must(test::Call(other, "Main")) == 7);
}
