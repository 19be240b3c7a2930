// Runs generated programs on both back ends, and compares results, host calls, memory and errors with the generator's
// own model. SCRIPTENGINE_PROGRAMS sets how many, and SCRIPTENGINE_SEED the first.
#include "daedalus/generator.h"
#include "daedalus/program.h"

using namespace scriptengine;
using namespace test;
using namespace test::generated;

namespace {

constexpr int kCalls = 3;

template <class Ints>
std::string Listed(const Ints& values) {
  std::string text;
  for (const int value : values) text += std::to_string(value) + " ";
  return text;
}

std::string Memory(const Variables& globals, const std::array<Thing, 3>& things, const Outside& outside) {
  std::string text = "\n" + outside.log + "\n" + std::to_string(outside.shared) + " " + Listed(globals.ints) +
                     Listed(globals.list) + globals.text;
  for (const float real : globals.reals) text += " " + Exactly(real);
  for (const Thing& thing : things) {
    text += "\n" + std::to_string(thing.number) + " " + Listed(thing.list) + Exactly(thing.real) + " " + thing.text;
    if (globals.thing == &thing) text += " referred to";
  }
  return text;
}

std::string Expected(Model& model, int& failures) {
  std::string text;
  for (int call = 0; call < kCalls; ++call) {
    try {
      text += std::to_string(model.Call(0, call % 2 + 1, call * 7 - 5, 1.5F)) + " ";
    } catch (const Fault& fault) {
      text += std::to_string(fault.line) + ": " + fault.message + " ";
      ++failures;
    }
  }
  return text + Memory(model.globals, model.things, model.outside);
}

void ReadBack(const Module& module, Variables& globals, std::array<Thing, 3>& things) {
  for (std::size_t at = 0; at < 3; ++at) {
    const std::string number = std::to_string(at);
    globals.ints[at] = Must(module.Get<int>("gi" + number));
    globals.reals[at] = Must(module.Get<float>("gr" + number));
    const Instance instance = Must(module.Get<Instance>("t" + number));
    if (instance.Raw() == Must(module.Get<RawInstance*>("gthing"))) globals.thing = &things[at];
    if (instance.As<Thing>()) continue;
    things[at] = {Must(instance.Get<int>("number")),
                  {},
                  Must(instance.Get<float>("real")),
                  Must(instance.Get<std::string>("text"))};
    for (int index = 0; index < kElements; ++index) {
      things[at].list[static_cast<std::size_t>(index)] = Must(instance.Get<int>("list", index));
    }
  }
  for (int index = 0; index < kElements; ++index) {
    globals.list[static_cast<std::size_t>(index)] = Must(module.Get<int>("glist", index));
  }
  globals.text = Must(module.Get<std::string>("gtext"));
}

bool IsLenient(std::uint32_t seed) { return seed % 5 < 2; }

struct Observed {
  std::string behaviour;
  std::string diagnostics;
};

Observed Observe(Backend backend, const std::string& source, std::uint32_t seed, std::uint64_t budget,
                 bool optimises = true) {
  const bool binds = seed % 3 == 0;
  Host host(backend, {backend, IsLenient(seed), budget});
  Outside outside;
  std::array<Thing, 3> things;
  host.Register("Shared", &outside.shared);
  host.Register("Note", &Outside::Note, &outside);
  host.Register("Weigh", &Outside::Weigh, &outside);
  host.Register("Word", &Outside::Word, &outside);
  host.Register("Say", &Outside::Say, &outside);
  host.Register("Apply", [&](const Function<int(int, int, float)>& function, int depth, int first, float second) {
    if (depth == 1) host.Collect();
    return function(depth, first, second);
  });
  Module module = Load(host, source);
  if (!optimises) StopOptimising(module);
  if (binds) {
    REQUIRE(module.Bind<Thing>(
        "Thing", {{"number", &Thing::number}, {"list", &Thing::list}, {"real", &Thing::real}, {"text", &Thing::text}}));
  }
  REQUIRE((binds ? module.Create("t0", &things[0]) : module.Create("t0")));
  REQUIRE((binds ? module.Create("t1", &things[1]) : module.Create("t1")));
  REQUIRE(module.Create("t2"));
  Observed observed;
  for (int call = 0; call < kCalls; ++call) {
    const Result<int> result = Call(module, "F0", call % 2 + 1, call * 7 - 5, 1.5F);
    observed.behaviour +=
        result ? std::to_string(*result) : std::to_string(result.Error().line) + ": " + result.Error().message;
    observed.behaviour += " ";
  }
  Variables globals;
  ReadBack(module, globals, things);
  observed.behaviour += Memory(globals, things, outside);
  for (const Diagnostic& diagnostic : host.diagnostics) observed.diagnostics += diagnostic.ToString() + "\n";
  return observed;
}

}  // namespace

TEST_CASE("generated Daedalus programs do what their model does, on both back ends") {
  const std::uint32_t first = Setting("SCRIPTENGINE_SEED", 1);
  const std::uint32_t count = Setting("SCRIPTENGINE_PROGRAMS", 150);
  int failures = 0;
  for (std::uint32_t seed = first; seed < first + count; ++seed) {
    Program program = Generate(seed, IsLenient(seed));
    INFO("seed ", seed, "\n", program.source);
    const std::string expected = Expected(program.model, failures);
    // The model knows nothing of budgets, so with one the back ends are compared only with each other, and with
    // code that has not been optimised.
    for (const std::uint32_t budget : {0U, 1 + seed % 40}) {
      if (budget != 0 && seed % 4 != 0) continue;
      const Observed interpreted = Observe(Backend::Interpreter, program.source, seed, budget);
      const Observed native = Observe(Backend::Jit, program.source, seed, budget);
      if (budget == 0) REQUIRE(interpreted.behaviour == expected);
      REQUIRE(native.behaviour == interpreted.behaviour);
      REQUIRE(native.diagnostics == interpreted.diagnostics);
      const Observed plain =
          Observe(seed % 8 < 4 ? Backend::Jit : Backend::Interpreter, program.source, seed, budget, false);
      REQUIRE(plain.behaviour == interpreted.behaviour);
      REQUIRE(plain.diagnostics == interpreted.diagnostics);
    }
  }
  // Enough runs fail to test errors, and enough do not to test the rest.
  if (count >= 100) CHECK((failures > 0 && failures < static_cast<int>(count)));
}
