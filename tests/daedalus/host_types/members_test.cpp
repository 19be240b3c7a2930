// The fields, properties, methods, bases and enums of the host's classes.
#include "daedalus/host_types/world.h"

using namespace scriptengine;
using namespace test;
using namespace world;

TEST_ON_BOTH("host types: scripts use fields, properties and methods in place") {
  Game game(backend);
  game.Register("Nearby", [&](const Entity&, float) { return std::vector<Entity*>{&game.hero, nullptr}; });
  CHECK(game.Play(R"(
    var Entity boss = FindBoss();
    boss.position += Vec3(0, 1, 0) * 2;
    boss.position.x = 3;
    boss.position.x++;
    boss.mood = Mood.Angry;
    boss.health -= 6;
    if boss.health < 5 && boss.mood == Mood.Angry { boss.Hurt(1, "rage"); }
    boss.Hurt(1);
    boss.name += "!";
    boss.marks[1] = 9;
    for mark in boss.marks { Print(mark); }
    for other in Nearby(boss, 6) { Print(other == Hero, !other); }
    boss.bag.coins += 4;
    boss.target = Hero;
    boss.target.path = [1, 2];
    boss.place = boss.place * 2;
    boss.onHit = Twice;
    Print(boss.name, boss.kind, boss.id, boss.title, boss.mood, boss.marks.Length, Hero.path[1], boss.place.x, boss.Health());)",
                  "func int Twice(int n) { return 2 * n; }") ==
        "1\n9\n3\ntrue false\nfalse true\nrage! boss 7 duke Angry 3 2 8 2\n");
  const Entity& boss = game.dragon;
  CHECK((boss.position.x == 8 && boss.position.y == 4 && boss.bag.coins == 4 && boss.target == &game.hero));
  CHECK(game.hero.path == std::vector<int>{1, 2});
  CHECK(boss.onHit(4) == 8);
}

TEST_ON_BOTH("host types: one object is one identity through any base, and 'as' finds its class") {
  Game game(backend);
  CHECK(game.Play(R"(
    var tagged = FindTagged();
    var boss = FindBoss() as Boss;
    boss.rage = 2;
    var map<Entity, int> seen = [boss: 1];
    Print(tagged == FindBoss(), boss.tag, boss.health, seen[FindBoss()], (Hero as Boss) == NULL, (tagged as Entity).kind);
    var all = [boss, Hero];
    var Entity none;
    Print(all[1].kind, (none as Boss) == NULL, (true ? boss : Hero).kind);)") ==
        "true 3 10 1 true boss\nentity true boss\n");
  CHECK(game.dragon.rage == 2);

  struct Plain {
    int a = 1;
  };
  struct Other {
    int b = 2;
  };
  struct Both : Plain, virtual Other {};
  Both both;
  game.RegisterType<Plain>("Plain").Field("a", &Plain::a);
  game.RegisterType<Other>("Other").Field("b", &Other::b);
  game.RegisterType<Both>("Both");
  game.RegisterBase<Both, Plain>();
  game.RegisterBase<Both, Other>();
  game.Register("AsOther", [&]() -> Other* { return &both; });
  game.Register("AsBoth", [&] { return &both; });
  CHECK(game.Play("var other = AsOther(); var both = AsBoth(); Print(other == both, other == AsOther(), both.a, "
                  "both.b, other.b);") == "true true 1 2 2\n");
  CHECK(game.Play("var both = AsOther() as Both;") == Has("that class has no virtual function"));
}

TEST_ON_BOTH("host types: only reads and const methods work through const") {
  Game game(backend);
  CHECK(game.Play("const Entity one = Look(); var const Entity two = Hero; Print(Of(one), two == one, one.Health(), "
                  "Get().bag.coins);",
                  "func int Of(const Entity who) { return who.health; } func const Entity Get() { return Hero; }") ==
        "10 true 10 0\n");
  for (const char* change : {"Look().mood = Mood.Calm;", "Look().position.x = 1;", "Look().health = 1;",
                             "Look().bag.coins = 1;", "Look().marks[0] = 1;", "Look().position.Scale(2);"}) {
    CAPTURE(change);
    CHECK(game.Play(change) == Has(" through a const "));
  }
  CHECK(game.Play("Look().Hurt(1);") == Has("no 'Hurt' takes (const Entity"));
  CHECK(game.Play("var Entity who = Look();") == Has("the host has given it as const"));
  CHECK(game.Play("", "func void F(const int n) { }") == Has("only a class of the host's can have 'const'"));
  REQUIRE(game.Play("", "func void F(Entity who) { }").empty());
  CHECK(Why(game.module.GetFunction<void(const Entity&)>("F")) == Has("cannot be called as"));
  CHECK(Why(game.module.GetFunction<void(Bag&)>("F")) == Has("cannot be called as"));
  CHECK(game.module.GetFunction<void(Boss*)>("F"));
}

