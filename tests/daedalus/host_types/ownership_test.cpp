// Who keeps an object of the host's alive, and what scripts see when it goes.
#include "daedalus/host_types/world.h"

using namespace scriptengine;
using namespace test;
using namespace world;

TEST_ON_BOTH("host objects: Forget makes every reference null, in every module and through any base") {
  Game game(backend);
  const std::string kept = R"(
    var Entity boss; var Bag bag; var map<Entity, int> scores;
    func int Alive() { return int(boss != NULL) * 100 + int(bag != NULL) * 10 + scores.Length; })";
  const std::string take = "boss = FindBoss(); bag = boss.bag; scores[boss] = 1;";
  REQUIRE(game.Play(take, kept).empty());
  Module first = game.module;
  REQUIRE(game.Play(take, kept).empty());
  game.Forget(&game.dragon.bag);
  CHECK(Must(Call(first, "Alive")) == 101);
  CHECK(Call<void>(first, "main"));
  game.Forget(static_cast<Tagged*>(&game.dragon));
  CHECK(Must(Call(first, "Alive")) == 0);
  CHECK(Must(Call(game.module, "Alive")) == 0);

  game.Register("Renew", [&] { game.Forget(&game.dragon); });
  CHECK(game.Play("var old = FindBoss(); Renew(); Print(old == FindBoss(), FindBoss().id);") == "false 7\n");
}

TEST_ON_BOTH("host objects: Forget of a first member leaves its owner alone") {
  struct Purse {
    Bag bag;
  };
  Purse purse;
  Game game(backend);
  game.RegisterType<Purse>("Purse").Field("bag", &Purse::bag);
  game.Register("Own", &purse);
  game.Register("DropBag", [&] { game.Forget(&purse.bag); });
  game.Register("DropPurse", [&] { game.Forget(&purse); });
  CHECK(game.Play("var purse = Own; var bag = purse.bag; DropBag(); Print(!purse, !bag); bag = purse.bag; DropPurse(); "
                  "Print(!purse, !bag);") == "false true\ntrue true\n");
}

TEST_ON_BOTH("host objects: one that goes in the middle of a statement is a null error") {
  Game game(backend);
  std::unique_ptr<Entity> wolf;
  const auto kill = [&] {
    game.Forget(wolf.get());
    wolf.reset();
  };
  game.Register("Spawn", [&] { return (wolf = std::make_unique<Entity>()).get(); });
  game.Register("Kill", [&] { return kill(), 1; });
  game.RegisterValue<Vec3>("Vec3").Operator("/", [&](Vec3 v, int) { return kill(), v; }).Method("Blast", [&](Vec3&) {
    kill();
  });
  for (const char* statement :
       {"wolf.position.x = Kill();", "wolf.marks[Kill()] += 1;", "wolf.health += Kill();", "wolf.Hurt(Kill());",
        "wolf.name = string(Kill());", "wolf.position /= 2;", "wolf.position.Blast();", "wolf.bag.coins = Kill();",
        "for mark in wolf.marks { Kill(); }"}) {
    CAPTURE(statement);
    CHECK(game.Play(std::string("var wolf = Spawn(); ") + statement) == Has("is used through a null reference"));
  }
}

