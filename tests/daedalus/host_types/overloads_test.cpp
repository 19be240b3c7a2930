// How both languages and the stack choose among functions of one name.
#include "daedalus/host_types/world.h"

using namespace scriptengine;
using namespace test;
using namespace world;

namespace {

void RegisterKinds(Engine& engine) {
  engine.Register("Kind", [](std::int64_t) { return "long"; });
  engine.RegisterOverload("Kind", [](double) { return "double"; });
  engine.RegisterOverload("Kind", [](float) { return "float"; });
  engine.RegisterOverload("Kind", [](const std::string&) { return "string"; });
  engine.RegisterOverload("Kind", [](Mood) { return "mood"; });
  engine.RegisterOverload("Kind", [](const Vec3&) { return "vec3"; });
  engine.RegisterOverload("Kind", [](Entity&) { return "entity"; });
  engine.RegisterOverload("Kind", [](const Entity&) { return "const"; });
  engine.RegisterOverload("Kind", [](Boss*) { return "boss"; });
  engine.RegisterOverload("Real", [](float) { return "float"; });
  engine.RegisterOverload("Real", [](double) { return "double"; });
  engine.RegisterOverload("Pair", [](int, double) { return 1; });
  engine.RegisterOverload("Pair", [](double, int) { return 2; });
}

}  // namespace

TEST_ON_BOTH("overloads: Daedalus takes the exact match, or else the one with the fewest conversions") {
  Game game(backend);
  RegisterKinds(game);
  CHECK(game.Play(R"(
    Print(Kind(1), Kind(1.5), Kind(double(1)), Kind("a"), Kind(Mood.Calm), Kind(Vec3()), Real(1), Pair(1, 2.5), Pair(2.5, 1));
    Print(Kind(Hero), Kind(Look()), Kind(FindBoss() as Boss), Kind(NULL), Kind(Kind(1)));)") ==
        "long float double string mood vec3 double 1 2\nentity const boss boss string\n");
  CHECK(game.Play("Pair(1, 1);") ==
        "more than one 'Pair' fits (int, int) equally well; the candidates are int Pair(int, double), int Pair(double, "
        "int)");
  CHECK(game.Play("Real(\"a\");") == Has("no 'Real' takes (string); the candidates are const char* Real(float), "));
  CHECK(game.Play("Print(Real(1));", "extern func string Real(float x);") == "float\n");
  CHECK(Why(game.RegisterOverload("Real", [](float) { return 0; })) == Has("the same parameters"));

  game.RegisterOverload("Code", [](int code) { return static_cast<short>(code); });
  game.RegisterOverload("Code", [](const char*) { return 0.5; });
  game.FailOn<short>([](short) -> Result<> { return Fail("a bad code"); });
  CHECK(game.Play("Code(\"a\"); Print(1); Code(1);") == "1\na bad code");
  game.Register("Kind", [](int) { return "replaced"; });
  CHECK(game.Play("Print(Kind(1));") == "replaced\n");
}

TEST_ON_BOTH("overloads: a sequence chooses too, and calls methods by their type") {
  Game game(backend);
  RegisterKinds(game);
  CHECK(
      game.Output(
          R"(Ratio [float] {1} Print(Kind(1), Kind(1.5), Kind(Ratio), Kind("a"), Kind(Mood.Calm), Kind(Hero), Kind(Look()), Kind(Hero.position), Real(Add(1, 2))))") ==
      "long double float string mood entity const vec3 double\n");
  CHECK(
      game.Output(
          R"(Entity.Hurt(Hero, 2) Boss.Hurt(Hero, 1, "why") Entity.health(FindBoss(), 4) Print(Entity.health(Hero), Hero.name, Vec3.Length({3, 4, 0})))") ==
      "7 why 5\n");
  CHECK(game.dragon.Health() == 4);
  CHECK(game.Output("Step(2) Return() <Step(By [float])> Print(Real(By))") == "float\n");
  CHECK(game.Output("Pair(1, 1)") == Has("more than one 'Pair' fits (int, int) equally well"));
  CHECK(game.Output("Set_p(Hero.id, 1)") == Has("read-only"));
  CHECK(game.Output("One [Entity]") == Has("Entity"));
}

TEST_ON_BOTH("overloads: the stack and classic Daedalus choose by the values") {
  Game game(backend);
  RegisterKinds(game);
  Stack& stack = game.MainStack();
  stack.GetGlobal("Kind");
  stack.PushString("a");
  REQUIRE(stack.PCall(1, 1));
  CHECK(stack.ToString(-1) == "string");
  Module classic = Load(game, "func string F() { return Kind(1); }; func void G() { Pair(1); };");
  CHECK(Must(Call<std::string>(classic, "F")) == "long");
  CHECK(Why(Call<void>(classic, "G")) == Has("the candidates are"));
}

TEST_ON_BOTH("overloads: widening is better than a change of sign") {
  Game game(backend);
  game.RegisterOverload("Show", [](unsigned number) { return "unsigned " + std::to_string(number); });
  game.RegisterOverload("Show", [](std::int64_t number) { return "long " + std::to_string(number); });
  CHECK(game.Play("var n = -1; Print(Show(n));") == "long -1\n");
  CHECK(game.Output("N [int] {-1} Print(Show(N))") == "long -1\n");
}

TEST_ON_BOTH("overloads: a list that ends in text is no text") {
  Game game(backend);
  game.RegisterOverload("Last", [](void** items, int count) { return static_cast<const char*>(items[count - 1]); });
  game.RegisterOverload("Last", [](int) { return "number"; });
  CHECK(game.Output(R"(Print(Last([pointer] {"a", "b"}, 2)))") == "b\n");
}

TEST_ON_BOTH("the stack: a surplus argument is an error even if it equals the first, and overloads serve as __unm") {
  Game game(backend);
  game.Register("One", [](std::string_view text) { return text.size(); });
  Stack& stack = game.MainStack();
  stack.GetGlobal("One");
  stack.PushString("a");
  stack.PushString("a");
  CHECK(stack.PCall(2, 0).Error().message == Has("expected 1 argument"));

  game.RegisterOverload("Minus", [](void*) { return 7; });
  game.RegisterOverload("Minus", [](int, int, int) { return 0; });
  stack.NewUserdata(4);
  stack.NewTable();
  stack.GetGlobal("Minus");
  stack.SetField(-2, "__unm");
  stack.SetMetatable(-2);
  REQUIRE(stack.Arith(ArithOp::Negate));
  CHECK(stack.ToInteger(-1) == 7);
}
