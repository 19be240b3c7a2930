// Engine::Backtrace: the script calls that have led to a host function.
#include <stdexcept>

#include "daedalus/program.h"

using namespace scriptengine;

namespace {

std::string Show(const std::vector<BacktraceFrame>& frames) {
  std::string text;
  for (const BacktraceFrame& frame : frames) {
    text += frame.function + "@" + frame.file + ":" + std::to_string(frame.line) + " ";
  }
  return text;
}

// `Where()` notes the backtrace, and then fails the run if the test asks for that.
struct Tracing : test::Host {
  explicit Tracing(Backend backend) : Host(backend) {
    Register("Where", [this] {
      seen = Show(Backtrace());
      if (fails) throw std::runtime_error("here");
    });
  }

  std::string seen;
  bool fails = false;
};

}  // namespace

TEST_ON_BOTH("Backtrace is empty outside a run") {
  Tracing host(backend);
  CHECK(host.Backtrace().empty());
  REQUIRE(host.Load("Where()").Run());
  CHECK(host.seen == "@script:1 ");
  CHECK(host.Backtrace().empty());
}

TEST_ON_BOTH("Backtrace passes through functions, labels and the host, as that of a failure does") {
  Tracing host(backend);
  Script inner = host.Load("Deep()\nReturn()\n<Deep>\nWhere()\nReturn()", "inner");
  host.Register("RunInner", [&] { return inner.Run(); });
  Module module = test::Load(host, R"(func void Down(var int n) {
  if n == 0 { RunInner(); return; };
  Down(n - 1);
};)");
  host.Register("RunModule", [&] { return test::Call<void>(module, "Down", 2); });
  Script outer = host.Load("Middle()\nReturn()\n<Middle>\nRunModule()\nReturn()", "outer");
  REQUIRE(outer.Run());
  CHECK(host.seen == "Deep@inner:4 @inner:1 Down@module:2 Down@module:3 Down@module:3 Middle@outer:4 @outer:1 ");
  host.fails = true;
  CHECK(Show(outer.Run().Error().backtrace) == host.seen);
}

TEST_ON_BOTH("Backtrace of a coroutine has the calls that it waited in, and then those that resumed it") {
  Tracing host(backend);
  Coroutine coroutine = test::Must(host.Load("Wait()\nReturn()\n<Wait>\nYield()\nWhere()\nReturn()", "co").Start());
  REQUIRE(coroutine.Resume());
  host.Register("Wake", [&] { return coroutine.Resume(); });
  REQUIRE(host.Load("Tick()\nReturn()\n<Tick>\nWake()\nReturn()").Run());
  CHECK(host.seen == "Wait@co:5 @co:1 Tick@script:4 @script:1 ");
}

TEST_ON_BOTH("Backtrace leaves out no call of a deep recursion") {
  test::Host host(backend);
  host.Register("Depth", [&] { return static_cast<int>(host.Backtrace().size()); });
  Module module = test::Load(host, "func int Down(var int n) { if n == 0 { return Depth(); }; return Down(n - 1); };");
  CHECK(test::Must(test::Call(module, "Down", 100)) == 101);
}