TEST_ON_BOTH("host objects: a shared_ptr keeps its object for as long as a script refers to it") {
  struct Mortal : Entity {
    explicit Mortal(Engine& owner) : engine(owner) {}
    ~Mortal() override { engine.Forget(this); }
    Engine& engine;
  };
  Game game(backend);
  std::weak_ptr<Entity> watch;
  game.Register("Make", [&]() -> std::shared_ptr<Entity> {
    auto made = std::make_shared<Mortal>(game);
    watch = made;
    return made;
  });
  game.Register("Borrow", [&] { return watch.lock().get(); });
  game.Register("Owners", [](const std::shared_ptr<const Entity>& one) { return one.use_count() > 1; });
  game.Register("IsWatched", [&](const std::weak_ptr<Entity>& one) { return one.lock() == watch.lock(); });
  game.Register("Same", [](std::vector<std::shared_ptr<Entity>> all) { return all; });
  const std::string kept = "var Bag bag; func void Drop() { bag = NULL; Hero.pet = NULL; }";
  CHECK(game.Play(R"(
    var one = Make();
    Hero.pet = one;
    Print(Owners(one), Owners(NULL), IsWatched(Borrow()), Hero.pet == one, Same([one, NULL])[0] == one);
    Hero.pet = NULL;
    bag = one.bag;
    Owners(Hero);)",
                  kept) ==
        "true false true true true\n'Owners': a smart pointer is wanted, but the host has given this 'Entity' only as "
        "a plain pointer or reference");
  Module first = game.module;
  game.Collect();
  CHECK_FALSE(watch.expired());
  REQUIRE(game.Play("bag = Borrow().bag;", kept).empty());
  CHECK(Call<void>(first, "Drop"));
  game.Collect();
  CHECK_FALSE(watch.expired());
  CHECK(Call<void>(game.module, "Drop"));
  game.Play("Print(Hero.name);");  // The newest object that the engine has made stays until it makes another.
  game.Collect();
  CHECK(watch.expired());

  REQUIRE(game.Play("bag = Make().bag;", kept).empty());
  game.Close();
  CHECK(watch.expired());
}

TEST_ON_BOTH("host objects: the records of a crowd that the host passes in last until the next frame") {
  struct Walker {
    int steps;
  };
  Engine engine(Options{backend});
  engine.RegisterType<Walker>("Walker").Field("steps", &Walker::steps);
  Module module = Must(engine.CompileDaedalus("edition 2; func void Walk(Walker walker) { walker.steps++; }"));
  const auto walk = Must(module.GetFunction<void(Walker&)>("Walk"));
  std::vector<Walker> crowd(3000);
  const auto memoryAfterFrame = [&] {
    for (Walker& walker : crowd) walk(walker);
    return engine.MainStack().Collect(CollectOp::Count, 0);
  };
  engine.MainStack().Collect();
  const int first = memoryAfterFrame();
  CHECK(memoryAfterFrame() == first);
  engine.MainStack().Collect();
  CHECK(first - engine.MainStack().Collect(CollectOp::Count, 0) > 3000 * 80 / 1024);
  CHECK(crowd.back().steps == 2);
}

TEST_ON_BOTH("host objects: a weak_ptr turns null by itself") {
  Game game(backend);
  std::shared_ptr<Entity> owned;
  game.Register("Watch", [&] { return std::weak_ptr<Entity>(owned = std::make_shared<Boss>()); });
  game.Register("Strong", [&] { return owned; });
  game.Register("Drop", [&] { return owned.reset(), 1; });
  CHECK(game.Play(R"(
    var one = Watch();
    var bag = one.bag;
    var all = [one];
    var map<Entity, int> scores = [one: 1];
    Print(one.health, scores.Length, !one);
    Drop();
    Print(scores.Length, all.IndexOf(NULL), bag == NULL, !one);
    one = Watch();
    Strong();
    Drop();
    Print(one.health);
    one = Watch();
    one.position.x = Drop();)") ==
        "10 1 false\n0 0 true true\n10\nthe field 'Entity.position' is used through a null reference");
}

TEST_ON_BOTH("host objects: one that no script refers to costs nothing, and needs no Forget") {
  Game game(backend);
  REQUIRE(game.Play("", "func int Rage(Entity who) { var boss = who as Boss; return boss ? boss.rage + 1 : who.id; }")
              .empty());
  const auto rage = Must(game.module.GetFunction<int(Entity&)>("Rage"));
  struct Second : Entity {};
  alignas(Boss) unsigned char place[sizeof(Boss)];
  Entity* boss = new (place) Boss();
  CHECK(Must(rage(*boss)) == 1);
  boss->~Entity();
  Entity* other = new (boss) Second();
  CHECK(Must(rage(*other)) == 7);
  other->~Entity();

  std::vector<Entity> crowd(2000);
  const std::size_t before = game.Collect();
  for (Entity& one : crowd) REQUIRE(rage(one));
  CHECK(game.Collect() < before + 65536);
}
