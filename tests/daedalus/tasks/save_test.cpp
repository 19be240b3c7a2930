// Save and Load: the host's objects and values, what cannot be saved, and bytes that are no good.
#include <map>
#include <memory>
#include <random>
#include <stdexcept>

#include "daedalus/runtime/saves/format.h"
#include "daedalus/tasks/task_host.h"

using namespace scriptengine;
using namespace test;

namespace {

struct Entity {
  virtual ~Entity() = default;
  int id = 0;
};
struct Wolf : Entity {
  int teeth = 42;
};
struct Body {
  int id = 0;
  int hp = 0;
};
struct Point {
  float x;
  short y[2];
};
struct WiderPoint {
  double z;
  double x;
  int y[1];
};
enum class Side { Left, Right };

std::string WithRightChecksum(std::string bytes) {
  const std::uint32_t sum = detail::daedalus::ChecksumOf(std::string_view(bytes).substr(0, bytes.size() - 4));
  for (std::size_t index = 0; index < 4; ++index) bytes[bytes.size() - 4 + index] = static_cast<char>(sum >> 8 * index);
  return bytes;
}

constexpr const char* kSmallGame = R"(
  enum Mood { Calm, Angry } class Npc { var name = "a"; var Mood mood; var Npc foe; var list<int> bag; func int Id() { return bag[0]; } }
  var map<string, Npc> all; var func() int call; var Task walk;
  task int Step(Npc npc) { for n in npc.bag { Wait(n); } return call(); }
  task void Walk() { for name, npc in all { npc.bag.Add(Step(npc) + Ask()); } }
  func void Play() { all["x"] = new Npc(bag: [1, 2]); all["y"] = new Npc(foe: all["x"]); call = all["x"].Id; walk = start Walk(); })";

}  // namespace

TEST_ON_BOTH("saves: a load replaces the whole state, stops the old tasks and keeps the host's functions") {
  const std::string source = R"(var n = 1; var list<int> a, b; const limit = 3; private func int Peek() { return n; }
    func int Use(int x) { return x; } task void Tick() { while true { Print(n, limit, Random(0, 1000000), Time()); Yield(); } }
    func void Change() { n = 2; b = a; start Tick(); } func void Show() { a.Add(1); Print(b.Length); })";
  TaskHost game(backend, source);
  const Coroutine first = Must(game.module.Start("Tick"));
  game.Play();
  const std::string saved = Must(game.module.Save());
  const std::string ahead = game.Play(2);
  game.Said("Change");
  REQUIRE(game.module.Set("limit", 4));
  const std::string changed = Must(game.module.Save());
  REQUIRE(game.module.Load(saved));
  CHECK(first.Done());
  CHECK(game.module.Tasks().at(0).Id() == first.Id());
  CHECK(game.Play(2) == ahead);
  CHECK(game.Said("Show") == "0\n");

  for (const char* top : {"", "var int added;"}) {
    TaskHost other(backend, top + source);
    other.module.Start("Tick");
    CHECK(other.Play() == Has("1 3 "));
    const auto symbols = other.module.Symbols();
    const auto peek =
        Must(other.module.GetFunction<int()>(std::find_if(symbols.begin(), symbols.end(), [](const SymbolInfo& symbol) {
                                               return symbol.isPrivate;
                                             })->number));
    const auto use = Must(other.module.GetFunction<int(int)>("Use"));
    REQUIRE(other.module.Load(changed));
    CHECK(Must(use(Must(peek()))) == 2);
    CHECK(other.Play() == Has("2 4 "));
  }
}

TEST_ON_BOTH("saves: a classic program keeps its locals, changed constants, instances and numbers") {
  const std::string source =
      R"(const int LEVEL = 1; const int KEPT = 7; class Npc { var int hp[2]; var func act; }; var Npc hero; var int who;
    func int Count() { var int n; n += 1; return n * 100 + LEVEL * 10 + KEPT; }; instance Diego(Npc) { hp[1] = 5; act = Count; };
    func void Play() { LEVEL = 2; hero = Diego; who = Diego; };)";
  Host host(backend);
  Module module = Load(host, source);
  Must(module.Create("Diego"));
  REQUIRE(Call<void>(module, "Play"));
  CHECK(Must(Call(module, "Count")) == 127);
  Module other = Load(host, "var int first; func void F(var int a) {};" + source);
  REQUIRE(other.Load(Must(module.Save())));
  CHECK(Must(Call(other, "Count")) == 227);
  const Instance hero = Must(other.Get<Instance>("hero"));
  CHECK(hero.Raw() == Must(other.Get<RawInstance*>("Diego")));
  CHECK(Must(hero.Get<int>("hp", 1)) == 5);
  CHECK(other.FindSymbol(Must(hero.Get<int>("act")))->name == "Count");
  CHECK(other.FindSymbol(Must(other.Get<int>("who")))->number == hero.Number());
}