TEST_ON_BOTH("host types: an enum is its own type, and a pointer can only be kept and passed on") {
  Game game(backend);
  int secret = 42;
  void* place = nullptr;
  game.Register("Worse", [](Mood mood) { return mood == Mood::Calm ? Mood::Angry : mood; });
  game.Register("Open", [&]() -> void* { return &secret; });
  game.Register("Read", [](const void* handle) { return handle ? *static_cast<const int*>(handle) : -1; });
  game.Register("Place", &place);
  CHECK(game.Play(R"(
    var map<Mood, string> words = [Mood.Calm: "hm"];
    Print(Worse(Mood(0)), Mood(200), int(Mood.Angry), words[Hero.mood]);
    var list<pointer> handles = [Open(), NULL];
    var pointer none;
    Place = handles[0];
    if Place && !none { Print(Read(handles[0]), Read(NULL), handles.IndexOf(none), Place == Open()); }
    var n = 256;
    Worse(Mood(n));)") == "Angry 200 5 hm\n42 -1 1 true\nthe enum 'Mood' cannot hold 256");
  CHECK(place == &secret);
  CHECK(game.Play("Worse(0);") == Has("write 'Mood(x)'"));
  CHECK(game.Play("Worse(Own.A);", "enum Own { A }") == Has("expected Mood, but got Own"));
  CHECK(game.Play("Read(Open() + 1);") == Has("'+' does not take pointer and int"));
}

TEST_ON_BOTH("host types: a mistake gets a message with its cause") {
  Game game(backend);
  const std::pair<std::string, const char*> mistakes[] = {
      {"Hero.mod = 1;", "has no member 'mod'; did you mean 'mood'?"},
      {"Hero.place.x = 1;", "the property 'place' gives a copy"},
      {"Hero.place.Scale(2);", "the property 'place' gives a copy"},
      {"Hero.kind = \"a\";", "a property without a setter"},
      {"Hero.id = 1;", "the host's field is const"},
      {"Hero.title = \"a\";", "is no std::string"},
      {"Hero.bag = FindBoss().bag;", "an object inside another"},
      {"Hero.path.Add(1);", "gives a copy of the host's container"},
      {"Hero.path[0] = 1;", "gives a copy of the host's container"},
      {"var f = Hero.onHit;", "can only be assigned to"},
      {"var f = Hero.Health;", "can only be called"},
      {"Hero.marks[0] = 40000;", "40000 does not fit in short"},
      {"var n = 40000; Hero.marks[0] += n;", "40001 does not fit in short"},
      {"var n = 3; Print(Hero.marks[n]);", "index 3 is out of range for an array of 3"},
      {"Hero.target.mood = Mood.Calm;", "the field 'Entity.mood' is used through a null reference"},
      {"Print(Hero.target.name);", "the field 'Entity.name' is used through a null reference"},
      {"Hero.target.Hurt(1);", "'Entity.Hurt' is used through a null reference"},
      {"Hero.Health(1);", "expected 0 arguments, but got 1"},
      {"var Boss boss = Hero;", "write 'x as Boss'"},
      {"var instance any = Hero;", "expected instance, but got Entity"},
      {"var bag = Hero as Bag;", "can never be a 'Bag'"},
      {"var who = new Entity;", "is the host's type"},
      {"var who = Entity();", "only a function of the host's can make one"},
      {"var Entiti who;", "did you mean 'Entity'?"},
  };
  for (const auto& mistake : mistakes) {
    CAPTURE(mistake.first);
    CHECK(game.Play(mistake.first) == Has(mistake.second));
  }
}

TEST_ON_BOTH("host types: a wrong use of the builder is one reported error") {
  Game game(backend);
  const auto same = [](Vec3, Vec3) { return 1; };
  CHECK(Why<void>(game.RegisterType<Entity>("Entity").Method("name", &Entity::Health)) == Has("already has a field"));
  CHECK(Why<void>(game.RegisterType<Entity>("Entity").Method("Health", &Entity::Health)) == Has("the same parameters"));
  CHECK(Why<void>(game.RegisterType<Entity>("Entity").Property("Hurt", &Entity::Health)) ==
        Has("a method or property"));
  CHECK(Why<void>(game.RegisterValue<Vec3>("Vec3").Operator("+=", same)) == Has("the others follow"));
  CHECK(Why<void>(game.RegisterValue<Vec3>("Vec3").Operator("==", same)) == Has("must return a bool"));
  CHECK(Why<void>(game.RegisterValue<Vec3>("Vec3").Operator("*", &Vec3::Length)) == Has("two operands"));
  CHECK(Why<void>(game.RegisterType<Vec3>("Vec3")) == Has("already been given to RegisterValue"));
  CHECK(Why(game.RegisterOverload("Hero", same)) == Has("Register replaces that"));
  CHECK(game.diagnostics.size() == 8);
}

TEST_ON_BOTH("host types: what the host registers later does not change a program that has compiled") {
  Game game(backend);
  game.RegisterOverload("Kind", [](double) { return 1; });
  game.RegisterOverload("Kind", [](const std::string&) { return 2; });
  game.RegisterType<Bag>("Bag").Method("Take", [](Bag&, double) { return 1; });
  REQUIRE(game.Play("", "func int Later() { return Kind(1) * 10 + Hero.bag.Take(1) + int(Round(100.0)); }").empty());
  game.RegisterOverload("Kind", [](int) { return 3; });
  game.RegisterType<Bag>("Bag").Method("Take", [](Bag&, int) { return 3; });
  game.RegisterValue<std::div_t>("Round");
  CHECK(Must(Call(game.module, "Later")) == 111);
}

TEST_ON_BOTH("host objects: a run of uses of one variable follows each change of it") {
  Game game(backend);
  Bag first = {1};
  Bag second = {20};
  game.Register("First", &first);
  game.Register("Second", &second);
  game.Register("Drop", [&] { game.Forget(&first); });
  const std::string both = "var bag = First; var other = Second; ";
  CHECK(game.Play(both + "var sum = bag.coins + other.coins; bag = other; sum += bag.coins; Print(sum);") == "41\n");
  CHECK(game.Play(both + "var sum = bag.coins; if sum == 1 { bag = other; } Print(sum + bag.coins);") == "21\n");
  CHECK(game.Play(both + "var sum = bag.coins; for i in 0 .. 3 { sum += bag.coins; bag = other; } Print(sum);") ==
        "42\n");
  CHECK(game.Play(both + "var sum = bag.coins; bag = NULL; sum += bag.coins;") == Has("null reference"));
  CHECK(game.Play(both + "var sum = bag.coins; Drop(); sum += bag.coins;") == Has("null reference"));
}

TEST_ON_BOTH("host objects: a method gets the right object, whether it is plain, virtual or of a base") {
  struct Left {
    virtual ~Left() = default;
    virtual int Legs() const { return left; }
    int left = 1;
  };
  struct Right {
    int Arms(int more) const { return right + more; }
    int right = 20;
  };
  struct Whole : Left, Right {
    double Weigh(int a, double b, int c, int d, int e, int f, int g, int h) const {
      return own + a + b + c + d + e + f + g * 10 + h * 100;
    }
    int own = 3000;
  };
  struct Taller : Whole {
    int Legs() const override { return 4; }
  };
  Taller taller;
  Game game(backend);
  game.RegisterType<Whole>("Whole")
      .Method("Weigh", &Whole::Weigh)
      .Method("Arms", &Right::Arms)
      .Method("MovedArms", static_cast<int (Whole::*)(int) const>(&Right::Arms))
      .Method("Legs", static_cast<int (Whole::*)() const>(&Left::Legs));
  game.Register("One", static_cast<Whole*>(&taller));
  CHECK(game.Play("Print(One.Weigh(1, 0.5, 1, 1, 1, 1, 2, 3), One.Arms(1), One.MovedArms(2), One.Legs());") ==
        "3325.5 21 22 4\n");
}
