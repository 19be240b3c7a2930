// What crosses between the host and a program of edition 2.
#include <cstdio>
#include <map>
#include <unordered_map>

#include "daedalus/program.h"

using namespace scriptengine;
using namespace test;

namespace {

using Ints = std::vector<int>;
using Prices = std::map<std::string, std::vector<double>>;

enum class Colour : std::uint8_t { Red, Green };

struct Unit {
  bool alive = false;
  std::uint8_t level = 0;
  std::int64_t gold = 0;
  double speed = 0;
  float range = 0;
  Colour colour = Colour::Red;
  std::int16_t marks[2] = {};
  std::string name;
};

Module Load2(Host& host, const std::string& source) { return Load(host, "edition 2;" + source); }
std::string WhyNot(Host& host, const std::string& source) { return Why(host.CompileDaedalus("edition 2;" + source)); }

}  // namespace

TEST_ON_BOTH("edition 2: bool, long and double cross both ways, and a number that does not fit is an error") {
  Host host(backend);
  float scale = 0;
  bool debug = true;
  std::uint64_t ticks = 5000000000;
  host.Register("Scale", &scale);
  host.Register("Debug", &debug);
  host.Register("Ticks", &ticks);
  host.Register("Tenth", 0.1);
  host.Register("Size", [](std::size_t bytes, bool doubles) { return bytes * (doubles ? 2 : 1); });
  host.Register("Narrow", [](float value, std::uint8_t small) { return value + static_cast<float>(small); });
  host.Register("Paint", [](Colour colour) { return colour == Colour::Green; });
  Module module = Load2(host, R"(
    enum Tint { Red, Green }
    var long big = 5000000000;
    var double fine = 0.1;
    var bool flag;
    var Tint tint = Tint.Green;
    func long Next(long n) { return n + 1; }
    func double Third(double x) { return x / 3; }
    func bool Not(bool b) { return !b; }
    func int AsInt(bool b) { return b; }
    func void Use() { Scale = fine; Ticks++; Print(Debug, Ticks, Tenth, Size(4, true), Narrow(fine, 2), Paint(tint)); Debug = false; }
    func void Huge(double x, int n) { Narrow(x, n); })");
  CHECK(Must(Call<std::int64_t>(module, "Next", std::int64_t{1} << 40)) == (std::int64_t{1} << 40) + 1);
  CHECK(Must(Call<double>(module, "Third", 1.5)) == 0.5);
  CHECK(Must(Call<bool>(module, "Not", false)));
  CHECK(Must(Call<int>(module, "AsInt", 256)) == 1);
  CHECK(Why(Call<int>(module, "Next", 2147483647)) == Has("2147483648 does not fit in int"));
  CHECK(Call<void>(module, "Use"));
  CHECK(host.printed == "true 5000000001 0.1 8 2.1 true\n");
  CHECK((scale == 0.1F && !debug));
  CHECK(Why(Call<void>(module, "Huge", 1e300, 0)) == Has("argument 1 of 'Narrow': 1e+300 does not fit in float"));
  CHECK(Why(Call<void>(module, "Huge", 1.0, 256)) == Has("argument 2 of 'Narrow': 256 does not fit in uint8"));

  CHECK(Must(module.Get<std::uint64_t>("big")) == 5000000000);
  CHECK(Why(module.Get<int>("big")) == Has("does not fit"));
  CHECK(Must(module.Get<double>("fine")) == 0.1);
  CHECK(Why(module.Get<int>("fine")) == Has("is of type double"));
  CHECK(module.Set("flag", 7));
  CHECK(Must(module.Get<int>("flag")) == 1);
  CHECK(Must(module.Get<Colour>("tint")) == Colour::Green);
  CHECK(Must(module.Get<int>("Tint.Green")) == 1);
  CHECK(Why(module.Set("Tint.Green", 2)) == Has("cannot be written"));
  CHECK(WhyNot(host, "func void F() { Narrow(1, 300); }") == Has("300 does not fit in uint8"));
  CHECK(WhyNot(host, "func void F() { narrow(1, 3); }") == Has("did you mean 'Narrow'?"));
}

