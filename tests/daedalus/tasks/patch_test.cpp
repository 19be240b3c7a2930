// The rules for scripts that have changed. Each is tried on Reload, and on Load in a new engine.
#include "daedalus/tasks/task_host.h"

using namespace scriptengine;
using namespace test;

namespace {

// Plays the old scripts: Play, and then `frames` frames. It then moves to the new ones, and gives what Show and three
// more frames print. Before that stands the refusal, if there is one, and what accepting the losses has warned of.
std::string Patched(Backend backend, bool loads, const std::string& before, const std::string& after, int frames) {
  TaskHost old(backend, before);
  REQUIRE(old.Said("Play") == "");
  old.Play(frames);
  const std::string saved = Must(old.module.Save());
  TaskHost fresh(backend, after);
  TaskHost& game = loads ? fresh : old;
  const std::string untouched = Must(game.module.Save());
  const auto move = [&](Losses losses) { return loads ? game.module.Load(saved, losses) : game.Reload(after, losses); };
  std::string story;
  if (const Result<> moved = move(Losses::Refuse); !moved) {
    CHECK(moved.Error().message == Has("with 'was', or pass Losses::Accept"));
    CHECK(Must(game.module.Save()) == untouched);
    game.diagnostics.clear();
    REQUIRE(move(Losses::Accept));
    for (const Diagnostic& warning : game.diagnostics) story += "[" + warning.message + "] ";
  }
  if (game.module.FindSymbol("Show")) story += game.Said("Show");
  const std::string again = Must(game.module.Save());
  REQUIRE(game.module.Load(again));
  CHECK(Must(game.module.Save()) == again);
  return story + game.Play(3);
}

std::string Patched(Backend backend, const std::string& before, const std::string& after, int frames = 1) {
  std::string reloaded = Patched(backend, false, before, after, frames);
  CHECK(Patched(backend, true, before, after, frames) == reloaded);
  return reloaded;
}

std::string Lost(const std::string& what, const std::string& name, const std::string& cause) {
  return "[" + what + " of '" + name + "' is lost, because " + cause + "] ";
}
std::string LostValue(const std::string& name, const std::string& cause) {
  return Lost("the changed value", name, cause);
}

}  // namespace

TEST_ON_BOTH("patches: a global keeps its value, and only a reload gives an unchanged one its new initial value") {
  const std::string before = "var a = 1, b = 1, idle = 1; const k = 1; func void Play() { b = 5; }";
  const std::string after =
      "var added = 9, a = 2; var long b = 2; const k = 2; func void Show() { Print(added, a, b, k); }";
  CHECK(Patched(backend, false, before, after, 0) == "9 2 5 2\n");
  CHECK(Patched(backend, true, before, after, 0) == "9 1 5 2\n");
  CHECK(Patched(backend, "var a = 1, b = 1, c = 1; func void Play() { a = 2; b = 2; }",
                "var b = \"x\", c = \"y\"; func void Show() { Print(b, c); }") ==
        LostValue("a", "it is no longer declared") + LostValue("b", "its new type string cannot hold it") + "x y\n");
}

TEST_ON_BOTH("patches: lists and maps take a new type that holds their items, and stay shared") {
  const std::string play = "func void Play() { a = [1, 300]; b = a; m[7] = a; }";
  CHECK(Patched(backend, "var list<int> a, b; var map<int, list<int>> m;" + play,
                "var list<long> a, b; var map<long, list<long>> m; func void Show() { a.Add(1 << 30); Print(b.Length, "
                "m[7][2]); }") == "3 1073741824\n");
  CHECK(Patched(backend, "var list<int> a, b; var map<int, list<int>> m;" + play,
                "var list<bool> a; var list<int> b; var map<int, list<int>> m; func void Show() { b.Pop(); "
                "Print(a.Length, m[7].Length); }") ==
        LostValue("a", "its new type list<bool> cannot hold it") + "0 1\n");
}

TEST_ON_BOTH("patches: objects take their class's new layout, and stay the same objects") {
  const std::string before =
      R"(class Base { var name = ""; var unused = 4; var int row[2]; } class Npc(Base) { var hp = 1; var Npc foe; }
    var Npc a, b; var map<Npc, int> score;
    func void Play() { a = new Npc(name: "a", hp: 7); b = new Npc(foe: a); a.foe = b; a.row[1] = 3; score[b] = 2; })";
  const std::string rest = R"(var Npc a, b; var map<Npc, int> score;
    func void Show() { a.bag.Add(2); Print(a.name, a.hp, b.hp, a.row[1], a.row[2], b.foe.foe == b, score[a.foe], a.bag.Length, b.bag.Length); })";
  CHECK(Patched(backend, before,
                "class Base { var double hp = 2; var bag = [1]; } class Npc(Base) { var Npc foe; var int row[3]; var "
                "string name; }" +
                    rest) == "a 7 1 3 0 true 2 2 1\n");
  CHECK(Patched(backend, before,
                "class Base { } class Npc(Base) { var string hp = \"x\"; var Npc foe; var int row[2]; } var Npc a, b; "
                "var map<Npc, int> score; func void Show() { Print(a.hp); }") ==
        LostValue("Base.name", "its class no longer has it") +
            LostValue("Npc.hp", "its new type string cannot hold it") + "x\n");
}

