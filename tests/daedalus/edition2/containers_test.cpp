// Plays seeded operations on a script's lists and maps and on the standard containers, and compares them after each.
// The items are strings that nothing else holds, and the collector is always in the middle of a cycle.
#include <algorithm>
#include <map>
#include <optional>
#include <random>

#include "daedalus/program.h"

using namespace scriptengine;
using namespace test;

namespace {

std::string Named(int number) { return "item " + std::to_string(number); }

constexpr const char* kLists = R"(edition 2;
  var list<string> xs;
  func bool Shorter(string a, string b) { return a.Length < b.Length; }
  func int Do(int what, int at, int n) {
    var item = $"item {n}";
    switch what {
      case 0, 1, 2 { xs.Add(item); }
      case 3, 4 { xs.Insert(at, item); }
      case 5 { xs[at] = item; }
      case 6 { xs.RemoveAt(at); }
      case 7 { return xs.Remove(item); }
      case 8 { return xs.Pop().Length; }
      case 9 { return xs.IndexOf(item); }
      case 10 { xs.Reverse(); }
      case 11 { xs.Sort(); }
      case 12 { xs.Sort(Shorter); }
      case 13 { xs.Resize(n); }
      case 14 { xs = xs.Copy(); }
      default { xs.Clear(); }
    }
    return xs.Length;
  })";

// Empty if it must fail.
std::optional<int> Do(std::vector<std::string>& xs, int what, int at, int number) {
  const std::string item = Named(number);
  const auto found = std::find(xs.begin(), xs.end(), item);
  const auto size = static_cast<int>(xs.size());
  if (what >= 3 && what <= 6 && (at < 0 || at > size - (what >= 5))) return {};
  if (what == 8 && xs.empty()) return {};
  if (what <= 4) xs.insert(what <= 2 ? xs.end() : xs.begin() + at, item);
  if (what == 5) xs[static_cast<std::size_t>(at)] = item;
  if (what == 6) xs.erase(xs.begin() + at);
  if (what == 7) return found != xs.end() && (xs.erase(found), true);
  if (what == 8) {
    const auto length = static_cast<int>(xs.back().size());
    return xs.pop_back(), length;
  }
  if (what == 9) return found == xs.end() ? -1 : static_cast<int>(found - xs.begin());
  if (what == 10) std::reverse(xs.begin(), xs.end());
  if (what == 11) std::sort(xs.begin(), xs.end());
  if (what == 12)
    std::stable_sort(xs.begin(), xs.end(), [](const auto& a, const auto& b) { return a.size() < b.size(); });
  if (what == 13) xs.resize(static_cast<std::size_t>(number));
  if (what == 15) xs.clear();
  return static_cast<int>(xs.size());
}

// K is the type of the keys, and Key makes one of a number.
constexpr const char* kMaps = R"(
  var map<K, string> m;
  var list<string> visited;
  func int Do(int what, int n) {
    switch what {
      case 0, 1, 2 { m[Key(n)] = $"item {n}"; }
      case 3, 4 { return m.Remove(Key(n)); }
      case 5 { return m[Key(n)].Length; }
      case 6 { return m.Get(Key(n), "").Length; }
      case 7 { m = m.Copy(); }
      case 8 {
        // It removes and adds so many that the entries move while it walks them.
        visited.Clear();
        for key, item in m {
          visited.Add(item);
          if visited.Length > 20 { continue; }
          for i in 0 .. 9 { m[Key(1000)] = ""; m.Remove(Key(1000)); }
          m.Remove(Key((n + visited.Length) % 300));
          m[Key(n + 7 * visited.Length)] = $"item {n + 7 * visited.Length}";
        }
      }
      default { m.Clear(); }
    }
    return m.Length;
  }
  func list<string> Items() {
    var list<string> items;
    for key in m.Keys() { items.Add(m[key]); }
    return items;
  })";

// A std::map that also remembers the order of insertion.
struct OrderedModel {
  void Set(int key) {
    if (stamps.emplace(key, next).second) keys[next++] = key;
  }
  bool Remove(int key) {
    const auto found = stamps.find(key);
    return found != stamps.end() && (keys.erase(found->second), stamps.erase(found), true);
  }
  std::vector<std::string> Walk(int number) {
    std::vector<std::string> visited;
    for (auto at = keys.begin(); at != keys.end();) {
      const int stamp = at->first;
      visited.push_back(Named(at->second));
      if (const auto count = static_cast<int>(visited.size()); count <= 20) {
        Remove((number + count) % 300);
        Set(number + 7 * count);
      }
      at = keys.upper_bound(stamp);
    }
    return visited;
  }

