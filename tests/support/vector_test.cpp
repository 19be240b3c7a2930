// The engine's own Vector must behave as std::vector does, and give back all the memory that it has counted.
#include "support/vector.h"

#include <doctest/doctest.h>

#include <algorithm>
#include <random>
#include <string>
#include <vector>

namespace {

using scriptengine::detail::Memory;
using scriptengine::detail::Vector;

template <class T, class Make>
void PlayAgainstStandard(Make make) {
  Memory memory({}, ~std::size_t{0});
  {
    Vector<T> ours(memory);
    std::vector<T> standard;
    std::minstd_rand random(1);
    for (int step = 0; step < 3000; ++step) {
      const T item = make(step);
      const std::vector<T> range(random() % 5, item);
      const auto at = static_cast<std::ptrdiff_t>(random() % (standard.size() + 1));
      const auto operation = random() % 8;
      const auto play = [&](auto& items) {
        switch (operation) {
          case 0: items.push_back(items.empty() ? item : items.front()); break;
          case 1: items.insert(items.begin() + at, item); break;
          case 2: items.insert(items.begin() + at, range.begin(), range.end()); break;
          case 3: items.erase(items.begin() + at / 2, items.begin() + at); break;
          case 4: items.resize(static_cast<std::size_t>(at) + 9); break;
          case 5: items.resize(items.size() + 3, item); break;
          case 6: items.reserve(items.size() + range.size()); break;
          default: items = std::decay_t<decltype(items)>(items);
        }
      };
      play(ours);
      play(standard);
      REQUIRE(std::equal(ours.begin(), ours.end(), standard.begin(), standard.end()));
      REQUIRE(memory.Used() == ours.capacity() * sizeof(T));
    }
  }
  CHECK(memory.Used() == 0);
}

}  // namespace

TEST_CASE("vector: items that are copied as bytes") {
  PlayAgainstStandard<int>([](int step) { return step; });
}

TEST_CASE("vector: items that own memory or point into themselves") {
  PlayAgainstStandard<std::string>([](int step) { return std::string(static_cast<std::size_t>(step % 40), 'x'); });
}

TEST_CASE("vector: an inline one takes memory only when it outgrows its room") {
  Memory memory({}, ~std::size_t{0});
  {
    scriptengine::detail::InlineVector<int, 4> items(3, 7, memory);
    items.push_back(8);
    CHECK(memory.Used() == 0);
    const Vector<int> copy(items);
    CHECK(memory.Used() == copy.capacity() * sizeof(int));
    for (int item = 9; item < 100; ++item) items.push_back(item);
    CHECK(memory.Used() == (copy.capacity() + items.capacity()) * sizeof(int));
    CHECK(copy == Vector<int>({7, 7, 7, 8}, memory));
    CHECK(std::equal(copy.begin(), copy.end(), items.begin()));
    CHECK(items.back() == 99);
  }
  CHECK(memory.Used() == 0);
}
