// Engines on several threads, and Interrupt from another one. These are the tests that ThreadSanitizer runs.
#include <atomic>
#include <stdexcept>
#include <thread>

#include "host.h"

using namespace scriptengine;

namespace {

// Runs a script that calls Started() and never ends, and interrupts it from another thread.
void CheckInterrupted(Backend backend, const char* source) {
  test::Host host(backend);
  std::atomic<bool> started = false;
  host.Register("Started", [&] { started = true; });
  host.Register("Ignore", [](const std::function<void()>& function) { function(); });
  Script script = host.Load(source);
  std::thread other([&] {
    while (!started) std::this_thread::yield();
    host.Interrupt();
  });
  Result<> result;
  test::OnSmallStack([&] { result = script.Run(); });
  other.join();
  CHECK(result.Error().kind == ErrorKind::Interrupted);
  CHECK(host.Output("N {0} <L> Set_p(N, Add(N, 1)) Less(N, 5) JumpIfNotZero_p(L) Print(N)") == "5\n");
}

}  // namespace

TEST_ON_BOTH("threads: Interrupt stops an endless loop") {
  CheckInterrupted(backend, "Started() <L> Jump_p(L)");
  CheckInterrupted(backend, "Started() <L> M() Jump_p(L) <M>");
  CheckInterrupted(backend, "<L> Ignore(Inner) Jump_p(L) <Inner> Started() <M> Jump_p(M)");
}

TEST_ON_BOTH("threads: Interrupt with nothing running does not fail the next run") {
  test::Host host(backend);
  std::thread([&] { host.Interrupt(); }).join();
  CHECK(host.Output("L() Return() <L> Print(1)") == "1\n");
}

TEST_ON_BOTH("threads: engines share nothing") {
  std::vector<int> totals(4);
  std::vector<std::thread> threads;
  threads.reserve(totals.size());
  for (int& total : totals) {
    threads.emplace_back([&total, backend] {
      for (int round = 0; round < 20; ++round) {
        Engine engine({backend});
        engine.OnDiagnostic([&](const Diagnostic& diagnostic) { total += diagnostic.line; });
        engine.OpenStandard();
        engine.Register("Total", &total);
        engine.Register("Throw", [] { throw std::runtime_error("thrown"); });
        Result<Script> script = engine.Compile("Set_p(Total, Add(Total, 10)) Yield()\nThrow()");
        Result<Coroutine> coroutine = script->Start();
        while (!coroutine->Done()) coroutine->Resume();
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
  CHECK(totals == std::vector<int>(4, 240));
}