TEST_ON_BOTH("saves: private names are matched by their file, wherever the game is installed") {
  const auto install = [](const std::string& folder) {
    const auto file = [](const char* name) {
      return std::string("edition 2; private var int n; func int ") + name + "(int by) { n += by; return n; }";
    };
    return Files{{folder + "all.src", "a.d\nsub/b.d"}, {folder + "a.d", file("A")}, {folder + "sub/b.d", file("B")}};
  };
  const Files here = install("one/");
  const Files there = install("two/deeper/");
  Host first(backend, ReadingFrom(here));
  Host second(backend, ReadingFrom(there));
  Module module = Must(first.CompileDaedalusFile("one/all.src"));
  Call(module, "A", 1);
  Call(module, "B", 2);
  Module other = Must(second.CompileDaedalusFile("two/deeper/all.src"));
  REQUIRE(other.Load(Must(module.Save())));
  CHECK(Must(Call(other, "A", 0)) * 10 + Must(Call(other, "B", 0)) == 12);
}

TEST_ON_BOTH("saves: the host's objects go by their identity, and one that is gone loads as null") {
  struct World : TaskHost {
    explicit World(Backend backend) : TaskHost(backend) {
      RegisterType<Entity>("Entity").Field("id", &Entity::id);
      RegisterType<Wolf>("Wolf").Field("teeth", &Wolf::teeth);
      RegisterBase<Wolf, Entity>();
      Register("Find", [this](int id) { return all[id]; });
      Register("Watch", [this](int id) { return std::weak_ptr<Entity>(all[id]); });
      for (int id = 1; id <= 3; ++id) (all[id] = std::make_shared<Wolf>())->id = id;
      Open(R"(class Pack { var map<Entity, int> ranks; } var Pack pack; var Wolf leader; var Entity watched;
        func void Play() { leader = Find(1) as Wolf; pack = new Pack; pack.ranks[Find(2)] = 2; pack.ranks[leader] = 1; watched = Watch(3); }
        func void Show() { Print(leader.teeth, pack.ranks.Length, pack.ranks[leader], watched == NULL); })");
    }
    void Identify() {
      RegisterIdentity<Entity>([](const Entity& entity) { return entity.id; },
                               [this](std::int64_t id) { return all[static_cast<int>(id)]; });
    }
    std::map<int, std::shared_ptr<Entity>> all;
  };
  World world(backend);
  world.Said("Play");
  CHECK(Why(world.module.Save()) ==
        Has("cannot save 'leader': it holds one of the host's objects that has no identity"));
  world.Identify();
  const std::string saved = Must(world.module.Save());
  world.all[2]->id = 1;
  CHECK(Why(world.module.Save()) == Has("gives two objects the id 1"));

  World other(backend);
  CHECK(Why(other.module.Load(saved)) == Has("call RegisterIdentity<"));
  other.RegisterIdentity<Entity>([](const Entity&) { return 0; },
                                 [](std::int64_t) -> Entity* { throw std::runtime_error("thrown"); });
  CHECK(Why(other.module.Load(saved)) == Has("thrown"));
  other.Identify();
  other.all.erase(2);
  REQUIRE(other.module.Load(saved));
  CHECK(other.Said("Show") == "42 1 1 false\n");
  other.all.clear();  // Scripts have a share in the leader, and none in the one that they watch.
  CHECK(other.Said("Show") == "42 1 1 true\n");
}

