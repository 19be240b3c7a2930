// The host's value types as locals, globals, members, parameters, results and items.
#include "daedalus/host_types/world.h"

using namespace scriptengine;
using namespace test;
using namespace world;

namespace {

constexpr const char* kShow = R"(func string S(Vec3 v) { return $"{v.x},{v.y},{v.z}"; })";

}  // namespace

TEST_ON_BOTH("host values: they are copied as numbers are, wherever they lie") {
  Game game(backend);
  CHECK(game.Play(R"(
    var a = Vec3(1, 2, 3);
    var b = a;
    b.x = 9;
    var Vec3 zero;
    Print(S(a), S(b), S(zero), S(Vec3()), S(Changed(a)), S(a), S(origin), S(UP), S(Default()));
    var ship = new Ship(speed: a);
    ship.speed.y += 1;
    ship.trail[1] = ship.home;
    origin = ship.trail[1];
    origin.z++;
    Print(S(ship.speed), S(ship.trail[0]), S(origin), S(ship.home));
    var Vec3 row[2];
    row[1].y = 5;
    var func(Vec3) Vec3 change = Changed;
    a = Vec3(a.z, a.y, a.x);
    for v in row { Print(S(change(v)), S(ship.Moved(v))); }
    Print(S(a), S(a.x > 2 ? a : b), Changed(a).x, S(Deep(50)));)",
                  std::string(kShow) + R"(
    const Vec3 UP = Vec3(0, 1, 0);
    var Vec3 origin = UP;
    class Ship { var bool flag; var Vec3 speed; var Vec3 home = Vec3(4, 5, 6); var Vec3 trail[2]; func Vec3 Moved(Vec3 by) { return home + by; } }
    func Vec3 Changed(Vec3 v) { v.x = 7; return v; }
    func Vec3 Default(Vec3 v = Vec3(8, 8, 8)) { return v; }
    func Vec3 Deep(int n) { var own = Vec3(n, 1, 0); return n == 0 ? own : Deep(n - 1) + own; })") ==
        "1,2,3 9,2,3 0,0,0 0,0,0 7,2,3 1,2,3 0,1,0 0,1,0 8,8,8\n1,3,3 0,0,0 4,5,7 4,5,6\n7,0,0 4,5,6\n7,5,0 "
        "4,10,6\n3,2,1 3,2,1 7 1275,51,0\n");
}

TEST_ON_BOTH("host values: lists and maps hold them in place") {
  Game game(backend);
  game.Register("Same", [](const std::vector<Vec3>& path) { return path; });
  CHECK(game.Play(
            R"(
    var path = [Vec3(3, 0, 0), Vec3(1, 0, 0)];
    path.Add(Vec3(2, 0, 0));
    path.Insert(0, path[2]);
    path[0].x = 5;
    path[1].Scale(2);
    path[3] += Vec3(0, 0, 0);
    var copy = Same(path.Copy());
    path.Sort(Less);
    path.Reverse();
    for v in path { Print(v.x); }
    Print(path.IndexOf(Vec3(2, 0, 0)), path.Contains(Vec3()), path.Remove(Vec3(5, 0, 0)), S(path.Pop()), S(copy[1]));
    path.Resize(3);
    var map<int, Vec3> spots = [1: path[0]];
    for i in 2 .. 20 { spots[i] += Vec3(i, 0, 0); }
    spots[2].y = 4;
    spots.Remove(3);
    Print(S(path[2]), S(spots[1]), S(spots[2]), S(spots[19]), S(spots.Get(3, Vec3(9, 9, 9))), S(ROUTE[1]));
    spots[3].x = 1;)",
            std::string(kShow) +
                "func bool Less(Vec3 a, Vec3 b) { return a < b; } const list<Vec3> ROUTE = [Vec3(), Vec3(1, 1, 1)];") ==
        "6\n5\n2\n1\n2 false true 1,0,0 6,0,0\n0,0,0 6,0,0 2,4,0 19,0,0 9,9,9 1,1,1\nthe map has no key 3");
}

TEST_ON_BOTH("host values: operators, methods and properties") {
  Game game(backend);
  Vec3 gravity = {0, -10, 0};
  game.Register("Gravity", &gravity);
  game.Register("Fill", [](Vec3& out, Vec3* other) { out.x = other->x = 6; });
  game.Register("Where", [&]() -> const Vec3& { return gravity; });
  CHECK(game.Play(
            R"(
    var a = Vec3(3, 4, 0);
    var b = -a;
    Print(S(a + b * 2 + 0.5 * a), a * a + 1, a.Length(), (a * 2).Length());
    Print(a == b, a != b, a == Vec3(3, 4, -0.0), a < a * 2, a > a * 2, a <= b, a >= a * 2);
    a *= 2;
    a.height += 1;
    Gravity.Scale(0.5);
    Hero.position.height = 2;
    Fill(b, Hero.position);
    var Box box;
    box.corners[1] = a;
    var i = 1;
    box.corners[i].z = 1;
    box.corners[i].Scale(2);
    for corner in box.corners { Print(S(corner)); }
    Print(S(a), S(b), S(Where()), S(Hero.position), box == box, box == Box(), S(First(a, Halved(a))));
    box.tag -= 1;)",
            std::string(kShow) +
                "func Vec3 First(Vec3 a, Vec3 b) { return a; } func Vec3 Halved(Vec3 v) { v.Scale(0.5); return v; }") ==
        "-1.5,-2,0 26 5 10\nfalse true true true false true false\n0,0,0\n12,18,2\n6,9,0 6,-4,0 0,-5,0 6,2,0 true "
        "false 6,9,0\n'Box.tag': -1 does not fit in uint8");
}

