// Reloading a script: what is kept, who follows the new code, and what a failure leaves.
#include "host.h"

using namespace scriptengine;
using test::Has;

TEST_ON_BOTH("a reload reads the file again, and keeps the values that have been changed") {
  test::Files files = {{"a.seq",
                        "Same {1} Retyped {1} Bare [4] Gone {1}\n"
                        "Set_p(Same, 2) Set_p(Retyped, 2) Add(2, 0) SaveResult_p(Bare)"}};
  test::Host host(backend, test::ReadingFrom(files));
  Script script = *host.CompileFile("a.seq");
  CHECK(script.Run());
  files["a.seq"] =
      "New {5} Bare [4] Retyped {0.5} Same {9} Print(Same, Retyped, Bare, New) Add(1, 0) SaveResult_p(Bare)";
  CHECK(script.Reload());
  CHECK(script.Run());
  CHECK(host.printed == "2 2 2 5\n");
  CHECK(script.Find<int>("Gone") == nullptr);
  CHECK(script.UsedBackend() == backend);
}

TEST_ON_BOTH("edited text takes effect unless the script has written to it") {
  test::Host host(backend);
  Script script = host.Load(R"(Line "cat" Name [8] "old" Set_p(Name, "mine"))");
  CHECK(script.Run());
  CHECK(script.Reload(R"(Line "dog" Name [8] "new" Print(Line, Name))"));
  CHECK(script.Run());
  CHECK(host.printed == "dog mine\n");
}

TEST_ON_BOTH("a reload that fails says why and changes nothing") {
  test::Files files = {{"a.seq", "N {0} Set_p(N, Add(N, 1)) Print(N)"}};
  test::Host host(backend, test::ReadingFrom(files));
  Script script = *host.CompileFile("a.seq");
  CHECK(script.Run());
  files["a.seq"] = "N {7}\nPrnit(N)";
  CHECK(script.Reload().Error().ToString() == Has("a.seq:2:1: error: unknown function 'Prnit'"));
  files.clear();
  CHECK(script.Reload().Error().message == Has("cannot read 'a.seq'"));
  CHECK(script.Run());
  CHECK(host.printed == "1\n2\n");
  CHECK(host.Load("").Reload().Error().message == Has("did not come from a file"));
}

TEST_ON_BOTH("handles, callers and callbacks follow a reload") {
  test::Host host(backend);
  std::function<void()> callback;
  host.Register("Keep", [&](std::function<void()> function) { callback = std::move(function); });
  Script script = host.Load("Keep(L) Declare_pi(\"Part\", L) Return() <L> Print(\"old\")");
  CHECK(script.Run());
  Script copy = script;
  const Function<void()> label = *script.GetLabel("L");
  host.Register("Whole", script);
  Script caller = host.Load("Whole() Part()");
  CHECK(script.Reload("Print(\"top\") <L> Print(\"new\")"));
  CHECK((copy.Run("L") && label() && caller.Run()));
  callback();
  CHECK(host.printed == "new\nnew\ntop\nnew\nnew\nnew\n");
  CHECK(script.Reload(""));
  CHECK(label().Error().message == Has("has no label 'L'"));
  CHECK(caller.Run().Error().message == Has("has no label 'L'"));
}

TEST_ON_BOTH("a run or coroutine in progress ends on the old code") {
  test::Host host(backend);
  Script script;
  host.Register("Reload", [&] {
    Result<> reloaded = script.Reload("N {0} Print(\"new\", N)");
    host.Collect();
    return reloaded;
  });
  script =
      host.Load("N {0} Set_p(N, 1) Reload() L() Return() <Waits> Yield() <L> Set_p(N, Add(N, 1)) Print(\"old\", N)");
  Coroutine coroutine = *script.Start("Waits");
  CHECK((coroutine.Resume() && script.Run() && coroutine.Resume() && script.Run()));
  CHECK(host.printed == "old 2\nold 3\nnew 3\n");
}

TEST_ON_BOTH("a script that recompiles itself finishes on the old code") {
  test::Files files = {{"a.seq", "Edit() Compile_pp(\"a.seq\", \"Self\") Collect() Print(\"after\")"}};
  test::Host host(backend, test::ReadingFrom(files));
  host.Register("Edit", [&] { files["a.seq"] = "Print(\"new\")"; });
  host.Register("Collect", [&] { host.Collect(); });
  host.Register("Self", *host.CompileFile("a.seq"));
  CHECK((host.Run("Self") && host.Run("Self")));
  CHECK(host.printed == "after\nnew\n");
}

TEST_ON_BOTH("30,000 reloads keep memory flat, machine code included") {
  test::Host host(backend);
  const char* source = "N {0} Scratch [64] Set_p(N, Add(N, 1))";
  Script script = host.Load(source);
  std::size_t most = 0;
  const auto reload = [&](int times) {
    for (int round = 0; round < times; ++round) {
      REQUIRE((script.Reload(source) && script.Run()));
      most = std::max(most, host.BytesInUse());
    }
    return std::exchange(most, 0);
  };
  const std::size_t early = reload(3000);
  CHECK(reload(27000) <= early + early / 4);
  CHECK(*script.Find<int>("N") == 30000);
}