TEST_ON_BOTH("edition 2: vectors and maps cross by copy") {
  Host host(backend);
  const Ints kept = {4, 5};
  host.Register("Doubled", [](Ints xs) {
    for (int& x : xs) x *= 2;
    return xs;
  });
  host.Register("Same", [](const Prices& prices) -> const Prices& { return prices; });
  host.Register("Kept", [&]() -> const Ints& { return kept; });
  host.Register("Flags", [](const std::unordered_map<std::int64_t, bool>& flags) -> Result<std::vector<bool>> {
    if (flags.empty()) return Fail("no flags");
    return std::vector<bool>{flags.at(7), !flags.at(7)};
  });
  host.Register("Bytes", [](const std::vector<std::uint8_t>& bytes) { return static_cast<int>(bytes.size()); });
  host.Register("Grow", [](Ints& xs) { xs.push_back(1); });
  host.Register("Each", [](const std::function<Ints(const Ints&)>& change) { return change({1, 2}).size() == 3; });
  Module module = Load2(host, R"(
    class Shop { var map<string, list<double>> prices; }
    instance Market(Shop) { prices["egg"] = [0.5]; }
    var list<int> numbers = [1, 2];
    func list<int> Longer(list<int> xs) { xs.Add(xs.Length); return xs; }
    func void Use() {
      var list<long> wide = Kept();
      Doubled([]);
      Print(Doubled(numbers).Join(" "), numbers[0], Same(Market.prices)["egg"][0], wide[1], Flags([7: true]).Join(" "), Each(Longer));
    }
    func void NoFlags() { Flags([]); }
    func int Small(int n) { return Bytes([1, n]); })");
  CHECK(Call<void>(module, "Use"));
  CHECK(host.printed == "2 4 1 0.5 5 true false true\n");
  CHECK(Why(Call<void>(module, "NoFlags")) == "no flags");
  CHECK(Must(Call(module, "Small", 255)) == 2);
  CHECK(Why(Call(module, "Small", 256)) == Has("'Bytes': 256 does not fit in uint8"));
  CHECK(Must(Call<Ints>(module, "Longer", kept)) == Ints{4, 5, 2});
  CHECK(Must(Must(module.GetFunction<std::vector<float>(const Ints&)>("Longer"))({})) == std::vector<float>{0});
  CHECK(Why(Call<Ints>(module, "Longer", std::vector<std::int64_t>{1LL << 40})) == Has("does not fit in int"));
  CHECK(Why(module.GetFunction<void(Ints&)>("Longer")) == Has("cannot be called as"));

  CHECK(module.Set("numbers", kept));
  CHECK(Must(module.Get<Ints>("numbers")) == kept);
  CHECK(Why(module.Get<Prices>("numbers")) == Has("is of type list<int>"));
  CHECK(Why(module.Set("numbers", std::vector<float>{1})) == Has("is of type list<int>"));
  Instance market = Must(module.Get<Instance>("Market"));
  const Prices prices = {{"ale", {1, 2.5}}, {"", {}}};
  CHECK(market.Set("prices", prices));
  CHECK(Must(market.Get<Prices>("prices")) == prices);

  CHECK(WhyNot(host, "func void F() { Grow([1]); }") == Has("crosses by copy, so changes to it would be lost"));
  CHECK(WhyNot(host, "func void F() { Doubled([1.5]); }") == Has("expected int, but got float"));
  CHECK(Why(host.CompileDaedalus("func void F() { Doubled(1); };")) == Has("'edition 2;'"));
  CHECK(host.Output("Doubled(0)") == Has("only Daedalus's edition 2 can take"));
  CHECK(module.ExportAll());
  CHECK(host.Output("Longer(1)") == Has("a list<int> cannot go through the value stack"));
}