  std::map<int, int> stamps;  // By key.
  std::map<int, int> keys;    // By stamp.
  int next = 0;
};

void PlayOnMap(Backend backend, const std::string& type, const std::string& key) {
  CAPTURE(type);
  std::string source = kMaps;
  source.replace(source.find("<K") + 1, 1, type);
  Host host(backend);
  Module module =
      Load(host, "edition 2; class Tag { } var list<Tag> tags; func " + type + " Key(int n) {" + key + "}" + source);
  const auto run = Must(module.GetFunction<int(int, int)>("Do"));
  const auto items = Must(module.GetFunction<std::vector<std::string>()>("Items"));
  std::mt19937 random(7);
  OrderedModel model;
  for (int step = 0; step < 1500; ++step) {
    const int what = random() % 700 == 0 ? 9 : random() % 40 == 0 ? 7 + step % 2 : static_cast<int>(random() % 7);
    const auto number = static_cast<int>(random() % 300);
    const bool had = model.stamps.count(number) > 0;
    const Result<int> result = run(what, number);
    host.MainStack().Collect(CollectOp::Step, 0);
    if (what <= 2) model.Set(number);
    if (what == 3 || what == 4) model.Remove(number);
    if (what == 8) REQUIRE(Must(module.Get<std::vector<std::string>>("visited")) == model.Walk(number));
    if (what == 9) model = {};
    const std::size_t expected = what == 3 || what == 4   ? had
                                 : what == 5 || what == 6 ? Named(number).size() * had
                                                          : model.keys.size();
    REQUIRE(static_cast<bool>(result) == (what != 5 || had));
    REQUIRE(static_cast<std::size_t>(*result) == expected);
    if (step % 25 != 0) continue;
    std::vector<std::string> inOrder;
    for (const auto& entry : model.keys) inOrder.push_back(Named(entry.second));
    REQUIRE(Must(items()) == inOrder);
  }
}

}  // namespace

TEST_ON_BOTH("edition 2: a list does what a std::vector does") {
  Host host(backend);
  Module module = Load(host, kLists);
  const auto run = Must(module.GetFunction<int(int, int, int)>("Do"));
  std::mt19937 random(5);
  std::vector<std::string> model;
  for (int step = 0; step < 1500; ++step) {
    const auto what = static_cast<int>(random() % 12 == 0 ? 10 + random() % 6 : random() % 10);
    const int at = static_cast<int>(random() % (model.size() + 3)) - 1;
    const auto number = static_cast<int>(random() % 500);
    CAPTURE(step);
    const Result<int> result = run(what, at, number);
    host.MainStack().Collect(CollectOp::Step, 0);
    REQUIRE((result ? std::optional(*result) : std::nullopt) == Do(model, what, at, number));
    if (step % 10 == 0) REQUIRE(Must(module.Get<std::vector<std::string>>("xs")) == model);
  }
}

TEST_ON_BOTH("edition 2: a map does what a std::map with an order of insertion does") {
  PlayOnMap(backend, "int", "return n << 20;");
  PlayOnMap(backend, "long", "return long(n) << 32;");
  PlayOnMap(backend, "string", "return $\"key {n}\";");
  PlayOnMap(backend, "Tag", "while tags.Length <= n { tags.Add(new Tag); } return tags[n];");
}

TEST_ON_BOTH("edition 2: an item that moves while the collector scans its list stays alive") {
  Host host(backend);
  Module module = Load(host, R"(edition 2;
    class Node { var int n; }
    var list<Node> nodes;
    func void Fill() { for i in 0 .. 6000 { nodes.Add(new Node(n: i)); } }
    func long Move(int how) {
      if how == 0 { nodes.Reverse(); }
      if how == 1 { var first = nodes[0]; nodes.RemoveAt(0); nodes.Add(first); }
      if how == 2 { nodes.Insert(0, nodes.Pop()); }
      if how == 3 { var first = nodes[0]; nodes[0] = nodes[5999]; nodes[5999] = first; }
      var long sum;
      for node in nodes { sum += node.n; }
      return sum;
    })");
  REQUIRE(Call<void>(module, "Fill"));
  for (int round = 0; round < 400; ++round) {
    host.MainStack().Collect(CollectOp::Step, 0);
    REQUIRE(Must(Call<std::int64_t>(module, "Move", round / 100)) == 5999 * 3000);
  }
}