TEST_ON_BOTH("patches: an object whose class is gone, and a function value whose function is, become null") {
  const std::string places =
      R"(class Base { func void Hi() { } } var list<Base> all; var map<Base, int> keys; var list<func()> calls;
    func void Kept() { } func void Show() { Print(all[0] == NULL, all[1] == NULL, keys.Length, calls[0] == NULL, calls[1] == NULL, calls[2] == NULL); })";
  const std::string play = R"(class Gone(Base) { } func void Old() { } func void Other() { }
    func void Play() { all = [new Gone, new Base]; keys[all[0]] = 1; keys[all[1]] = 2; calls = [Old, Kept, Other]; })";
  CHECK(Patched(backend, places + play, places + "func void Other(int n) { }") ==
        Lost("each object", "Gone", "its class is no longer declared") +
            LostValue("calls", "its function is gone or no longer fits") + "true false 1 true false true\n");
  CHECK(Patched(backend, "class A { } class B(A) { } var A a; func void Play() { a = new B; }",
                "class A { } class B { } var A a; func void Show() { Print(a == NULL); }") ==
        LostValue("a", "its new type A cannot hold it") + "true\n");
}

TEST_ON_BOTH("patches: the value of an enum goes by its name") {
  const std::string places =
      R"(class Npc { var Mood mood; } var Npc npc; var list<Mood> moods; var map<Mood, int> count;
    func void Show() { Print(npc.mood, moods.Join(" "), count.Keys().Join(" ")); })";
  const std::string before =
      "enum Mood { Calm, Angry, Wild }" + places +
      "func void Play() { npc = new Npc(mood: Mood.Angry); moods = [Mood.Wild, Mood.Angry]; count[Mood.Wild] = 1; }";
  CHECK(Patched(backend, before, "enum Mood { Wild, Sad, Calm, Angry }" + places) == "Angry Wild Angry Wild\n");
  CHECK(Patched(backend, before, "enum Mood { Calm, Angry, Mad was Wild }" + places) == "Angry Mad Angry Mad\n");
  CHECK(Patched(backend, before, "enum Mood { Calm, Angry }" + places) ==
        LostValue("moods", "its enum no longer has that name") +
            LostValue("count", "its enum no longer has that name") + "Angry Calm Angry \n");
}

TEST_ON_BOTH("patches: 'was' carries everything over a rename") {
  const std::string before =
      R"(var gold = 1; class Npc { var hp = 1; func int Hp() { return hp; } } instance diego(Npc) { }
    var func() int ask, tell; func int Five() { return 5; }
    task int Inner(int n) { var m = n + 1; Wait(2); return m; } task void Outer() { Print(Inner(1)); }
    func void Play() { gold = 2; diego.hp = 3; ask = Five; tell = diego.Hp; start Outer(); })";
  const std::string after = R"(private var coins was money was gold = 1;
    class Person was Npc { var health was hp = 1; func int Health was Hp() { return health; } } instance boss was diego(Person) { }
    var func() int ask, tell; func int Six was Five() { return 6; }
    task int Deep was Inner(int k) { var next was m = 0; Wait(2); return next + k; } task void Top was Outer() { Print(Deep(1)); }
    func void Show() { Print(coins, boss.health, ask(), tell()); })";
  CHECK(Patched(backend, before, after) == "2 3 6 3\n3\n");
}

TEST_ON_BOTH("patches: an int that holds a symbol's number still means that symbol") {
  const std::string rest =
      R"(class Item { var int kind = int(Apple); } instance Apple(Item) { } const int kApple = Apple; var int held; var Item item;
    func void Play() { held = Apple; item = new Item; } func void Show() { Print(held == kApple, item.kind == int(Apple), new Item.kind == held); })";
  CHECK(Patched(backend, rest, "var int first; class Other { }" + rest) == "true true true\n");
}