TEST_ON_BOTH("edition 2: Bind takes members of every number type") {
  const Files files = {
      {"main.src", "new.d\nold.d"},
      {"new.d", R"(edition 2;
    enum Tint { Red, Green }
    class Thing { var bool alive = true; var int level = 3; var list<int> own = [1]; func int Level() { return level; } }
    class Unit(Thing) { var long gold; var float speed; var double range; var Tint colour; var int marks[2]; var string name = "u"; }
    instance Hero(Unit) { gold = 5000000000; speed = 1.5; range = 0.25; colour = Tint.Green; marks[1] = -2; level++; }
    func void Raise(Thing thing, int by) { thing.level += by; thing.alive = !thing.alive; }
    func void Show(Unit unit) { Print(unit.alive, unit.Level(), unit.gold, unit.speed, unit.colour, unit.marks[1], unit.own[0], unit.name); }
    func void Make() { new Unit; }
    func bool IsMissing() { return Hero == NULL; })"},
      {"old.d",
       "func int Classic(var Unit unit) { unit.level += 1; unit.alive = 4; return unit.level + unit.alive; };"}};
  Host host(backend, ReadingFrom(files));
  Module module = Must(host.CompileDaedalusFile("main.src"));
  REQUIRE(module.Bind<Unit>("Unit", {{"alive", &Unit::alive},
                                     {"level", &Unit::level},
                                     {"gold", &Unit::gold},
                                     {"speed", &Unit::speed},
                                     {"range", &Unit::range},
                                     {"colour", &Unit::colour},
                                     {"marks", &Unit::marks},
                                     {"name", &Unit::name}}));
  CHECK(Must(Call<bool>(module, "IsMissing")));
  Unit hero;
  REQUIRE(module.Create("Hero", &hero));
  CHECK((hero.alive && hero.level == 4 && hero.gold == 5000000000 && hero.speed == 1.5 && hero.range == 0.25F));
  CHECK(Call<void>(module, "Raise", &hero, 1));
  CHECK(Call<void>(module, "Show", &hero));
  CHECK(host.printed == "false 5 5000000000 1.5 Green -2 1 u\n");
  CHECK(Must(Call(module, "Classic", &hero)) == 7);
  CHECK(Why(Call<void>(module, "Raise", &hero, 250)) == "'level': 256 does not fit in uint8");
  CHECK(hero.level == 6);
  hero.speed = 1e300;
  CHECK(Why(Call<void>(module, "Show", &hero)) == Has("'speed': 1e+300 does not fit in float"));
  CHECK(Why(Call<void>(module, "Make")) == Has("a script cannot make an object of 'Unit'"));
  module.Forget(&hero);
}

TEST_ON_BOTH("edition 2: an object that the host has forgotten is null, and is dropped as a key") {
  Host host(backend);
  Unit units[3];
  Module module;
  host.Register("All", [&] { return std::vector<Unit*>{&units[0], &units[1], &units[2]}; });
  host.Register("Kill", [&](Unit* unit) { module.Forget(unit); });
  host.Register("Count", [](const std::map<Unit*, int>& all) { return static_cast<int>(all.size()); });
  module = Load2(host, R"(
    class Unit { var long gold; func void Die() { Kill(this); gold = 1; } }
    var map<Unit, int> scores;
    var list<Unit> units;
    func void Use() {
      units = All();
      for i, unit in units { scores[unit] = i; }
      Kill(units[0]);
      Print(scores.Length, Count(scores), scores.Contains(units[0]), units[0] == NULL, !units[0], units.IndexOf(NULL));
      for unit, score in scores { Print(score); Kill(units[2]); }
      Print(units[0] == units[2], units[0] == units[1], scores.Keys().Length);
      units[1].Die();
    })");
  REQUIRE(module.Bind<Unit>("Unit", {{"gold", &Unit::gold}}));
  CHECK(Why(Call<void>(module, "Use")) == "the member 'gold' is used through a null reference");
  CHECK(host.printed == "2 2 false true true 0\n1\ntrue false 1\n");
}

