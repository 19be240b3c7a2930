// Programs of several files: the two editions side by side, private names, and mods.
#include "daedalus/program.h"

using namespace scriptengine;
using namespace test;

namespace {

// What `main` prints, or else the first error. The files are called 0.d, 1.d and so on.
std::string Outcome(Backend backend, const std::vector<std::string>& texts) {
  Files files;
  for (std::size_t index = 0; index < texts.size(); ++index) {
    files["main.src"] += std::to_string(index) + ".d\n";
    files[std::to_string(index) + ".d"] = texts[index];
  }
  Host host(backend, ReadingFrom(files));
  Module module;
  host.Register("Create", [&](int number) { return module.Create(number) ? 1 : 0; });
  const Result<Module> compiled = host.CompileDaedalusFile("main.src");
  if (!compiled) return compiled.Error().file + ": " + compiled.Error().message;
  module = *compiled;
  const Result<> ran = Call<void>(module, "main");
  CHECK(module.TranslateAll());
  return ran ? host.printed : host.printed + ran.Error().message;
}

}  // namespace

TEST_ON_BOTH("edition 2: each body follows its own file") {
  CHECK(Outcome(backend, {R"(
    class C_Npc { var int HP; var func routine; };
    const int MAX = 4;
    var int random;
    var C_Npc nobody;
    func int Counter() { var int n; n += 1; return n + nobody.hp; };
    func int Note(var int n) { Print(n); return n; };
    func int Sum() { return Note(1) + Note(2); };)",
                          R"(edition 2;
    class Hero(c_npc) { var int row[max]; }
    func void main() {
      var hero = new Hero(hp: Max(Random(1, 1), 2), ROUTINE: counter);
      Print(counter(), COUNTER(), hero.Hp, hero.row.Length, Sum(), note(3) + note(4));
      Print(nobody.hp);
    })"}) == "2\n1\n3\n4\n1 2 2 4 3 7\nthe member 'HP' is used through a null reference");
}

TEST_ON_BOTH("edition 2: a classic file uses whatever has types that it can spell") {
  const std::string modern = R"(edition 2;
    enum Mood { Calm, Angry }
    const kSize = int(Mood.Angry) + 2;
    class Item { var bool rare; var Mood mood; var int value = 7; var list<int> marks = [1]; private var int secret; func void Use() { } }
    prototype Weapon(Item) { value *= 2; }
    instance Sword(Weapon) { rare = true; }
    var bool flag;
    var long big;
    var think = 1, Think = 2;
    private var hidden = 1;
    func bool Same(bool b) { return b; }
    func void Wide(double x) { }
    func string Shown(Item item) { return $"{item.rare} {item.mood} {item.marks[0]} {flag}"; })";
  CHECK(Outcome(backend, {modern, R"(
    class Axe(ITEM) { var int row[KSIZE]; };
    instance Hatchet(Axe) { rare = 5; mood = mood + 9; row[2] = value; };
    instance Club(weapon) { };
    func void main() {
      Print(Create(Hatchet), Create(Club), Hatchet.row[2], Club.value, sword.value + sword.rare, same(256), Mood.Angry, think, Think);
      flag = 2; flag += 2;
      Print(Shown(Hatchet), flag);
    };)"}) == "1 1 7 14 15 1 1 1 2\ntrue 9 1 true 1\n");
  const auto refusal = [&](const std::string& statement) {
    return Outcome(backend, {modern, "func void main() {" + statement + "};"});
  };
  CHECK(refusal("big = 1;") == Has("1.d: 'big' needs the type long, which a classic file cannot use"));
  CHECK(refusal("Wide(1);") == Has("'Wide' needs the type double"));
  CHECK(refusal("Print(Sword.marks);") == Has("'marks' needs the type list<int>"));
  CHECK(refusal("Print(Sword.secret);") == Has("'secret' is private to the class 'Item'"));
  CHECK(refusal("Print(Sword.Use);") == Has("'Item.Use' is a method"));
  CHECK(refusal("Print(hidden);") == Has("unknown name 'hidden'"));
  CHECK(refusal("Print(THINK);") == Has("'THINK' could be 'think' or 'Think'; spell it exactly"));
  CHECK(refusal("kSize = 1;") == Has("'kSize' is a constant, and cannot be assigned to"));
  CHECK(refusal("Mood.Calm = 1;") == Has("the value of an enum cannot be assigned to"));
  CHECK(refusal("var Mood m;") == Has("'edition 2;'"));
  CHECK(Outcome(backend, {modern, "var int FLAG;"}) == Has("1.d: 'FLAG' is already declared as 'flag', at 0.d:7"));
  CHECK(Outcome(backend, {"var int FLAG;", modern}) == Has("1.d: 'flag' is already declared as 'FLAG'"));
}

TEST_ON_BOTH("edition 2: a declaration may use a later file's") {
  CHECK(Outcome(backend, {"edition 2; class A(B) { var Later later; var n = kLast + LATE; } func void main() { "
                          "Print(new A.n, new A.n2); }",
                          "var A one; class B { var int n2; }; const int late = 2;",
                          "edition 2; class Later { } const kLast = 3;"}) == "5 0\n");
  CHECK(
      Outcome(backend, {"edition 2; class A { var Later later; }", "class B(A) { };", "edition 2; class Later { }"}) ==
      Has("0.d: 'Later' is not a type (a classic file needs this declaration"));
}

TEST_ON_BOTH("edition 2: a private name belongs to its file") {
  const auto file = [](const std::string& name) {
    return "edition 2; private func string Helper() { return \"" + name +
           "\"; } private class Box { var n = " + std::to_string(name.size()) + "; } func string " + name +
           "() { var f = Helper; return $\"{f()}{new Box.n}\"; }";
  };
  CHECK(Outcome(backend, {file("A"), file("BB"),
                          "edition 2; func string Helper() { return \"public\"; } func void main() { Print(A(), BB(), "
                          "Helper()); }"}) == "A1 BB2 public\n");
  CHECK(Outcome(backend, {file("A"), "edition 2; func void main() { Helper(); }"}) ==
        "1.d: unknown name 'Helper'; it is private to 0.d");
  CHECK(Outcome(backend, {file("A") + "var int Helper;"}) == Has("'Helper' is already declared"));
}

TEST_ON_BOTH("edition 2: mods override functions, prototypes and instances in the order of their files") {
  CHECK(Outcome(backend, {R"(
    class Item { var int value; var string log; var func use; };
    func int Price(var Item item) { var int calls; calls += 1; return item.value + calls; };
    const func Cost = Price;
    func int Total(var Item item) { return Cost(item); };
    prototype Weapon(Item) { value = 1; log = "w"; };
    instance Sword(Weapon) { value = 40; use = Price; };)",
                          R"(edition 2;
    override func int Price(Item item) { return super(item) * 2; }
    override instance Sword { log += $"s{value}"; value = 90; }
    override prototype weapon { log += "1"; })",
                          R"(edition 2;
    override func int price(Item thing) { return super(thing) + 1000; }
    override prototype Weapon { log += "2"; }
    override instance Sword { log += "t"; }
    func void main() {
      Create(Sword);
      var f = Price;
      Print(Sword.log, Total(Sword), f(Sword), new Weapon.log, Sword.use == Price);
    })"}) == "w12s40t 1182 1184 w12 true\n");
  CHECK(Outcome(backend, {"edition 2; override func void F() { }", "func void F() { };"}) ==
        Has("no earlier file declares it"));
  CHECK(Outcome(backend,
                {"extern func int Create(var int n);", "edition 2; override func int Create(int n) { return 0; }"}) ==
        Has("is the host's function"));

  const Files files = {{"main.src", "a.d\nb.d"},
                       {"a.d", "func int F() { return 1; };"},
                       {"b.d", "edition 2; override func int F() { return super() + 1; }"}};
  Host host(backend, ReadingFrom(files));
  Module module = Must(host.CompileDaedalusFile("main.src"));
  CHECK(Must(Call(module, "F")) == 2);
  CHECK(module.ExportAll());
  CHECK(host.Output("Print(F())") == "2\n");
}