TEST_ON_BOTH("patches: a waiting task goes on in the new code if it waits alike and has what it needs") {
  const auto source = [](const std::string& body) {
    return "task void T(int n) {" + body + "} func void Play() { start T(4); }";
  };
  const std::string before = source("var unused = 5; n += 1; Print(\"paid\"); for i in 0 .. 2 { Wait(1); Print(i); }");
  const auto after = [&](const std::string& body) { return Patched(backend, before, source(body)); };
  CHECK(after("var long unused = 0; Print(\"x\"); for i in 0 .. 3 { Wait(0.5); Print(i, n, unused); }") ==
        "0 5 5\n1 5 5\n2 5 5\n");
  CHECK(after("var early = 1; Print(early); var int late; for i in 0 .. 1 { Wait(1); late = 7; Print(late); }") ==
        "7\n");
  CHECK(after("return; for i in 0 .. 1 { Wait(1); Print(\"on\"); }") == "on\n");
  const std::string needs =
      Lost("the progress", "T", "it now needs a value that it did not have, which starts it again");
  CHECK(after("var extra = n; for i in 0 .. 1 { Wait(1); Print(extra); }") == needs + "4\n");
  CHECK(after("var unused = \"x\"; for i in 0 .. 1 { Wait(1); Print(unused); }") == needs + "x\n");
  CHECK(after("Print(n); Wait(1); Wait(1);") ==
        Lost("the progress", "T", "it now waits at other calls, which starts it again") + "4\n");
  CHECK(Patched(backend, before, source("Yield(); Print(n);"), 0) == "4\n");  // It had not begun.
  CHECK(Patched(backend, before, "") == Lost("the progress", "T", "it is no longer declared, which stops the task"));
  CHECK(Patched(backend, before, "task void T(long n) { Wait(1); Print(n); }") ==
        Lost("the progress", "T", "its signature has changed, which stops the task"));
}

TEST_ON_BOTH("patches: only the outermost function that has changed starts again") {
  const auto source = [](const std::string& middle, const std::string& inner) {
    return "task void Inner() {" + inner + "} task int Middle(int n) { Print(\"top\", n); n = 0;" + middle +
           "return 2; } task void Outer() { Print(\"outer\"); Print(Time() + Middle(7)); } task void Watch(Task other) "
           "{ Wait(other); Print(\"seen\"); }"
           "func void Play() { start Watch(start Outer()); }";
  };
  CHECK(Patched(backend, source("Inner();", "Wait(9);"), source("Inner(); Inner();", "")) ==
        Lost("the progress", "Middle", "it now waits at other calls, which starts it again") + "top 7\n3\nseen\n");
}

TEST_ON_BOTH("patches: a value that one patch did not need is not made up for the next") {
  const auto source = [](const std::string& before, const std::string& after) {
    return "task void T() {" + before + "Wait(5);" + after + "}";
  };
  TaskHost game(backend, source("", ""));
  game.module.Start("T");
  game.Play();
  REQUIRE(game.Reload(source("var n = 3;", "")));
  TaskHost other(backend, source("var n = 3;", "Print(n);"));
  CHECK(Why(other.module.Load(Must(game.module.Save()))) == Has("needs a value that it did not have"));
  CHECK(Why(game.Reload(source("var n = 3;", "Print(n);"))) == Has("needs a value that it did not have"));
}

TEST_ON_BOTH("patches: a reload from inside a task lets that catch up, and refuses a changed class") {
  TaskHost game(backend);
  std::string next;
  game.Register("Patch", [&] { game.printed += game.Reload(next).Error().message; });
  const auto source = [](const std::string& members, const std::string& word) {
    return "class C {" + members + "} var C c; task void T() { c = new C; Patch(); Print(\"" + word +
           "\"); Yield(); Print(\"" + word + "\"); }";
  };
  game.Open(source("", "old"));
  game.module.Start("T");
  next = source("", "new");
  CHECK(game.Play(2) == "old\nnew\n");
  game.module.Start("T");
  next = source("var int n;", "newer");
  CHECK(game.Play(2) == Has("has changed, but it has instances and the module is running"));
}

TEST_ON_BOTH("patches: the host's handles follow an object to its new layout, and Refresh runs its bodies again") {
  const auto source = [](const std::string& members, const std::string& body) {
    return "class Item {" + members + "var int value; var int worn; } instance Sword(Item) {" + body +
           "} instance Unused(Item) { }";
  };
  TaskHost game(backend, source("", "value = 1;"));
  Instance sword = Must(game.module.Create("Sword"));
  REQUIRE(sword.Set("worn", 5));
  for (const char* members : {"var string names[300];", "var name = \"x\";", ""}) {
    REQUIRE(game.Reload(source(members, "value = 2;")));
    game.Collect();
    CHECK(Must(sword.Get<int>("value")) + Must(sword.Get<int>("worn")) == 6);
  }
  REQUIRE(game.module.Refresh("Sword"));
  CHECK(Must(sword.Get<int>("value")) == 2);
  CHECK(Must(sword.Get<int>("worn")) == 0);
  CHECK(Why(game.module.Refresh("Unused")) == Has("names no object"));
  REQUIRE(game.Reload("", Losses::Accept));
  CHECK_FALSE(sword);
}
