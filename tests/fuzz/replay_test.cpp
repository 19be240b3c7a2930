// Replays the inputs that the fuzzers start from, among them each that once showed a fault.
#include <doctest/doctest.h>

#include <filesystem>
#include <fstream>
#include <iterator>

#include "targets.h"

TEST_CASE("fuzz: the kept inputs show no fault") {
  for (const fuzz::Target& target : fuzz::kTargets) {
    for (const auto& entry : std::filesystem::directory_iterator("tests/fuzz/inputs/" + std::string(target.name))) {
      const std::string path = entry.path().generic_string();
      CAPTURE(path);
      std::ifstream file(path, std::ios::binary);
      const std::string input(std::istreambuf_iterator<char>(file), {});
      REQUIRE(!input.empty());
      CHECK(target.check(input) == "");
    }
  }
}
