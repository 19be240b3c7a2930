// The engine's own algorithms and small containers must give what the standard ones give.
#include "support/ranges.h"

#include <doctest/doctest.h>

#include <algorithm>
#include <random>
#include <string>
#include <vector>

#include "support/multi_map.h"
#include "support/text.h"

using namespace scriptengine::detail;

TEST_CASE("ranges: Sort agrees with std::sort at every small size, with repeated items") {
  std::minstd_rand random(1);
  for (std::size_t size = 0; size < 200; ++size) {
    std::vector<std::string> ours(size);
    for (std::string& item : ours) item = std::string(20, 'x') + std::to_string(random() % (size + 1));
    std::vector<std::string> standard = ours;
    Sort(ours.data(), ours.data() + size);
    std::sort(standard.begin(), standard.end());
    REQUIRE(ours == standard);
  }
}

TEST_CASE("ranges: AnyOf and AllOf") {
  const auto isOdd = [](int number) { return number % 2 == 1; };
  CHECK(!AnyOf(std::vector<int>(), isOdd));
  CHECK(AllOf(std::vector<int>(), isOdd));
  CHECK(AnyOf(std::vector{2, 3}, isOdd));
  CHECK(!AllOf(std::vector{3, 2}, isOdd));
}

TEST_CASE("a MultiMap keeps the values of a key in their order") {
  Memory memory({}, ~std::size_t{0});
  {
    MultiMap<int, int> map(memory);
    for (const int value : {5, 2, 7, 4}) map.Add(value % 2, value);
    std::vector<int> all;
    map.ForEach([&](int value) { all.push_back(value); });
    CHECK(all == std::vector{2, 4, 5, 7});
    CHECK(map.ValuesOf(1).back() == 7);
    CHECK(map.ValuesOf(2).empty());
  }
  CHECK(memory.Used() == 0);
}

TEST_CASE("SameText sees a difference in any byte of a name of any length") {
  for (std::size_t length = 1; length < 20; ++length) {
    const std::string name(length, 'a');
    CHECK(SameText(name, std::string(length, 'a')));
    CHECK(!SameText(name, name + 'a'));
    for (std::size_t at = 0; at < length; ++at) CHECK(!SameText(name, std::string(name).replace(at, 1, "b")));
  }
}
