// The host's code, called by the engine, may fail, throw, call back in, or drop what the engine is working on.
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "host.h"
#include "overwriting_allocator.h"
#include "values/stack_access.h"

using namespace scriptengine;
using test::Has;

namespace {

// Makes garbage whose finaliser does the deed, at the collector's next step.
void AtNextStep(test::Host& host, const std::function<void()>& deed) {
  Stack& stack = host.MainStack();
  stack.Collect(CollectOp::SetPause, 0);
  stack.Collect(CollectOp::SetStepMultiplier, 1'000'000);
  stack.Collect();
  stack.Collect(CollectOp::Stop);
  stack.NewTable();
  stack.NewTable();
  host.Push(stack, [deed](Stack&) { return deed(), 0; });
  stack.SetField(-2, "__gc");
  stack.SetMetatable(-2);
  stack.Pop(1);
  stack.Collect(CollectOp::Restart);
}

}  // namespace

TEST_ON_BOTH("thrown text is the message") {
  test::Host host(backend);
  host.Register("Literal", [] { throw "no mana"; });
  host.Register("String", [](Stack&) -> int { throw std::string("no gold"); });
  CHECK(host.Output("Literal()") == "1: no mana");
  CHECK(host.Output("String()") == "1: no gold");
}

TEST_ON_BOTH("a failure inside a std::function fails the script that called the host") {
  test::Host host(backend);
  std::function<void()> kept;
  int returns = 0;
  host.Register("Keep", [&](std::function<void()> function) { kept = std::move(function); });
  host.Register("Fire", [&] {
    kept();
    kept();
    ++returns;
  });
  host.Register("Fire On Stack", [&](Stack&) { return kept(), 0; });
  Script script = host.Load("Keep(Bad) Fire() Print(\"on\") Return()\n<Bad> Print(\"bad\") Divide(1, 0)");
  const Result<> result = script.Run();
  CHECK(result.Error().message == "division by zero");
  CHECK(result.Error().line == 2);
  CHECK(result.Error().backtrace.size() == 2);
  CHECK(host.printed == "bad\n");
  CHECK(host.diagnostics.size() == 1);
  CHECK(returns == 1);
  CHECK(host.Output("Fire On Stack() Print(1)") == "bad\n2: division by zero");
  kept();  // With no script to fail, it is only reported.
  CHECK(host.diagnostics.size() == 3);
  CHECK(host.Output("Print(1)") == "1\n");
}

TEST_ON_BOTH("a failed std::function that gives C text gives empty text") {
  test::Host host(backend);
  const char* got = nullptr;
  host.Register("Refuse", []() -> Result<const char*> { return Fail("no text"); });
  host.Register("Ask", [&](const std::function<const char*()>& function) { got = function(); });
  CHECK(host.Output("Ask(Refuse)") == "1: no text");
  REQUIRE(got != nullptr);
  CHECK(*got == '\0');
}

TEST_ON_BOTH("a failed Result gives a placeholder, whose calls repeat the failure") {
  test::Host host(backend);
  CHECK(host.CompileFile("nowhere")->Run().Error().message == Has("cannot read 'nowhere'"));
  CHECK(host.CompileFile("nowhere")->Start()->Resume().Error().kind == ErrorKind::File);
  CHECK((*host.CompileDaedalus("func")->GetFunction<int()>("F"))().Error().kind == ErrorKind::Compile);
  CHECK(*host.CompileDaedalus("func")->Get<int>("x") == 0);
  CHECK(host.CompileDaedalus("func")->Get<std::string>("x")->empty());
  CHECK(host.diagnostics.size() == 5);
}

TEST_ON_BOTH("text in a Result lives as long as the Result") {
  test::Host host(backend, test::Overwriting());
  host.Register("Count", [calls = 0]() mutable { return "call number " + std::to_string(++calls); });
  Script script = host.Load("Count()");
  CHECK(script.Run());
  const Result<std::string_view> view = script.LastResult<std::string_view>();
  const Result<const char*> text = script.LastResult<const char*>();
  CHECK(script.Run());
  host.Close();
  CHECK(*view == "call number 1");
  CHECK(std::string(*text) == "call number 1");
}

TEST_ON_BOTH("a finaliser may replace the only handle in the middle of a call through it") {
  test::Host host(backend, test::Overwriting());
  Script script;
  Coroutine coroutine;
  int drops = 0;
  const auto drop = [&] {
    ++drops;
    script = Script();
    coroutine = Coroutine();
    host.Collect();
  };
  const char* source = "<Top> Print(Yield())";

  script = host.Load(source);
  AtNextStep(host, drop);
  CHECK(script.Start()->Resume());
  script = host.Load(source);
  AtNextStep(host, drop);
  CHECK(script.GetLabel("Top"));
  script = host.Load(source);
  AtNextStep(host, drop);
  CHECK(script.Reload("Print(1)"));
  coroutine = *host.Load(source).Start();
  CHECK(coroutine.Resume());
  AtNextStep(host, drop);
  CHECK(coroutine.Resume("handed"));
  script = host.Load("Print(2)");
  AtNextStep(host, drop);
  CHECK((host.Register("Named", script) && host.Run("Named")));
  CHECK(drops == 5);
  CHECK(host.printed == "handed\n2\n");
}

