// One object of the host's is one instance, through any of its types, until it is forgotten.
#include <memory>

#include "daedalus/program.h"

using namespace scriptengine;
using namespace test;

namespace {

struct Tagged {
  int tag[3] = {};
};
struct Living {
  int health = 0;
};
struct Item {
  int value = 0;
};
struct Hero : Tagged, Living {
  Item weapon;
};
struct Chest {
  Item first;
  int gold = 0;
};
struct Box {
  Item only;
};

constexpr const char* kSource = R"(
  class C_Living { var int health; var int notes; }; class C_Item { var int value; };
  class C_Chest { var int gold; }; class C_Box {};
  instance one(C_Living) { health = 5; notes = 6; }; instance item(C_Item) {}; instance chest(C_Chest) {}; instance box(C_Box) {};
  func instance Same(var instance given) { return given; };
  func int Health(var C_Living living) { return living.health + living.health + living.health; };
  func void Hurt(var C_Living living) { living.health -= 1; living.health -= 1; living.health -= 1; };)";

Module LoadBound(Host& host, const std::string& more = "") {
  host.RegisterBase<Hero, Living>();
  Module module = Load(host, kSource + more);
  REQUIRE(module.Bind<Living>("C_Living", {{"health", &Living::health}}));
  REQUIRE(module.Bind<Item>("C_Item", {{"value", &Item::value}}));
  REQUIRE(module.Bind<Chest>("C_Chest", {{"gold", &Chest::gold}}));
  REQUIRE(module.Bind<Box>("C_Box", {}));
  return module;
}

template <class T>
Instance Seen(Module& module, T* object) {
  return Instance(Must(Call<RawInstance*>(module, "Same", object)));
}

}  // namespace

TEST_ON_BOTH("Daedalus structs: Forget reaches an object through any base, and the structs inside it") {
  for (int way = 0; way < 10; ++way) {
    CAPTURE(way);
    Host host(backend);
    Module module = LoadBound(host);
    Hero heroes[3];
    Hero& hero = heroes[1];
    const bool created = way % 2 == 0;
    const Instance one = created ? Must(module.Create("one", &hero)) : Seen<Living>(module, &hero);
    if (!created) CHECK(Seen(module, &hero).Raw() == one.Raw());
    const Instance weapon = Seen(module, &hero.weapon);
    const Instance before = Seen(module, &heroes[0].weapon);
    const Instance after = Seen(module, &heroes[2]);
    switch (way / 2) {
      case 0: module.Forget(&hero); break;
      case 1: module.Forget<Living>(&hero); break;
      case 2: host.RegisterBase<Hero, Tagged>(); [[fallthrough]];
      case 3: module.Forget<Tagged>(&hero); break;
      default: module.Forget(&heroes);
    }
    CHECK((!one && !weapon && !Must(module.Get<Instance>("one"))));
    CHECK((static_cast<bool>(before) == (way < 8) && static_cast<bool>(after) == (way < 8)));
  }
}

TEST_ON_BOTH("Daedalus structs: Forget leaves an owner that merely starts with the object") {
  Host host(backend);
  Module module = LoadBound(host);
  Chest chest;
  Box box;
  const auto check = [&](auto& owner, Item& inner) {
    const Instance outer = Seen(module, &owner);
    Instance item = Seen(module, &inner);
    CHECK(item.Raw() != outer.Raw());
    module.Forget(&inner);
    CHECK((outer && !item));
    item = Seen(module, &inner);
    module.Forget(&owner);
    CHECK((!outer && !item));
  };
  check(chest, chest.first);
  check(box, box.only);
  const Instance untyped = Seen(module, &chest);
  module.Forget(static_cast<void*>(&chest));
  CHECK_FALSE(untyped);
}

TEST_ON_BOTH("Daedalus structs: Forget knows a base that holds a bound member or virtual functions, unregistered") {
  struct Entity {
    virtual ~Entity() = default;
  };
  struct Npc : Entity {
    int level = 0;
  } npc;
  struct Sword : Item {
    int edge = 0;
  } sword;
  Host host(backend);
  Module module =
      Load(host, "class N { var int level; }; class S { var int value; }; instance a(N) {}; instance b(S) {};");
  CHECK((module.Bind<Npc>("N", {{"level", &Npc::level}}) && module.Bind<Sword>("S", {{"value", &Sword::value}})));
  const Instance first = Must(module.Create("a", &npc));
  const Instance second = Must(module.Create("b", &sword));
  module.Forget<Entity>(&npc);
  module.Forget<Item>(&sword);
  CHECK((!first && !second));
}

