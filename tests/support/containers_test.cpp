// OrderedMap, NameMap and StableList against the standard containers that they stand in for.
#include <list>
#include <map>
#include <random>
#include <string>
#include <utility>

#include "host.h"
#include "support/name_map.h"
#include "support/ordered_map.h"
#include "support/stable_list.h"

namespace {

using namespace scriptengine::detail;
using Map = OrderedMap<unsigned, std::string>;
using Model = std::map<unsigned, std::string>;

bool IsSameEntry(const Map::Entry* entry, const Model& model, Model::const_iterator expected) {
  if (expected == model.end()) return entry == nullptr;
  return entry && entry->key == expected->first && entry->value == expected->second;
}

bool HaveSameEntries(const Map& map, const Model& model) {
  Map::Entry* entry = map.First();
  for (auto expected = model.begin(); expected != model.end(); ++expected) {
    if (!IsSameEntry(entry, model, expected)) return false;
    entry = Map::Next(entry);
  }
  return entry == nullptr;
}

}  // namespace

TEST_CASE("an ordered map agrees with std::map on seeded operations") {
  for (const unsigned keys : {3U, 40U, 1000U}) {
    CAPTURE(keys);
    std::mt19937 random(keys);
    Map map;
    Model model;
    for (int step = 0; step < 10000; ++step) {
      const auto key = static_cast<unsigned>(random() % keys);
      REQUIRE(IsSameEntry(map.Find(key), model, model.find(key)));
      REQUIRE(IsSameEntry(map.FirstFrom(key), model, model.lower_bound(key)));
      if (random() % 2 == 0) {
        const std::string value = "a value that needs its own block " + std::to_string(step);
        REQUIRE(map.Insert(key, value) == model.try_emplace(key, value).first->second);
      } else if (model.erase(key) > 0) {
        map.Erase(map.Find(key));
      }
      if (step % 50 == 0) REQUIRE(HaveSameEntries(map, model));
    }
    const Map moved(std::move(map));
    CHECK(HaveSameEntries(moved, model));
  }
}

TEST_CASE("an ordered map stays shallow when its keys arrive in order") {
  Map map;
  for (unsigned key = 0; key < 20000; ++key) map.Insert(key, "");
  int deepest = 0;
  for (Map::Entry* entry = map.First(); entry; entry = Map::Next(entry)) {
    int depth = 0;
    for (const SearchTree::Node* node = entry; node; node = node->parent) ++depth;
    if (depth > deepest) deepest = depth;
  }
  CHECK(deepest < 100);  // About 35 is to be expected.
}

TEST_CASE("a name map agrees with std::map in any letter case, and lists names in the order of their adding") {
  Memory memory({}, ~std::size_t{0});
  NameMap<std::size_t, LetterCase::Ignored> map(memory);
  std::map<std::string, std::size_t> model;
  std::list<std::string> added;
  std::minstd_rand random(1);
  for (int step = 0; step < 5000; ++step) {
    std::string name;
    std::string capitals;
    for (auto left = random() % 20; left > 0; --left) {
      name += "aA_b"[random() % 4];
      capitals += AsciiUpper(name.back());
    }
    const auto [expected, isNew] = model.emplace(capitals, model.size());
    REQUIRE((map.Find(name) == nullptr) == isNew);
    const auto inserted = map.Insert(isNew ? added.emplace_back(name) : name, model.size() - 1);
    REQUIRE(inserted.isNew == isNew);
    REQUIRE(*inserted.value == expected->second);
    REQUIRE(map.Find(capitals) == inserted.value);
  }
  std::list<std::string> listed;
  map.ForEach([&](std::string_view name, std::size_t) { listed.emplace_back(name); });
  CHECK(listed == added);
}

TEST_CASE("a stable list agrees with std::list, and its items never move") {
  const scriptengine::Options options;
  Memory memory(options.allocator, options.limits.memoryBytes);
  {
    std::mt19937 random(1);
    StableList<std::string> list(memory);
    std::list<std::pair<std::string, const std::string*>> model;
    for (int step = 0; step < 200; ++step) {
      const std::string item(random() % 40, 'x');
      model.emplace_back(item, &list.Add(item));
    }
    for (const std::string& item : list) {
      REQUIRE(!model.empty());
      CHECK(item == model.front().first);
      CHECK(&item == model.front().second);
      model.pop_front();
    }
    CHECK(model.empty());
  }
  CHECK(memory.Used() == 0);
}
