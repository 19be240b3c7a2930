// Runs generated programs of edition 2 on both back ends, and compares the host's calls and the errors with the
// generator's own model. SCRIPTENGINE_PROGRAMS sets how many, and SCRIPTENGINE_SEED the first.
#include "daedalus/edition2/model.h"
#include "daedalus/program.h"

using namespace scriptengine;
using namespace test;

namespace {

constexpr int kRuns = 3;

struct Outcome {
  std::string log;
  std::vector<edition2::Fault> faults;  // One for each run. Its line is 0 if the run has not failed.
};

Outcome Expected(const edition2::Program& program) {
  edition2::World world;
  Outcome outcome;
  program.start(world);
  for (int run = 0; run < kRuns; ++run) {
    edition2::Fault& fault = outcome.faults.emplace_back();
    try {
      program.run(world, run);
    } catch (const edition2::Fault& thrown) {
      fault = thrown;
    }
    program.show(world);
  }
  outcome.log = world.log.text;
  return outcome;
}

Outcome Observed(Backend backend, const std::string& source, std::uint32_t seed, std::uint64_t budget,
                 bool optimises = true) {
  Host host(backend, {backend, false, budget});
  edition2::Log log;
  host.Register("Note", [&](std::int64_t value) {
    log.Note(value);
    // Small steps leave the collector in the middle of a cycle while the script goes on.
    if (seed % 4 == 1) host.MainStack().Collect(CollectOp::Step, 0);
    if (seed % 16 == 2) host.Collect();
  });
  host.Register("Weigh", &edition2::Log::Weigh, &log);
  host.Register("Say", &edition2::Log::Say, &log);
  Module module = Load(host, source);
  if (!optimises) StopOptimising(module);
  Outcome outcome;
  for (int run = 0; run < kRuns; ++run) {
    const Result<> result = Call<void>(module, "Run", run);
    outcome.faults.push_back(result ? edition2::Fault() : edition2::Fault{result.Error().line, result.Error().message});
    if (!Call<void>(module, "Show")) log.Say("stopped");
  }
  outcome.log = log.text;
  return outcome;
}

void RequireAlike(const Outcome& actual, const Outcome& expected) {
  for (std::size_t run = 0; run < kRuns; ++run) {
    REQUIRE(actual.faults[run].part == Has(expected.faults[run].part));
    REQUIRE_MESSAGE(actual.faults[run].line == expected.faults[run].line, actual.faults[run].part);
  }
  REQUIRE(actual.log == expected.log);
}

}  // namespace

TEST_CASE("generated programs of edition 2 do what their model does, on both back ends") {
  const std::uint32_t first = Setting("SCRIPTENGINE_SEED", 1);
  const std::uint32_t count = Setting("SCRIPTENGINE_PROGRAMS", 100);
  std::uint32_t failures = 0;
  for (std::uint32_t seed = first; seed < first + count; ++seed) {
    const edition2::Program program = edition2::Generate(seed);
    INFO("seed ", seed, "\n", program.source);
    const Outcome expected = Expected(program);
    for (const edition2::Fault& fault : expected.faults) failures += fault.line != 0;
    for (const Backend backend : {Backend::Interpreter, Backend::Jit})
      RequireAlike(Observed(backend, program.source, seed, 0), expected);
    RequireAlike(Observed(seed % 2 ? Backend::Jit : Backend::Interpreter, program.source, seed, 0, false), expected);
    // The model knows nothing of budgets, so with one the code is compared with code that has not been optimised.
    if (seed % 4 != 0) continue;
    const std::uint32_t budget = 1 + seed % 61;
    const Outcome plain = Observed(Backend::Interpreter, program.source, seed, budget, false);
    for (const Backend backend : {Backend::Interpreter, Backend::Jit})
      RequireAlike(Observed(backend, program.source, seed, budget), plain);
  }
  // Enough runs fail to test errors, and enough do not to test the rest.
  if (count >= 100) CHECK_MESSAGE((failures > count / 10 && failures < count * kRuns * 2 / 3), failures);
}
