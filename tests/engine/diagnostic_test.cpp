// What a diagnostic says, where it points, and who gets it.
#include "host.h"

using namespace scriptengine;
using test::Has;

namespace {

std::string Trace(const Diagnostic& diagnostic) {
  std::string text;
  for (const BacktraceFrame& frame : diagnostic.backtrace) {
    text += frame.file + ':' + std::to_string(frame.line) + ':' + frame.function + ' ';
  }
  return text;
}

}  // namespace

TEST_ON_BOTH("a diagnostic shows its place, its line and a caret") {
  test::Host host(backend);
  CHECK(host.Compile("Print(1)\r\n\tPrint(\"é\", Fish)\r\n", "scene.seq").Error().ToString() ==
        "scene.seq:2:13: error: unknown name 'Fish'; declare it, or have the host register it before the script "
        "compiles\n"
        "\tPrint(\"é\", Fish)\n"
        "\t           ^");
}

TEST_ON_BOTH("a no-break space is named, and a long name is cut between characters") {
  test::Host host(backend);
  CHECK(host.Compile("\xC2\xA0Print(1)").Error().message == Has("no-break space"));
  CHECK(host.CompileDaedalus("func\xC2\xA0int F() {};").Error().message == Has("no-break space"));
  const std::string start(79, 'a');
  CHECK(host.Compile(start + "é()").Error().message == Has("'" + start + "...'"));
}

TEST_ON_BOTH("the first error is the result, and each goes to the handler once") {
  test::Host host(backend);
  CHECK(host.Compile("A()\nB()\nC()").Error().line == 1);
  CHECK(host.diagnostics.size() == 3);
  host.diagnostics.clear();
  Script inner = host.Load("Divide(1, 0)");
  host.Register("Inner", [&] { return inner.Run(); });
  CHECK(host.Output("Inner()") == "1: division by zero");
  CHECK(host.diagnostics.size() == 1);
}

TEST_ON_BOTH("a compile gives up after many errors, and a long line is cut") {
  test::Host host(backend);
  CHECK_FALSE(host.Compile(test::Repeated("Not() ", 10000)));
  CHECK(host.diagnostics.size() == 50);
  CHECK(host.diagnostics.back().message == Has("too many errors"));
  CHECK(host.diagnostics.back().ToString().size() < 1000);
}

TEST_ON_BOTH("a failed compile leaves nothing behind") {
  test::Host host(backend);
  CHECK_FALSE(host.Compile("B {1} <L> Compile_pp(\"x\", \"S\") Nope()"));
  CHECK(host.Output("B {2} <L> Print(B)") == "2\n");
  CHECK(host.Output("S()") == Has("unknown function 'S'"));
}

TEST_ON_BOTH("text keeps the bytes and line ends of its file") {
  test::Host host(backend);
  CHECK(host.Output("Print(\"a\r\nb\xCF\xF0\")\r\n\xCF\xF0 {1} Divide(\xCF\xF0, 0)") ==
        "a\r\nb\xCF\xF0\n3: division by zero");
}

TEST_ON_BOTH("UTF-16 and NUL bytes are named as the cause") {
  using namespace std::string_view_literals;
  test::Host host(backend);
  CHECK(host.Output("\xFF\xFEP\0(\0)\0"sv) == Has("UTF-16"));
  CHECK(host.Output("\xFE\xFF\0P\0(\0)"sv) == Has("UTF-16"));
  CHECK(host.Output("P\0(\0)\0"sv) == Has("UTF-16"));
  CHECK(host.Output("Print(1)\nPrint(2) \0"sv) == "2: a script cannot hold a NUL byte; save the file as UTF-8");
}

TEST_ON_BOTH("an empty script runs") {
  test::Host host(backend);
  for (const char* empty : {"", "\n", "# only a comment", "\xEF\xBB\xBF", "<L>"}) CHECK(host.Output(empty).empty());
}

TEST_ON_BOTH("a backtrace goes through labels, scripts and the host") {
  test::Host host(backend);
  host.Register("Inner", host.Load("\nDeep()\n<Deep>\nDivide(1, 0)", "inner"));
  host.Register("Call", [](const Function<void()>& function) { return function(); });
  const Result<> result = host.Load("First()\n<First> Call(Second)\n<Second>\nInner()", "outer").Run();
  CHECK(Trace(result.Error()) == "inner:4:Deep inner:2: outer:4:Second outer:2:First outer:1: ");
  CHECK(result.Error().ToString() == Has("^\n  at inner:4 in Deep\n  at inner:2\n  at outer:4 in Second\n"));
}

TEST_ON_BOTH("the backtrace of a runaway recursion is shortened") {
  test::Host host(backend);
  const Result<> result = host.Load("L()\n<L> L()").Run();
  REQUIRE(result.Error().backtrace.size() == 20);
  CHECK(result.Error().backtrace.back().line == 1);
  CHECK(result.Error().ToString() == Has("\n  ... 9981 more calls\n"));
}

TEST_ON_BOTH("a handler may use the engine") {
  test::Host host(backend);
  Script report = host.Load("Print(\"reported\")");
  host.OnDiagnostic([&](const Diagnostic&) { CHECK(report.Run()); });
  CHECK(host.Output("Divide(1, 0)") == "reported\n1: division by zero");
  CHECK(host.Output("Nope()") == Has("reported\n1: unknown function"));
}
