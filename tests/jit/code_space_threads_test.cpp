// Engines share the regions that hold their code, so that the system's unwinder has few records to search.
#include <atomic>
#include <deque>
#include <stdexcept>
#include <thread>

#include "host.h"
#include "jit/code_space.h"

namespace {

using namespace scriptengine;
using detail::jit::Mapping;

// An engine whose script fails in its own way, on a line of its own.
struct Thrower {
  explicit Thrower(int number) : line(number % 50 + 1) {
    engine.OnDiagnostic([](const Diagnostic&) {});
    engine.Register("Throw", [] { throw std::runtime_error("thrown"); });
    engine.Register("Refuse", []() -> Result<> { return Fail("refused"); });
    script = *engine.Compile(test::Repeated("\n", line - 1) + (line % 2 == 0 ? "Throw()" : "Refuse()"));
  }

  bool FailsInPlace() {
    const Result<> result = script.Run();
    return result.Error().line == line && result.Error().message == (line % 2 == 0 ? "thrown" : "refused");
  }

  int line;
  Engine engine{Options{Backend::Jit}};
  Script script;
};

TEST_CASE("code space: 600 engines need a handful of unwind records, which go with them") {
  const std::size_t before = Mapping::CountRegions();
  std::deque<Thrower> throwers;
  for (int number = 0; number < 600; ++number) throwers.emplace_back(number);
  const std::size_t full = Mapping::CountRegions();
  CHECK(full > before);
  CHECK(full <= before + 10);
  for (int number = 0; number < 300; ++number) {
    throwers.pop_front();
    throwers.emplace_back(number);
  }
  CHECK(Mapping::CountRegions() <= full);
  int right = 0;
  for (Thrower& thrower : throwers) right += thrower.FailsInPlace();
  CHECK(right == 600);
  throwers.clear();
  CHECK(Mapping::CountRegions() == before);
}

TEST_CASE("code space: engines open, fail and close on several threads at once") {
  std::atomic<int> right{0};
  std::vector<std::thread> threads(4);
  for (std::thread& thread : threads) {
    thread = std::thread([&right] {
      std::deque<Thrower> throwers;
      for (int number = 0; number < 100; ++number) {
        right += throwers.emplace_back(number).FailsInPlace();
        if (number % 10 == 9) throwers.clear();
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
  CHECK(right == 400);
}

}  // namespace
