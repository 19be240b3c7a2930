// Plays seeded host scenarios on both back ends. SCRIPTENGINE_SCENARIOS says how many, and SCRIPTENGINE_SEED
// the seed of the first.
#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <string>

#include "scenarios/scenario.h"

using scriptengine::Backend;

namespace {

std::uint32_t Setting(const char* name, std::uint32_t usual) {
  const char* text = std::getenv(name);
  return text ? static_cast<std::uint32_t>(std::stoul(text)) : usual;
}

}  // namespace

TEST_CASE("host scenarios do no damage, and the back ends agree on them") {
  const std::uint32_t first = Setting("SCRIPTENGINE_SEED", 0);
  const std::uint32_t count = Setting("SCRIPTENGINE_SCENARIOS", 300);
  std::uint32_t eventful = 0;
  for (std::uint32_t seed = first; seed < first + count; ++seed) {
    CAPTURE(seed);
    const auto weather = static_cast<test::Weather>(seed % 3);
    const std::string interpreted = test::Scenario(seed, Backend::Interpreter, weather).Play();
    const std::string native = test::Scenario(seed, Backend::Jit, weather).Play();
    if (weather != test::Weather::Stormy) {
      const auto same = static_cast<std::size_t>(
          std::mismatch(native.begin(), native.end(), interpreted.begin(), interpreted.end()).first - native.begin());
      const std::size_t from = same - std::min<std::size_t>(same, 200);
      REQUIRE(native.substr(from, 400) == interpreted.substr(from, 400));
    }
    eventful += native.find("text that") != native.npos && native.find(" succeeded") != native.npos;
  }
  // A generator whose scripts no longer compile would pass all the rest.
  CHECK(eventful >= count / 2);
}
