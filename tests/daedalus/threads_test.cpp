// Modules and other threads.
#include <atomic>
#include <thread>

#include "daedalus/program.h"

using namespace scriptengine;
using namespace test;

TEST_ON_BOTH("threads: Interrupt stops a Daedalus loop and a recursion") {
  Host host(backend);
  Module module = Load(host, R"(func int Loop(var int n) { while 1 {}; };
    func int Reals(var int n) { var float f; while f < 1 {}; };
    func int Tree(var int n) { if n { return Tree(n - 1) + Tree(n - 1); }; return 1; };)");
  for (const char* name : {"Loop", "Reals", "Tree"}) {
    std::atomic<bool> ended = false;
    std::thread other([&] {
      for (; !ended; std::this_thread::yield()) host.Interrupt();
    });
    const Result<int> result = Call(module, name, 99);
    ended = true;
    other.join();
    CHECK(result.Error().kind == ErrorKind::Interrupted);
    CHECK(Must(Call(module, "Tree", 3)) == 8);
  }
}

TEST_ON_BOTH("threads: modules of different engines share nothing") {
  const auto count = [backend](int& total) {
    Engine engine({backend});
    Module module = *engine.CompileDaedalus(R"(class C { var int n; var string s; }; instance one(C) { s = "a"; };
      func int F() { var int kept; kept += 1; one.n += kept; return one.n; };)");
    module.Create("one");
    for (int round = 0; round < 100; ++round) total = *(*module.GetFunction<int()>("F"))();
  };
  int totals[2] = {};
  std::thread other(count, std::ref(totals[0]));
  count(totals[1]);
  other.join();
  CHECK((totals[0] == 5050 && totals[1] == 5050));
}