TEST_ON_BOTH("saves: an instance in the host's struct keeps the members that live in the engine") {
  struct World : TaskHost {
    World(Backend backend, const std::string& members) : TaskHost(backend) {
      Open("class Npc {" + members + R"(var int hp; var string mood = "calm"; } instance Diego(Npc) { hp = 9; }
        func void Anger(Npc npc) { npc.mood = "angry"; } func void Show(Npc npc) { Print(npc.hp, npc.mood, npc == Diego); })");
      module.Bind<Body>("Npc", {{"hp", &Body::hp}});
      RegisterIdentity<Body>([](const Body& body) { return body.id; }, [this](std::int64_t id) { return &bodies[id]; });
    }
    std::string Shown() {
      printed.clear();
      for (Body& body : bodies) Call<void>(module, "Show", &body);
      return printed;
    }
    Body bodies[3] = {{0, 0}, {1, 0}, {2, 0}};
  };
  World world(backend, "");
  const Instance diego = Must(world.module.Create("Diego", &world.bodies[0]));
  Call<void>(world.module, "Anger", &world.bodies[1]);
  const std::string saved = Must(world.module.Save());
  world.Shown();
  CHECK(Must(world.module.Save()) == saved);
  for (Body& body : world.bodies) Call<void>(world.module, "Anger", &body);
  REQUIRE(world.module.Load(saved));
  CHECK(world.Shown() == "9 calm true\n0 angry false\n0 calm false\n");
  CHECK(Must(diego.Get<std::string>("mood")) == "calm");

  World other(backend, "var list<int> added;");
  REQUIRE(other.module.Load(saved));
  CHECK(other.Shown() == "0 calm true\n0 angry false\n0 calm false\n");
  TaskHost unbound(backend, "class Npc { var int hp; }");
  CHECK(Why(unbound.module.Load(saved)) == Has("bind that class before Load"));
}

TEST_ON_BOTH("saves: the host's values go by their fields, and its enums by their names") {
  const std::string places =
      "var list<Point> path; var Side side; task void Go(Point p) { Wait(2); Print(path[0].x, path[0].y[0], side, "
      "p.x); }";
  const std::string play =
      "func void Play() { path.Add(Point()); path[0].x = 1.5; path[0].y[0] = -2; side = Side.Right; start Go(path[0]); "
      "} func void More() { path[0].y[1] = 1; }";
  TaskHost game(backend);
  auto point = game.RegisterValue<Point>("Point");
  point.Field("x", &Point::x);
  game.RegisterEnum<Side>("Side", {{"Left", Side::Left}, {"Right", Side::Right}});
  game.Open("var Point lone;");
  CHECK(Why(game.module.Save()) ==
        Has("cannot save 'lone': it holds a Point, and the fields that the host has registered do not cover it"));
  point.Field("y", &Point::y);
  game.Open(places + play);
  game.Said("Play");
  game.Play();

  TaskHost other(backend);
  other.RegisterValue<WiderPoint>("Point")
      .Field("z", &WiderPoint::z)
      .Field("x", &WiderPoint::x)
      .Field("y", &WiderPoint::y);
  other.RegisterEnum<Side>("Side", {{"Right", Side::Left}, {"Left", Side::Right}});
  other.Open(places);
  REQUIRE(other.module.Load(Must(game.module.Save())));
  CHECK(other.Play(2) == "1.5 -2 Right 1.5\n");
  game.Said("More");
  CHECK(Why(other.module.Load(Must(game.module.Save()))) == Has("'path' (a field of the host's type is gone"));
}

TEST_ON_BOTH("saves: a pointer cannot be saved, and the message says where it is") {
  TaskHost game(backend);
  game.Register("Handle", [&]() -> void* { return &game; });
  game.Open(
      R"(class File { var pointer handle; } var list<File> files; func void Open() { files = [new File(handle: Handle())]; }
    func void Close() { files[0].handle = NULL; } task void Read() { var file = Handle(); Yield(); })");
  game.Said("Open");
  CHECK(Why(game.module.Save()) ==
        Has("cannot save 'files': the member 'File.handle' of an object that it leads to holds a pointer"));
  game.Said("Close");
  game.module.Start("Read");
  CHECK(game.module.Save());
  game.Play();
  CHECK(Why(game.module.Save()) == Has("cannot save the task 'Read': its variable 'file' holds a pointer"));
}