TEST_ON_BOTH("host values: a mistake gets a message with its cause") {
  struct Partial {
    double shown;
    int also;
    int hidden;
  };
  struct Hit {
    Entity* who;
  };
  Game game(backend);
  game.RegisterValue<Partial>("Partial").Field("shown", &Partial::shown).Field("also", &Partial::also);
  game.RegisterValue<Hit>("Hit").Field("who", &Hit::who);
  const std::pair<std::string, const char*> mistakes[] = {
      {"Print(Partial() == Partial());", "its fields do not cover it"},
      {"Print([Partial()].Contains(Partial()));", "its fields do not cover it"},
      {"Print(Hit().who.id);", "in a value type scripts can use only"},
      {"var v = Vec3(1, 2);", "'Vec3' has 3 fields, but got 2 values"},
      {"var v = Vec3(1, 2, \"3\");", "the field 'z' of 'Vec3': expected float"},
      {"var v = Vec3() / 2;", "'/' does not take Vec3 and int"},
      {"var v = Vec3() + 1;", "no '+' takes (Vec3, int)"},
      {"var v = Vec3(); v *= v;", "this gives float, which 'v' of type Vec3 cannot hold"},
      {"Vec3().x = 1;", "would change only a copy"},
      {"const Vec3 UP = Vec3(); UP.x = 1;", "since it is a constant"},
      {"const Vec3 UP = Vec3() + Vec3();", "is not a constant"},
      {"for v in [Vec3()] { v.Scale(2); }", "cannot be changed by 'Scale', since it is the variable of a loop"},
      {"Print(Vec3());", "can be written as text"},
      {"var map<Vec3, int> m;", "a map's key is"},
  };
  for (const auto& mistake : mistakes) {
    CAPTURE(mistake.first);
    CHECK(game.Play(mistake.first) == Has(mistake.second));
  }
}

TEST_ON_BOTH("host values: the host passes and reads them, and using them allocates nothing") {
  Game game(backend);
  const std::string source = R"(
    var Vec3 home; var list<Vec3> path = [Vec3()]; var Entity pick;
    func Vec3 Twice(Vec3 v) { v.Scale(2); return v; }
    func int Fail(int n) { var v = Twice(home); return n == 0 ? 1 / n : Fail(n - 1); }
    func float Work(int n) {
      for i in 0 .. n { path[0] = Twice(path[0] * 0.5) + Vec3(1, 0, 0); Hero.position += -path[0]; }
      return path[0].x;
    })";
  REQUIRE(game.Play("", source).empty());
  const Vec3 given = {1, 2, 3};
  CHECK(Must(Must(game.module.GetFunction<Vec3(const Vec3&)>("Twice"))(given)).y == 4);
  CHECK(given.y == 2);
  CHECK(Why(game.module.GetFunction<void(Vec3&)>("Twice")) == Has("cannot be called as"));
  CHECK(game.module.Set("home", given));
  CHECK(game.module.Set("pick", &game.hero));
  CHECK(Why(game.module.Set("home", Box())) == Has("is of type Vec3"));
  CHECK(Why(Call(game.module, "Fail", 100)) == "division by zero");

  const auto work = Must(game.module.GetFunction<float(int)>("Work"));
  game.MainStack().Collect(CollectOp::Stop);
  CHECK(Must(work(1)) == 1);
  const std::size_t before = game.BytesInUse();
  CHECK(Must(work(1000)) == 1001);
  CHECK(game.BytesInUse() <= before);

  REQUIRE(game.module.Reload("edition 2; var int more;" + source));
  CHECK(Must(game.module.Get<Vec3>("home")).z == 3);
  CHECK(Must(game.module.Get<std::vector<Vec3>>("path"))[0].x == 1001);
  CHECK(Must(game.module.Get<Entity*>("pick")) == &game.hero);
  CHECK(Why(game.module.Reload("edition 2; var Box home; var list<Vec3> path; var Boss pick;")) ==
        Has("'home' (its new type Box cannot hold it), 'pick'"));
}

TEST_ON_BOTH("host enums: a switch that returns for every name ends its function, and an unnamed value fails there") {
  Game game(backend);
  game.Register("Odd", [] { return static_cast<Mood>(3); });
  const std::string cases = "switch mood { case Mood.Calm { return 1; } case Mood.Angry { return 2; } }";
  const std::string whole = "func int Rank(Mood mood) { " + cases + " }";
  CHECK(game.Play("Print(Rank(Mood.Calm), Rank(Mood.Angry));", whole) == "1 2\n");
  CHECK(game.Play("Print(Rank(Odd()));", whole) == Has("a value that its enum does not name"));
  CHECK(game.Play("Print(Rank(Odd()));", "func int Rank(Mood mood) { " + cases + " return 9; }") == "9\n");
  CHECK(game.Play("", "func int Rank(Mood mood) { switch mood { case Mood.Calm { return 1; } } }") ==
        Has("a path reaches its end"));
}