TEST_ON_BOTH("a handler that fails each time it runs comes to an end") {
  test::Host host(backend);
  Script onError = host.Load("Divide(1, Not(1))");
  std::vector<std::string> seen;
  host.OnDiagnostic([&](const Diagnostic& diagnostic) {
    seen.push_back(diagnostic.message);
    host.Close();
  });
  CHECK_FALSE(host.Compile("Nope()"));
  REQUIRE(seen.size() == 2);
  CHECK(seen[1] == Has("cannot be closed"));
  seen.clear();
  host.OnDiagnostic([&](const Diagnostic& diagnostic) {
    seen.push_back(diagnostic.message);
    onError.Run();
  });
  CHECK_FALSE(host.Compile("Nope()"));
  REQUIRE(seen.size() == 2);
  CHECK(seen[1] == "division by zero");
}

TEST_ON_BOTH("a loader cannot close or configure the engine that is waiting for it") {
  Engine engine;
  int refusals = 0;
  Options options = test::Overwriting();
  options.backend = backend;
  options.files.read = [&](const std::string& path) -> Result<std::string> {
    engine.Close();
    engine.Configure({});
    return path == "a.d" ? "var int n;" : "N {1}";
  };
  engine.OnDiagnostic([&](const Diagnostic& diagnostic) { refusals += diagnostic.kind == ErrorKind::Usage; });
  engine.Configure(options);
  Result<Script> script = engine.CompileFile("a.seq");
  Result<Module> module = engine.CompileDaedalusFile("a.d");
  CHECK((script->Reload() && module->Reload() && script->Run()));
  CHECK(refusals == 8);
}

TEST_ON_BOTH("a loader or handler may destroy the engine, as a host function may") {
  for (const int when : {0, 1, 2}) {
    auto engine = std::make_unique<Engine>();
    // What is in use cannot be freed, and stays for good. Through this, a leak checker sees that it is meant.
    static auto* const abandoned = new std::vector<void*>;
    Options options = test::Overwriting();
    options.backend = backend;
    options.files.read = [&](const std::string& path) -> Result<std::string> {
      if (when < 2) engine.reset();
      return path == "wrong.seq" ? "Nope()" : "";
    };
    engine->Configure(options);
    engine->OnDiagnostic([&](const Diagnostic& diagnostic) {
      if (diagnostic.kind == ErrorKind::Compile) engine.reset();
    });
    Engine& doomed = *engine;
    abandoned->push_back(&detail::StackAccess::HeapOf(doomed.MainStack()));
    if (when == 0) CHECK(doomed.CompileFile("a.seq"));
    if (when == 1) CHECK(doomed.CompileDaedalusFile("a.d"));
    if (when == 2) CHECK(doomed.CompileFile("wrong.seq").Error().message == Has("unknown function"));
    CHECK(engine == nullptr);
  }
}

TEST_ON_BOTH("OpenStandard leaves the host's names alone") {
  test::Host host(backend);
  host.Close();
  host.Register("Add", [](int, int) { return 42; });
  CHECK(host.OpenStandard());
  CHECK(host.Output("Print(Add(1, 2), Subtract(3, 1))") == "42 2\n");
}

TEST_ON_BOTH("a value that a script waits for must be given") {
  test::Host host(backend);
  host.Register("Ask", [](bool waits) { return Pause::If(waits); });
  Coroutine talk = *host.Load("Ask(true) Print(Ask(true))").Start();
  CHECK((talk.Resume() && talk.Resume()));
  CHECK(talk.Resume().Error().message == Has("the value of 'Ask' is used"));
  CHECK(host.Output("Print(Ask(false))") == Has("the value of 'Ask' is used"));
  CHECK(host.printed.empty());
}

TEST_ON_BOTH("a diagnostic shows control characters, and does not pass them to the terminal") {
  test::Host host(backend);
  host.Register("Refuse", [](const char* why) -> Result<> { return Fail(why); });
  host.Compile("Ring\a\x1B[2JBell()", "odd\x1B.seq");
  host.Compile(
      "Ring\a\xC2\x9B"
      "Bell()");
  host.Output(
      "<A\x7F> B\x1B"
      "C() <B\x1B"
      "C> Refuse(\"\x1B[31m\")");
  REQUIRE(host.diagnostics.size() >= 3);
  std::string all;
  for (const Diagnostic& diagnostic : host.diagnostics) all += diagnostic.ToString();
  CHECK(all.find_first_of("\a\x1B\x7F\x9B") == all.npos);
  CHECK(all == Has("'Ring\\x07\\xC2\\x9BBell'"));
  CHECK(all == Has("error: \\x1B[31m"));
}
