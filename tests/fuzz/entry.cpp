// Gives libFuzzer's inputs to the target that the environment variable FUZZ_TARGET names.
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <iostream>

#include "targets.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t count) {
  static const char* const name = std::getenv("FUZZ_TARGET");
  std::string problem = "FUZZ_TARGET does not name a target";
  for (const fuzz::Target& target : fuzz::kTargets) {
    if (name && target.name == name) problem = target.check({reinterpret_cast<const char*>(bytes), count});
  }
  if (problem.empty()) return 0;
  std::cerr << problem << '\n';
  std::abort();
}
