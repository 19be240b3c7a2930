// The check that follows a call of a host function that can fail ends the run there, and names that call.
#include "host.h"

namespace {

using namespace scriptengine;

// So many calls are beyond the reach of AArch64's conditional branch.
TEST_ON_BOTH("checks: a host function that fails is found among few calls or among 70,000") {
  for (const int calls : {3, 70000}) {
    test::Host host(backend);
    int made = 0;
    int failsAt = 0;
    host.Register("Step", [&]() -> Result<> { return ++made == failsAt ? Result<>(Fail("refused")) : Result<>(); });
    Script script = host.Load(test::Repeated("Step()\n", calls));
    for (const int line : {1, 2, calls}) {
      made = 0;
      failsAt = line;
      CHECK(script.Run().Error().line == line);
      CHECK(made == line);
    }
  }
}

}  // namespace
