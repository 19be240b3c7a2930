// Scripts call functions of generated signatures, which the C++ compiler built. Arguments come from constants,
// variables and other calls, so they start in immediates, memory, registers and spill slots.
#include <cstring>
#include <limits>
#include <map>
#include <random>
#include <sstream>

#include "conformance/callees.h"
#include "conformance/machine_state.h"
#include "host.h"

namespace conformance {
namespace {

using namespace scriptengine;

constexpr std::uint32_t kPoolSize = 7;

struct Seen {
  std::vector<std::uint64_t> values;
  std::vector<std::uintptr_t> calleeStacks;
  std::vector<const void*> probeStacks;
  bool x87WasEmpty = true;
} seen;

// Equal for a value and what it is promoted to.
template <class T>
std::uint64_t Widened(T value) {
  if constexpr (std::is_floating_point_v<T>) {
    const double wide = value;
    std::uint64_t bits = 0;
    std::memcpy(&bits, &wide, sizeof bits);
    return bits;
  } else if constexpr (std::is_pointer_v<T>) {
    return reinterpret_cast<std::uintptr_t>(value);
  } else {
    return static_cast<std::uint64_t>(+value);
  }
}

// It gives a result so that the one before it is ignored.
int Probe() {
  seen.probeStacks.push_back(__builtin_dwarf_cfa());
  seen.x87WasEmpty &= IsX87StackEmpty();
  return 0;
}

// The widened values of each type, by its word.
using Pools = std::map<std::string, std::vector<std::uint64_t>>;

// For "int8", scripts get "int8 constant 0", "int8 variable 0" and so on, "int8 call(0)", and "int8 taker(x)".
template <class T>
void OfferPool(Engine& engine, Pools& pools, const std::string& word) {
  using Wide = std::conditional_t<std::is_floating_point_v<T>, double,
                                  std::conditional_t<std::is_pointer_v<T>, T, std::int64_t>>;
  static T variables[kPoolSize];
  for (std::uint32_t index = 0; index < kPoolSize; ++index) {
    variables[index] = Pooled<T>(index);
    pools[word].push_back(Widened(variables[index]));
    REQUIRE(engine.Register(word + " variable " + std::to_string(index), &variables[index]));
    if constexpr (!std::is_pointer_v<T>) {
      REQUIRE(engine.Register(word + " constant " + std::to_string(index), Pooled<T>(index)));
    }
  }
  REQUIRE(engine.Register(word + " call", Pooled<T>));
  REQUIRE(engine.Register(word + " taker", Got<Wide>));
}

// A script that calls F twice, ignoring its result and then passing it on, and what should be seen of that.
struct Trial {
  Trial(const Case& tried, std::uint32_t number, const Pools& pools) {
    std::mt19937 dice(number);
    for (std::uint32_t depth = 0; depth < number % 4; ++depth) {
      source += "L" + std::to_string(depth) + "() Return() <L" + std::to_string(depth) + "> ";
    }
    source += "Probe() " + Call(tried, pools, dice) + " Probe() ";
    const std::string result = tried.result;
    const std::string call = Call(tried, pools, dice);
    source += (result == "void" ? call : result + " taker(" + call + ")") + " Probe()";
    if (result != "void") values.push_back(pools.at(result)[number % kPoolSize]);
  }

  std::string Call(const Case& tried, const Pools& pools, std::mt19937& dice) {
    std::string arguments;
    std::istringstream words(tried.passed);
    for (std::string word; words >> word;) {
      const std::size_t index = dice() % kPoolSize;
      const std::size_t form = dice() % (word == "pointer" ? 2 : 3);
      const std::string forms[] = {" call(" + std::to_string(index) + ")", " variable " + std::to_string(index),
                                   " constant " + std::to_string(index)};
      arguments += (arguments.empty() ? "" : ", ") + word + forms[form];
      values.push_back(pools.at(word)[index]);
    }
    return "F(" + arguments + ")";
  }

  std::string source;
  std::vector<std::uint64_t> values;
};

void Try(test::Host& host, const Trial& trial) {
  INFO(trial.source);
  Script script = host.Load(trial.source);
  seen = {};
  bool ran = false;
  REQUIRE(RegistersChangedBy([&] { ran = static_cast<bool>(script.Run()); }) == "");
  REQUIRE(ran);
  REQUIRE(seen.values.size() == trial.values.size());
  for (std::size_t index = 0; index < seen.values.size(); ++index) {
    if (seen.values[index] == trial.values[index]) continue;
    FAIL("value ", index, " is ", seen.values[index], ", not ", trial.values[index]);
  }
  REQUIRE(seen.calleeStacks.size() == 2);
  const std::uintptr_t alignment = script.UsedBackend() == Backend::Jit ? 16 : kCompilersStackAlignment;
  REQUIRE((seen.calleeStacks[0] | seen.calleeStacks[1]) % alignment == 0);
  REQUIRE((seen.probeStacks == std::vector<const void*>(3, seen.probeStacks.at(0))));
  REQUIRE(seen.x87WasEmpty);
}

}  // namespace

void Arrived(const void* stack) {
  seen.calleeStacks.push_back(reinterpret_cast<std::uintptr_t>(stack));
  seen.x87WasEmpty &= IsX87StackEmpty();
}

template <class T>
void Got(T value) {
  seen.values.push_back(Widened(value));
}

template <class T>
T Pooled(std::uint32_t index) {
  index %= kPoolSize;
  const std::uint64_t bits = 0x9E3779B97F4A7C15U * index;
  if constexpr (std::is_pointer_v<T>) {
    return reinterpret_cast<T>(static_cast<std::uintptr_t>(bits));
  } else if constexpr (std::is_same_v<T, bool>) {
    return index % 2 != 0;
  } else {
    if (index == 1) return std::numeric_limits<T>::max();
    if (index == 2) return std::numeric_limits<T>::lowest();
    if (index == 3) return static_cast<T>(-1);
    return static_cast<T>(static_cast<std::int64_t>(bits));
  }
}

// clang-format off
#define EACH_TYPE(X) \
  X(bool, "bool") X(float, "float") X(double, "double") X(void*, "pointer") \
  X(std::int8_t, "int8") X(std::int16_t, "int16") X(std::int32_t, "int32") X(std::int64_t, "int64") \
  X(std::uint8_t, "uint8") X(std::uint16_t, "uint16") X(std::uint32_t, "uint32") X(std::uint64_t, "uint64")
// clang-format on
#define INSTANTIATE(T, word) \
  template void Got(T);      \
  template T Pooled(std::uint32_t);
EACH_TYPE(INSTANTIATE)

TEST_ON_BOTH("functions of generated signatures get their arguments and leave the machine as it was") {
  test::Host host(backend);
  Pools pools;
#define OFFER(T, word) OfferPool<T>(host, pools, word);
  EACH_TYPE(OFFER)
  REQUIRE(host.Register("Probe", Probe));
  REQUIRE(kCaseCount >= 1000);
  for (std::uint32_t number = 0; number < kCaseCount; ++number) {
    const Case& tried = kCases[number];
    INFO(std::string(tried.signature));
    const Trial trial(tried, number, pools);
    REQUIRE(host.RegisterAddress("F", tried.address, tried.signature));
    Try(host, trial);
    if (!tried.registerTyped) continue;
    INFO("given to Register");
    REQUIRE(tried.registerTyped(host));
    Try(host, trial);
  }
}

}  // namespace conformance