TEST_ON_BOTH("Daedalus structs: a pointer to a derived type, another base or const gives the same instance") {
  Host host(backend);
  Hero hero;
  host.RegisterBase<Hero, Tagged>();
  host.Register("AsHero", [&] { return &hero; });
  host.Register("AsConst", [&]() -> const Living* { return &hero; });
  host.Register("AsTagged", [&]() -> Tagged& { return hero; });
  Module module = LoadBound(host, R"(func void F() { var C_Living a, b, c; a = AsHero(); b = AsConst(); c = AsTagged();
    b.health += 1; Print(a.notes, b.notes, c.notes, a.health); };)");
  CHECK(module.Create("one", &hero));
  CHECK((Call<void>(module, "F") && Call<void>(module, "F")));
  CHECK(host.printed == "6 6 6 6\n6 6 6 7\n");
}

TEST_ON_BOTH("Daedalus structs: an object that the host has given only as const cannot be written") {
  Host host(backend);
  Living living = {2};
  const Living* constant = &living;
  host.Register("Heal", [](Living& hurt) { hurt.health = 9; });
  host.Register("Find", [&] { return constant; });
  Module module = LoadBound(host, "func void Pass() { Heal(Find()); };");
  CHECK(Must(Call(module, "Health", constant)) == 6);
  CHECK(Why(Call<void>(module, "Hurt", constant)) == Has("the host gave the object as const"));
  CHECK(Why(Call<void>(module, "Pass")) == Has("which the host gave as const"));
  Instance instance = Seen(module, constant);
  CHECK(Why(instance.Set("health", 1)) == Has("as const"));
  CHECK((instance.As<Living>() == nullptr && instance.As<const Living>() == constant && living.health == 2));
  CHECK(Call<void>(module, "Hurt", &living));
  CHECK((living.health == -1 && instance.As<Living>() == &living));
}

TEST_ON_BOTH("Daedalus structs: a type that scripts cannot use is named, with what to do") {
  Host host(backend);
  Chest chest;
  host.Register("Copy", [] { return Item(); });
  host.Register("TakeCopy", [](Item) {});
  host.Register("Unbound", [&] { return &chest; });
  for (const char* source : {"func void F() { var instance i; i = Copy(); };", "extern func instance Copy();",
                             "func void F() { Print(Copy()); };", "func void F() { TakeCopy(NULL); };"}) {
    const std::string message = Why(host.CompileDaedalus(source));
    CHECK((message == Has("Item") && message == Has("Module::Bind")));
  }
  Module module = Load(host, "func void Drop() { Copy(); Unbound(); }; func instance Use() { return Unbound(); };");
  CHECK(Call<void>(module, "Drop"));
  const std::string message = Why(Call<RawInstance*>(module, "Use"));
  CHECK((message == Has("Chest") && message == Has("Module::Bind")));
}

TEST_ON_BOTH("Daedalus structs: those that are forgotten as fast as they come take no memory") {
  Host host(backend);
  Module module;
  Item item;
  std::size_t peak = 0;
  host.Register("Next", [&] { return module.Forget(&item), peak = std::max(peak, host.BytesInUse()), &item; });
  module =
      LoadBound(host, "func void F() { var int i; var C_Item it; i = 0; while i < 20000 { it = Next(); i += 1; }; };");
  CHECK(Call<void>(module, "F"));
  CHECK(peak < 300000);
}

TEST_ON_BOTH("Daedalus structs: a null or forgotten Instance is pushed as nil") {
  Host host(backend);
  Module module = LoadBound(host);
  Item item;
  const Instance forgotten = Seen(module, &item);
  module.Forget(&item);
  Stack& stack = host.MainStack();
  CHECK((host.Push(stack, Instance()) && host.Push(stack, forgotten)));
  CHECK((stack.GetTop() == 2 && stack.TypeOf(1) == ValueType::Nil && stack.TypeOf(2) == ValueType::Nil));
  CHECK(host.diagnostics.empty());
}