TEST_ON_BOTH("edition 2: the host calls a method by its name, and the call goes by the object's class") {
  Host host(backend);
  Function<int(int)> kept;
  host.Register("Keep", [&](const Function<int(int)>& function) { kept = function; });
  host.Register("Through", [](int (*code)(int)) { return code ? code(1) : -1; });
  host.Register("Where", [&] {
    for (const BacktraceFrame& frame : host.Backtrace()) host.printed += frame.function + " ";
  });
  Module module = Load2(host, R"(
    class Quest { var int left = 3; var func(int) int reward = Twice; func int Done(int n) { return left + n; } }
    class Hunt(Quest) { override func int Done(int n) { Where(); return 10 / n; } }
    class Stone { }
    instance Plain(Quest) { } instance Wolves(Hunt) { } instance Rock(Stone) { }
    func int Twice(int n) { return 2 * n; }
    func int Down(int n) { var f = n == 0 ? Wolves.Done : Down; return f(n - 1); }
    func int Give() { Keep(new Quest(left: 7).Done); return Through(Plain.Done) + Through(new Quest(left: 9).Done) + Through(NULL); })");
  CHECK_FALSE(Must(module.Get<Instance>("Plain")));
  const auto done = Must(module.GetFunction<int(RawInstance*, int)>("Quest.Done"));
  const Instance plain = Must(module.Create("Plain"));
  CHECK(Must(done(plain.Raw(), 1)) == 4);
  CHECK(Must(done(Must(module.Create("Wolves")).Raw(), 2)) == 5);
  CHECK(Why(done(nullptr, 1)) == Has("null reference"));
  CHECK(Why(done(Must(module.Create("Rock")).Raw(), 1)) == Has("through an instance of 'Stone'"));
  CHECK(Must(Must(module.GetFunction<int(int)>(Must(plain.Get<int>("reward"))))(4)) == 8);
  CHECK(Why(plain.Get<int>("Done")) == Has("is a method"));
  host.printed.clear();
  CHECK(Must(Call(module, "Down", 2)) == -10);
  CHECK(host.printed == "Hunt.Done Down Down Down ");
  CHECK(Must(Call(module, "Give")) == 13);
  host.Collect();
  CHECK(Must(kept(1)) == 8);
  CHECK(WhyNot(host, "func void F(func(string) int f) { Keep(f); }") ==
        Has("func(string) int is not a function<int(int)>"));
}

