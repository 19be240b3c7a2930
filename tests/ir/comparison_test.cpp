// The JIT against the interpreter, on seeded programs: results, memory, host calls, diagnostics and budget spent.
#include <algorithm>
#include <cstdlib>

#include "ir/random_program.h"

namespace ir_test {
namespace {

struct Observed {
  std::vector<Slot> log;
  std::string errors;
};

Observed Observe(Kind kind, std::uint64_t seed, jit::Optimisations optimisations = {}, bool optimises = false) {
  Random random(~seed);
  Options options;
  if (random.OneIn(2)) options.budget = random.OneIn(2) ? 1 + random.Below(30) : 100000;
  if (random.OneIn(8)) options.limits.callDepth = 1;
  Rig rig(kind, options, optimisations);
  rig.program->optimises = optimises;
  // Static memory lies near the code, and the stack near the run state. Each is addressed in its own way.
  static World nearCode;
  World nearState;
  World& world = random.OneIn(2) ? nearCode : nearState;
  world = {};
  world.runtime = rig.runtime;
  world.executor = rig.executor.get();
  RandomProgram program(rig, world, seed);
  Observed observed;
  for (int run = 0; run < 4; ++run) {
    const std::uint32_t index = run == 0 ? 0 : random.Below(program.shapes.size());
    std::vector<Slot> arguments;
    for (const Scalar type : program.shapes[index].parameters) {
      const Slot value = AnyValue(random, type);
      arguments.push_back(SizeOf(type) == 8 ? value : value ^ random.Bits() << 32);
    }
    const Result<Slot> result = rig.Run((*rig.program)[index], arguments);
    if (result) world.log.push_back(Canonical(program.shapes[index].result, *result));
    if (!result) observed.errors += result.Error().ToString();
    world.Note(rig.state.budgetLeft);
    world.Note(rig.state.depthLeft);
    world.NoteArrays();
  }
  observed.log = world.log;
  return observed;
}

std::uint64_t ProgramCount() {
  const char* wanted = std::getenv("SCRIPTENGINE_IR_PROGRAMS");
  return wanted ? std::strtoull(wanted, nullptr, 10) : 400;
}

TEST_CASE("the JIT agrees with the interpreter on seeded programs") {
  const std::uint64_t count = ProgramCount();
  std::string errors;
  for (std::uint64_t seed = 0; seed < count; ++seed) {
    CAPTURE(seed);
    const Observed expected = Observe(Kind::Interpreter, seed);
    const Observed actual = Observe(seed % 5 == 4 ? Kind::CatchingJit : Kind::Jit, seed);
    REQUIRE(actual.errors == expected.errors);
    for (std::size_t entry = 0; entry < std::min(actual.log.size(), expected.log.size()); ++entry) {
      if (actual.log[entry] != expected.log[entry])
        FAIL("entry ", entry, " is ", actual.log[entry], ", not ", expected.log[entry]);
    }
    REQUIRE(actual.log.size() == expected.log.size());
    if (seed < 400) errors += expected.errors;
  }
  for (const char* cause : {"by zero", "out of range", "budget", "callDepth", "host failed", "host threw"}) {
    CHECK_MESSAGE(errors.find(cause) != std::string::npos, "no program failed with: ", std::string(cause));
  }
}

TEST_CASE("the optimiser changes nothing that seeded programs do, on either back end") {
  for (std::uint64_t seed = 0; seed < ProgramCount(); ++seed) {
    CAPTURE(seed);
    const Observed expected = Observe(Kind::Interpreter, seed);
    for (const Kind kind : {Kind::Interpreter, Kind::Jit}) {
      const Observed actual = Observe(kind, seed, {}, true);
      REQUIRE(actual.errors == expected.errors);
      REQUIRE(actual.log == expected.log);
    }
  }
}

TEST_CASE("the JIT agrees with the interpreter without each of its optimisations") {
  for (std::uint64_t seed = 0; seed < std::uint64_t{5} * jit::kOptimisationCount; ++seed) {
    CAPTURE(seed);
    const auto optimisation = static_cast<jit::Optimisation>(seed % jit::kOptimisationCount);
    const Observed expected = Observe(Kind::Interpreter, seed);
    const Observed actual = Observe(Kind::Jit, seed, jit::Optimisations().Without(optimisation));
    REQUIRE(actual.errors == expected.errors);
    REQUIRE(actual.log == expected.log);
  }
}

}  // namespace
}  // namespace ir_test
