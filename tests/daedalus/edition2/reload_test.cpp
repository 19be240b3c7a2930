// What a reload does to the values that only edition 2 has.
#include "daedalus/program.h"

using namespace scriptengine;
using namespace test;

namespace {

struct Reloading : Host {
  Reloading(Backend backend, const std::string& source) : Host(backend) {
    Register("Reload", [this] { return static_cast<bool>(module.Reload(next)); });
    module = test::Load(*this, "edition 2;" + source);
  }

  Result<> Reload(const std::string& source, Losses losses = Losses::Refuse) {
    return module.Reload("edition 2;" + source, losses);
  }

  // What it prints, or why it fails.
  std::string Said(const char* function) {
    printed.clear();
    Collect();
    const Result<> result = Call<void>(module, function);
    return result ? printed : result.Error().message;
  }

  Module module;
  std::string next;
};

}  // namespace

TEST_ON_BOTH("edition 2: a reload keeps what has changed, and gives the rest its new initial value") {
  const auto source = [](const std::string& n) {
    return "var a = " + n + ", b = " + n + "; var long c = " + n + "; var kept = [" + n + "], tuned = [\"k\": [" + n +
           "]];" + R"(var list<int> alias, same; var int row[2] = [)" + n + "," + n + R"(];
    class Box { var n = )" +
           n + "; var list<int> xs = [" + n + R"(]; } var Box box;
    func void Play() { b = 7; kept.Add(8); row[1] = 9; box = new Box; alias = same; }
    func void Show() { same.Add(0); Print(a, b, c, kept.Join(""), tuned["k"][0], row[0], row[1], box.n, box.xs[0], new Box.n, new Box.xs[0], alias.Length); })";
  };
  Reloading host(backend, source("1"));
  CHECK(host.Said("Play") == "");
  REQUIRE(host.Reload(source("2")));
  CHECK(host.Said("Show") == "2 7 2 18 2 2 9 1 1 2 2 1\n");
}

TEST_ON_BOTH("edition 2: a reload carries a value to a new type that holds it, and refuses to lose any other") {
  const std::string play = "func void Play() { n = 5; xs.Add(1); mood = Mood.Angry; moods.Add(mood); }";
  const std::string before =
      "enum Mood { Calm, Angry } var int n; var list<int> xs; var Mood mood; var list<Mood> moods;" + play;
  Reloading host(backend, before);
  CHECK(host.Said("Play") == "");
  CHECK(Why(host.Reload(
            "enum Mood { Calm, Angry } var bool n; var list<long> xs; var Mood mood; var list<Mood> moods;")) ==
        Has("value of 'n' (its new type bool cannot hold it);"));
  const std::string rest =
      "var long n; var list<int> xs; var Mood mood; var list<Mood> moods; func void Show() { Print(n, xs[0], mood, "
      "moods.Join(\"\")); }";
  REQUIRE(host.Reload("enum Mood { Calm, Angry, Wild }" + rest));
  CHECK(host.Said("Show") == "5 1 Angry Angry\n");
  REQUIRE(host.Reload("enum Mood { Sad, Calm, Angry }" + rest));
  CHECK(host.Said("Show") == "5 1 Angry Angry\n");
}

TEST_ON_BOTH("edition 2: a class with instances may get other methods at a reload") {
  const std::string use =
      "var Base held; func void Make() { held = new Derived; } func void Show() { Print(held.Name(), held.xs.Length); "
      "}";
  const auto base = [](const std::string& item) {
    return "class Base { var list<" + item + "> xs; func string Name() { return \"base\"; } }";
  };
  Reloading host(backend, "class Derived(Base) { }" + base("int") + use);
  CHECK(host.Said("Make") == "");
  const auto name = Must(host.module.GetFunction<std::string(RawInstance*)>("Base.Name"));
  const std::string derived = "class Derived(Base) { override func string Name() { return \"derived\"; } }";
  REQUIRE(host.Reload(derived + base("int") + use));
  CHECK(host.Said("Show") == "derived 0\n");
  CHECK(Must(name(Must(host.module.Get<RawInstance*>("held")))) == "derived");
  REQUIRE(host.Reload(derived + base("string") + use));  // Its list is still empty, so nothing is lost.
  CHECK(host.Said("Show") == "derived 0\n");
}

TEST_ON_BOTH("edition 2: stored function values follow the new code") {
  const std::string common = R"(var func(int) int plain, bound;
    func void Show() { Print(plain(1), bound(1)); }
    func void Meanwhile() { Show(); Reload(); Show(); })";
  const auto source = [&](const std::string& n) {
    return common + "private func int F(int n) { return n + " + n + "; } class C { func int M(int n) { return n * " +
           n + "; } } func void Store() { plain = F; bound = new C.M; }";
  };
  Reloading host(backend, source("2"));
  CHECK(host.Said("Store") == "");
  host.next = "edition 2;" + source("5");
  CHECK(host.Said("Meanwhile") == "3 2\n3 2\n");
  CHECK(host.Said("Show") == "6 5\n");
  const std::string unfit = common + "class C { } private func int F(string text) { return 0; }";
  CHECK(Why(host.Reload(unfit)) == Has("'plain' (its function is gone or no longer fits), 'bound' (its function"));
  REQUIRE(host.Reload(unfit, Losses::Accept));
  CHECK(host.Said("Show") == "the function value that is called is NULL");
}

TEST_ON_BOTH("edition 2: names that differ in case or in their file keep their own values") {
  Files files = {
      {"main.src", "a.d\nb.d"},
      {"a.d", "edition 2; private var int n; var int gold, Gold; func int A() { n += 1; gold += 1; return n; }"},
      {"b.d", "edition 2; private var int n; func int B() { n += 10; Gold += 10; return n; }"}};
  Host host(backend, ReadingFrom(files));
  Module module = Must(host.CompileDaedalusFile("main.src"));
  CHECK(Must(Call(module, "A")) + Must(Call(module, "B")) == 11);
  files["main.src"] = "b.d\na.d";
  REQUIRE(module.Reload());
  CHECK(Must(Call(module, "A")) == 2);
  CHECK(Must(Call(module, "B")) == 20);
  CHECK(Must(module.Get<int>("gold")) == 2);
  CHECK(Must(module.Get<int>("Gold")) == 20);
}

TEST_ON_BOTH("edition 2: the host may set a constant, and code that has used it is made again") {
  Reloading host(backend, R"(const kTable = [1]; const kStep = 2;
    class A { func int M() { return kStep; } } class B(A) { override func int M() { return -kStep; } }
    var func() int f;
    func void Show() { var A a = new B; if !f { f = a.M; } Print(kTable[0], a.M(), f()); })");
  CHECK(host.Said("Show") == "1 -2 -2\n");
  CHECK(host.module.Set("kTable", std::vector<int>{4}));
  CHECK(host.module.Set("kStep", 3));
  CHECK(host.Said("Show") == "4 -3 -3\n");
}
