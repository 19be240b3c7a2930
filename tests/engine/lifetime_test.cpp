// Engines, their options and their handles: what is kept alive, and what happens after the end.
#include <cstdlib>
#include <memory>

#include "host.h"

using namespace scriptengine;
using test::Has;

TEST_ON_BOTH("a host reads buffers and the last result") {
  test::Host host(backend);
  Script script = host.Load("Count {3} Pair [double] {1, 2} Add(Count, 1) Return() <Half> Divide(Count, 2.0)");
  REQUIRE(script.Find<int>("Count"));
  CHECK(script.Find<double>("Pair")[1] == 2);
  CHECK(script.Find<double>("Count") == nullptr);
  CHECK(script.Find<int>("Absent") == nullptr);
  *script.Find<int>("Count") = 5;
  CHECK(script.Run());
  CHECK(*script.LastResult<int>() == 6);
  CHECK(script.Run("Half"));
  CHECK(*script.LastResult<double>() == 2.5);
  CHECK_FALSE(script.LastResult<int>());
  CHECK(script.Run("Hlaf").Error().message == Has("has no label 'Hlaf'; did you mean 'Half'?"));
}

TEST_ON_BOTH("one engine holds the same source twice, each with its own buffers") {
  test::Host host(backend);
  const char* source = "N {0} Set_p(N, Add(N, 1)) Print(N)";
  Script first = host.Load(source);
  Script second = host.Load(source);
  CHECK((first.Run() && first.Run() && second.Run()));
  CHECK(host.printed == "1\n2\n1\n");
}

TEST_ON_BOTH("handles that outlive their engine give errors") {
  Script script;
  Coroutine coroutine;
  Function<void()> label;
  {
    test::Host host(backend);
    script = host.Load("N {1} <L> Yield()");
    coroutine = *script.Start();
    label = *script.GetLabel("L");
    CHECK(coroutine.Resume());
  }
  CHECK(script.Run().Error().message == Has("engine has been closed"));
  CHECK_FALSE(script.Start());
  CHECK_FALSE(script.Reload("Print(1)"));
  CHECK(script.Find<int>("N") == nullptr);
  CHECK_FALSE(coroutine.Resume());
  CHECK(coroutine.Done());
  CHECK_FALSE(label());
}

TEST_ON_BOTH("a run survives the loss of its last handle") {
  test::Host host(backend);
  auto script = std::make_unique<Script>();
  host.Register("Drop", [&] {
    script.reset();
    host.Collect();
  });
  *script = host.Load("Text \"still here\" Drop() Print(Text)");
  CHECK(script->Run());
  CHECK(host.printed == "still here\n");
}

TEST_ON_BOTH("Close empties an engine, but not under a running script") {
  test::Host host(backend);
  host.Register("Close", [&] { host.Close(); });
  CHECK(host.Output("Close() Print(1)") == "1\n");
  CHECK(host.diagnostics.at(0).message == Has("cannot be closed"));
  CHECK(host.Configure({}).Error().message == Has("before the engine's first use"));
  host.Close();
  CHECK(host.Output("Print(1)") == Has("OpenStandard"));
  CHECK(host.OpenStandard());
  CHECK(host.Output("Print(2)") == "2\n");
}

TEST_ON_BOTH("everything goes through the host's allocator, and comes back") {
  std::map<void*, std::size_t> blocks;
  Options options;
  options.allocator = {[](void* user, std::size_t bytes) {
                         void* block = std::malloc(bytes);
                         (*static_cast<decltype(blocks)*>(user))[block] = bytes;
                         return block;
                       },
                       [](void* user, void* block, std::size_t bytes) {
                         auto& held = *static_cast<decltype(blocks)*>(user);
                         CHECK(held.at(block) == bytes);
                         held.erase(block);
                         std::free(block);
                       },
                       &blocks};
  {
    test::Host host(backend, options);
    Script script = host.Load("Big [123456] Print(1)");
    CHECK(script.Run());
    CHECK(blocks.at(script.Find<char>("Big")) >= 123456);
  }
  CHECK(blocks.empty());
  options.allocator.release = nullptr;
  Engine engine;
  engine.OnDiagnostic([](const Diagnostic&) {});
  CHECK(engine.Configure(options).Error().message == Has("both allocate and release"));
}

TEST_ON_BOTH("scripts come from the host's file loader") {
  test::Files files = {{"pack/main.seq", "Compile_pp(\"Папка//сцена.txt\", \"S\") S()"},
                       {"pack/Папка/сцена.txt", "Print(1)"}};
  test::Host host(backend, test::ReadingFrom(files));
  Result<Script> script = host.CompileFile("pack/main.seq");
  REQUIRE(script);
  CHECK(script->Run());
  CHECK(host.printed == "1\n");
  const Result<Script> absent = host.CompileFile("other.seq");
  CHECK(absent.Error().message == "cannot read 'other.seq': not in the archive");
  CHECK(absent.Error().kind == ErrorKind::File);
}

TEST_ON_BOTH("a file that cannot be read is named with the cause") {
  test::Host host(backend);
  CHECK(host.CompileFile("tests/absent.seq").Error().message == Has("cannot read 'tests/absent.seq': No such file"));
  CHECK(host.CompileFile("tests").Error().message == Has("cannot read 'tests'"));
}

TEST_ON_BOTH("compiling in a loop does not grow") {
  test::Host host(backend);
  const auto compile = [&](int times) {
    for (int round = 0; round < times; ++round) CHECK(host.Load("B [1000] Declare_pi(\"L\", L) <L> Add(1, 2)").Run());
    return host.Collect();
  };
  const std::size_t settled = compile(1000);
  CHECK(compile(1000) <= settled);
}

TEST_CASE("Auto takes the JIT, and an engine can say why it interprets") {
  Engine automatic;
  CHECK(automatic.Compile("")->UsedBackend() == Backend::Jit);
  CHECK(automatic.InterpreterReason().empty());
  CHECK(Engine({Backend::Interpreter}).InterpreterReason() == Has("Options::backend"));
}