TEST_ON_BOTH("saves: a long chain of objects needs no native stack") {
  OnSmallStack([&] {
    TaskHost game(backend, R"(class Node { var Node next; } var Node head;
      func void Play() { for i in 0 .. 30000 { head = new Node(next: head); } }
      func void Show() { var n = 0; while head { head = head.next; n++; } Print(n); })");
    game.Said("Play");
    REQUIRE(game.module.Load(Must(game.module.Save())));
    CHECK(game.Said("Show") == "30000\n");
  });
}

TEST_ON_BOTH("saves: one that is cut short, damaged, too large or newer is refused, and changes nothing") {
  TaskHost game(backend, kSmallGame);
  game.Said("Play");
  game.Play(2);
  const std::string saved = Must(game.module.Save());
  game.Play();
  const std::string untouched = Must(game.module.Save());
  const auto refusal = [&](const std::string& bytes) { return Why(game.module.Load(bytes, Losses::Accept)); };
  CHECK(refusal("") == "the save is empty");
  for (std::size_t size = 1; size < saved.size(); ++size) CHECK(refusal(saved.substr(0, size)) == Has("cut short"));
  for (std::size_t at = 20; at < saved.size(); ++at) {
    std::string flipped = saved;
    flipped[at] ^= 4;
    CHECK(refusal(flipped) == Has("checksum is wrong"));
  }
  CHECK(refusal(saved + "\n") == Has("should have"));
  CHECK(refusal("edition 2;") == "this is no saved game");
  CHECK(refusal(std::string(saved).erase(5, 1)) == Has("as text"));
  CHECK(refusal(WithRightChecksum(std::string(saved).replace(8, 1, "\2"))) == Has("version 2, which is newer"));
  CHECK(Must(game.module.Save()) == untouched);

  TaskHost large(backend, "var list<double> xs; func void Play() { xs.Resize(100000); }");
  large.Said("Play");
  Options options;
  options.limits.memoryBytes = 700000;
  TaskHost small(backend, options);
  small.Open("var list<double> xs;");
  CHECK(Why(small.module.Load(Must(large.module.Save()))) == Has("too large (limits.memoryBytes"));
}

TEST_ON_BOTH("saves: wrong contents under a right checksum are refused, or load as a game that can be played") {
  Options options;
  options.budget = 1000;
  TaskHost game(backend, options);
  game.Open(kSmallGame);
  game.Said("Play");
  game.Play(2);
  const std::string saved = Must(game.module.Save());
  std::mt19937 random(1);
  int loaded = 0;
  for (int round = 0; round < 600; ++round) {
    std::string forged = saved;
    forged[20 + random() % (saved.size() - 24)] = static_cast<char>(random() % 2 ? random() % 8 : random());
    if (!game.module.Load(WithRightChecksum(forged), Losses::Accept)) continue;
    ++loaded;
    game.Play(3);
    CHECK(game.module.Load(Must(game.module.Save())));
  }
  CHECK(loaded > 60);
  CHECK(loaded < 540);
}

TEST_ON_BOTH("memory: a load or a reload that is refused its Nth allocation changes nothing, for every N") {
  struct Quota {
    int left = -1;
  } quota;
  Options options;
  options.allocator = {[](void* user, std::size_t bytes) {
                         int& left = static_cast<Quota*>(user)->left;
                         if (left == 0) return static_cast<void*>(nullptr);
                         left -= left > 0;
                         return std::malloc(bytes);
                       },
                       [](void*, void* block, std::size_t) { std::free(block); }, &quota};
  std::string patched = kSmallGame;
  patched.replace(patched.find("Calm"), 4, "Sad, Calm").replace(patched.find("var name"), 3, "var more = [1]; var");
  TaskHost source(backend, kSmallGame);
  source.Said("Play");
  source.Play(2);
  const std::string saved = Must(source.module.Save());
  for (const bool loads : {true, false}) {
    TaskHost game(backend, options);
    game.Open(loads ? patched : kSmallGame);
    game.Said("Play");
    game.Play(2);
    const std::string untouched = Must(game.module.Save());
    for (int allowed = 0;; allowed += 1 + allowed / 40) {
      game.Collect();
      quota.left = allowed;
      const Result<> moved = loads ? game.module.Load(saved) : game.Reload(patched);
      quota.left = -1;
      if (moved) break;
      REQUIRE(moved.Error().kind == ErrorKind::Memory);
      REQUIRE(Must(game.module.Save()) == untouched);
    }
    CHECK(game.Play(3) == "");
  }
}