TEST_ON_BOTH("edition 2: stack functions, externs and formats take the new types") {
  const Files files = {{"api.d",
                        "edition 2; extern func list<int> Roll(map<int, int> odds, long seed); extern var long clock; "
                        "extern const double G;"},
                       {"main.d", R"(edition 2;
    extern func bool Odd(int n);
    func void Use() {
      var long wide = Echo(5000000000);
      var double fine = Echo(0.5);
      Print(wide, fine + Echo(1), Echo(true) ? "yes" : "no", string(Echo("a")), Echo(2), Odd(3), Roll([1: 1], 2).Length, clock, G);
    })"}};
  Host host(backend, ReadingFrom(files));
  host.Register("Echo", [](Stack& stack) { return stack.GetTop(); });
  host.Register("Odd", [](std::int64_t number) { return number % 2 * 256; });
  host.Register("printf", std::printf);
  Module module = Must(host.CompileDaedalusFile("main.d", {kGlobalsIndex, "api.d"}));
  CHECK(Call<void>(module, "Use"));
  CHECK(host.printed == "5000000000 1.5 yes a 2 true 0 0 1\n");
  CHECK(WhyNot(host, "func void F() { var x = Echo(1); }") == Has("write the type before the name"));
  CHECK(WhyNot(host, "func void F() { Echo([1]); }") == Has("the value stack, which cannot hold a list<int>"));
  CHECK(host.CompileDaedalus("edition 2; func void F(long n, double x) { printf(\"%lld %f\", n, x); }"));
  CHECK(WhyNot(host, "func void F(double x) { printf(\"%d\", x); }") ==
        Has("'%d' in the format needs int, but got double"));
}

TEST_ON_BOTH("edition 2: SymbolInfo and CallsOf describe what is new") {
  Host host(backend);
  Module module = Load2(host, R"(
    enum Mood { Calm, Angry }
    class Quest { var map<string, list<long>> log; var Quest parts[2]; func bool Done(Mood mood) { return true; } }
    private var func(int) bool test;
    var think = 1.0;
    func void Think(long n, string text = "a\n") { }
    func void F(Quest quest) {
      Think(5000000000);  // Far.
      quest.Done(Mood.Angry);
    })");
  const std::vector<SymbolInfo> symbols = module.Symbols();
  REQUIRE(symbols.size() == 6);
  CHECK((symbols[0].kind == SymbolKind::Enum && symbols[0].parts[1].name == "Angry" && symbols[0].edition == 2));
  CHECK((symbols[1].parts[0].type == SymbolType::Map && symbols[1].parts[0].typeName == "map<string, list<long>>"));
  CHECK((symbols[1].parts[1].className == "Quest" && symbols[1].parts[1].arraySize == 2));
  CHECK((symbols[1].methods[0].name == "Quest.Done" && symbols[1].methods[0].type == SymbolType::Bool));
  CHECK((symbols[2].isPrivate && symbols[2].type == SymbolType::Function && symbols[2].typeName == "func(int) bool"));
  CHECK_FALSE(module.FindSymbol("test"));
  CHECK(module.FindSymbol("quest.done").value_or(SymbolInfo()).number == symbols[1].methods[0].number);
  CHECK(Must(module.Get<float>("think")) == 1);
  CHECK(Why(module.Get<float>("THINK")) == "'THINK' could be 'think' or 'Think'; spell it exactly");
  const std::vector<CallSite> calls = Must(module.CallsOf("Think"));
  REQUIRE(calls.size() == 1);
  CHECK((calls[0].comment == "Far." && calls[0].arguments[0].longInteger == 5000000000 &&
         calls[0].arguments[1].text == "a\n"));
  CHECK(Must(module.CallsOf("Quest.Done")).at(0).arguments.at(0).integer == 1);
}

TEST_ON_BOTH("edition 2: CallsOf finds the comment of a call in brackets or in a string") {
  Host host(backend);
  Module module = Load2(host, R"(
    func int F(int n) { return n; }
    func void G() {
      (F)(1);
      Print($"{F(2)}");  // Two.
      Print($"{F(3)} a//b");
    })");
  const std::vector<CallSite> calls = Must(module.CallsOf("F"));
  REQUIRE(calls.size() == 3);
  CHECK(calls[0].comment.empty());
  CHECK(calls[1].comment == "Two.");
  CHECK(calls[2].comment.empty());
}

TEST_ON_BOTH("edition 2: a method with its object can be called through the stack") {
  Host host(backend);
  Function<int(int)> kept;
  host.Register("Keep", [&](Function<int(int)> given) { kept = std::move(given); });
  Module module = Load2(host, R"(
    class Npc { var int health = 20; func int Hurt(int n) { health -= n; return health; } }
    func void Give() { var npc = new Npc; Keep(npc.Hurt); })");
  REQUIRE(Call<void>(module, "Give"));
  Stack& stack = host.MainStack();
  REQUIRE(host.Push(stack, kept));
  stack.PushInteger(5);
  REQUIRE(stack.PCall(1, 1));
  CHECK(stack.ToInteger(-1) == 15);
}

TEST_ON_BOTH("edition 2: Get on a constant map shares its fallback, and not its items") {
  Host host(backend);
  Module module = Load2(host, R"(
    const map<int, list<int>> M = [1: [2]];
    func int F() {
      var list<int> mine;
      var missing = M.Get(5, mine);
      missing.Add(1);
      var found = M.Get(1, mine);
      found.Add(3);
      return mine.Length * 10 + M[1].Length;
    })");
  CHECK(Must(Call(module, "F")) == 11);
}

TEST_ON_BOTH("edition 2: advice on habits is given only where it fits") {
  Host host(backend);
  const auto messageOf = [&](const std::string& body) {
    return host.CompileDaedalus("edition 2; class Knot {} func void F() { " + body + " }").Error().message;
  };
  CHECK(messageOf("Knot k;") == Has("var Knot k"));
  CHECK(messageOf("var Task t; t.Set(1);") == "Task has no member 'Set'");
}
