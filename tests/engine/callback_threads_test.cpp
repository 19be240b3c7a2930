// Callbacks that a C library calls on threads of its own.
#include <atomic>
#include <thread>

#include "daedalus/program.h"

using namespace scriptengine;
using test::Must;

TEST_ON_BOTH("threads: while the engine runs, a callback on another thread does nothing and gives zero") {
  test::Host host(backend);
  int (*count)() = nullptr;
  std::atomic<int> calls = 0;
  std::atomic<bool> stops = false;
  int sum = 0;
  std::thread other;
  host.Register("Start", [&] {
    other = std::thread([&] {
      for (; !stops; ++calls) sum += count();
    });
  });
  host.Register("Own", [&] { return std::this_thread::yield(), count(); });
  host.Register("Calls", [&] { return calls.load(); });
  host.Register("Stop", [&] { stops = true, other.join(); });
  Module module = test::Load(host, R"(
    var int counted;
    func int Count() { counted += 1; return counted; };
    func int Main() {
      var int own;
      Start();
      while (Calls() < 100 || own < 100) { own += 1; Own(); };
      Stop();
      return counted - own;
    };)");
  count = Must(Must(module.GetFunction<int()>("Count")).AsCallback());
  CHECK(Must(test::Call(module, "Main")) == 0);
  CHECK(sum == 0);
  CHECK(host.diagnostics.empty());
}

TEST_ON_BOTH("threads: a call through the stack keeps other threads' callbacks out, and an idle engine lets them in") {
  test::Host host(backend);
  Module module = test::Load(host, "func int Seven() { return 7; };");
  const auto seven = Must(Must(module.GetFunction<int()>("Seven")).AsCallback());
  int given = -1;
  const auto ask = [&] { std::thread([&] { given = seven(); }).join(); };
  host.Register("Ask", [&](Stack&) { return ask(), 0; });
  REQUIRE(host.Run("Ask"));
  CHECK(given == 0);
  ask();
  CHECK(given == 7);
}
