// What the host can do with tasks.
#include <cmath>

#include "daedalus/tasks/task_host.h"

using namespace scriptengine;
using namespace test;

namespace {

struct Point {
  float x;
  float y;
};

struct Pet {
  Pause Fetch() { return Pause::If(isFar); }

  int age = 3;
  bool isFar = true;
};

std::string Calls(const std::vector<BacktraceFrame>& frames) {
  std::string text;
  for (const BacktraceFrame& frame : frames) text += frame.function + ":" + std::to_string(frame.line) + " ";
  return text;
}

}  // namespace

TEST_ON_BOTH("tasks: Start takes the host's values, and fills in defaults") {
  TaskHost game(backend);
  game.RegisterValue<Point>("Point").Field("x", &Point::x).Field("y", &Point::y);
  game.RegisterType<Pet>("Pet").Field("age", &Pet::age);
  game.Open(R"(
    class Npc { var name = "Diego"; task void Greet(string word) { Print(word, name); } } instance diego(Npc) { }
    task void All(long n, string a, string b, Point p, Pet pet, Pet same, list<int> xs, Npc npc, list<int> more = [4]) {
      more.Add(n > 0 ? 5 : 6);
      Print(n, a, b, p.y, pet.age, pet == same, xs[1], npc.name, more.Join(""));
    }
    func void Plain() { })");
  Pet pet;
  Point point = {1, 2};
  const Instance diego = Must(game.module.Create("diego"));
  for (int round = 0; round < 2; ++round)
    Must(game.module.Start("All", 7, "a", std::string("b"), point, pet, &pet, std::vector<int>{1, 2}, diego));
  Must(game.module.Start("Npc.Greet", diego, "hello"));
  CHECK(game.printed == "");
  CHECK(game.Play() == Repeated("7 a b 2 3 true 2 Diego 45\n", 2) + "hello Diego\n");
  CHECK(Why(game.module.Start("All", 1)) == Has("cannot be started with (int"));
  CHECK(Why(game.module.Start("Npc.Greet", diego, 1)) == Has("cannot be started with"));
  CHECK(Why(game.module.Start("Npc.Greet", nullptr, "")) == Has("null reference"));
  CHECK(Why(game.module.Start("Plain")) == Has("is no task"));
  CHECK(Why(game.module.GetFunction<void(RawInstance*, const char*)>("Npc.Greet")) == Has("use Module::Start"));
  CHECK(game.module.Tasks().empty());
}

TEST_ON_BOTH("tasks: a paused task waits for Resume, whose value must fit") {
  TaskHost game(backend, R"(task string Talk() {
    var string name = Ask(); var age = Ask(); Ask(); Wait(100); return $"{name} {age}"; })");
  Coroutine talk = Must(game.module.Start("Talk"));
  CHECK(game.Play(3) == "");
  CHECK(Why(talk.Resume()) == Has("waits for a value of type string"));
  CHECK(Why(talk.Resume(5)) == Has("expected string"));
  REQUIRE(talk.Resume("Ada"));
  CHECK(Why(talk.Resume(1.5)) == Has("expected int"));
  REQUIRE(talk.Resume(36));
  REQUIRE(talk.Resume());
  CHECK_FALSE(talk.Done());
  REQUIRE(talk.Resume());  // It wakes early.
  CHECK(talk.Done());
  CHECK(Must(talk.LastResult<std::string>()) == "Ada 36");
  CHECK(Why(talk.Resume()) == Has("has finished"));
}

TEST_ON_BOTH("tasks: the host's methods may pause, and its values and objects outlast a wait") {
  TaskHost game(backend);
  Pet pet;
  game.RegisterValue<Point>("Point").Field("x", &Point::x).Field("y", &Point::y).Operator("+", [](Point a, Point b) {
    return Point{a.x + b.x, a.y + b.y};
  });
  game.RegisterType<Pet>("Pet").Field("age", &Pet::age).Method("Fetch", &Pet::Fetch);
  game.Register("Double", [](Point& point, int) { point.x *= 2; });
  game.Open(R"(
    extern task Pet Ask();
    task Point Step(Point by) { Yield(); by.x += 1; return by; }
    task Point Walk(Pet pet) {
      var at = Point(1, 2);
      Double(at, pet.Fetch());
      Print(at.x, Ask().age, Ask() == NULL);
      return at + Step(at) + Step(Point(0, pet.age));
    })");
  Coroutine walk = Must(game.module.Start("Walk", pet));
  game.Play();
  REQUIRE(walk.Resume(0));
  REQUIRE(walk.Resume(&pet));
  REQUIRE(walk.Resume(nullptr));
  CHECK(game.printed == "2 3 true\n");
  game.Play(2);
  CHECK(Must(walk.LastResult<Point>()).x == 6);
  CHECK(Must(walk.LastResult<Point>()).y == 7);

  pet.isFar = false;
  walk = Must(game.module.Start("Walk", pet));
  game.Play();
  CHECK(walk.Resume(&pet));
}

TEST_ON_BOTH("tasks: the module keeps them, lists them and tells which one is running") {
  TaskHost game(backend);
  std::vector<std::int64_t> seen;
  game.Register("Note", [&] { seen.push_back(game.CurrentCoroutine().Id()); });
  game.Register("Quit", [&] { game.CurrentCoroutine().Stop(); });
  game.Open(R"(func void Inner() { Note(); } task void Loop() { while true { Inner(); Yield(); } }
               task void Once() { Quit(); Print("still"); Yield(); Print("never"); })");
  game.module.Start("Loop");
  game.module.Start("Once");
  game.module.Start("Loop");
  game.Collect();
  CHECK(game.Play(2) == "still\n");
  CHECK(seen == std::vector<std::int64_t>{1, 3, 1, 3});
  std::vector<Coroutine> tasks = game.module.Tasks();
  REQUIRE(tasks.size() == 2);
  CHECK(tasks[1].Id() == 3);
  tasks[0].Stop();
  CHECK(tasks[0].Done());
  CHECK(game.module.Tasks().size() == 1);
  CHECK(game.Said("Inner") == "");
  CHECK(seen.back() == 0);
  game.Close();
  tasks[1].Stop();
  CHECK(tasks[1].Done());
  CHECK_FALSE(game.module.Update(1));
}

TEST_ON_BOTH("tasks: a failure has the whole backtrace, ends only its task, and the first is returned") {
  TaskHost game(backend);
  std::string calls;
  game.Register("Where", [&] { calls = Calls(game.Backtrace()); });
  game.Open(
      "func int Half(int n) { Where(); return 1 / n; }\n"
      "task int Inner(int n) { Yield();\n return Half(n); }\n"
      "task void Outer(int n) {\n Print(Inner(n)); }\n"
      "task void Late() { Yield(); Error(\"late\"); }");
  const Coroutine failing = Must(game.module.Start("Outer", 0));
  game.module.Start("Late");
  game.module.Start("Outer", 1);
  CHECK(game.Play(2) == "1\ndivision by zero");
  REQUIRE(game.diagnostics.size() == 2);
  CHECK(Calls(game.diagnostics[0].backtrace) == "Half:1 Inner:3 Outer:5 ");
  CHECK(calls == "Half:1 Inner:3 Outer:5 ");
  CHECK(failing.Done());
}

TEST_ON_BOTH("tasks: each resume has its own budget, and calls count against the depth") {
  Options options;
  options.budget = 50;
  options.limits.callDepth = 20;
  TaskHost game(backend, options);
  game.Register("Frame", [&] { return game.module.Update(1); });
  game.Open(R"(task void Busy() { for round in 0 .. 3 { for i in 0 .. 40 { } Yield(); } Print("done"); }
    task void Stuck() { while true { Nothing(); } } task void Nothing() { }
    task void Deep(int n) { Yield(); if n > 0 { Deep(n - 1); } })");
  game.module.Start("Busy");
  game.module.Start("Busy");
  CHECK(game.Output("Frame() Frame() Frame() Frame()") == "done\ndone\n");
  game.module.Start("Stuck");
  CHECK(game.Play() == Has("budget"));
  game.module.Start("Deep", 20);
  CHECK(game.Play(22) == "");
  game.module.Start("Deep", 21);
  CHECK(game.Play(23) == Has("limits.callDepth"));
}

TEST_ON_BOTH("tasks: Update, Save and Load are refused while the module is running") {
  TaskHost game(backend);
  std::string saved;
  std::string refusals;
  const auto tryAll = [&] {
    refusals = Why(game.module.Update(1)) + Why(game.module.Save()) + Why(game.module.Load(saved));
  };
  game.Register("Try", tryAll);
  game.Open("func void Plain() { Try(); } task void Waiting() { Try(); }");
  saved = Must(game.module.Save());
  const std::string tail = " is refused while the module is running";
  game.Said("Plain");
  CHECK(std::exchange(refusals, "") == "Update" + tail + "Save" + tail + "Load" + tail);
  game.module.Start("Waiting");
  game.Play();
  CHECK(refusals == "Update" + tail + "Save" + tail + "Load" + tail);
  CHECK(Why(game.module.Update(HUGE_VAL)) == Has("infinite"));
}

TEST_ON_BOTH("tasks: one may call a sequence script that yields, pauses and defers") {
  TaskHost game(backend);
  game.Register("Note", [&](const char* text) { game.printed += text; });
  Script scene = game.Load(R"(Defer(Note("closed ")) Print("a") Yield() Print(Ask()) Add(2, 3) Return()
                              <Line(Text [text], Count [int])> Yield() Print(Text) Divide(10, Count))");
  game.Register("Scene", scene);
  game.Register("Line", Must(scene.GetLabel<int(const char*, int)>("Line")));
  game.Open(
      "task void Play() {\n Print(Scene(), Line(\"x\" + string(Time()), 5)); }\n task void Bad() {\n Line(\"\", 0); }");
  Coroutine play = Must(game.module.Start("Play"));
  CHECK(game.Play() == "a\n");
  CHECK(Why(game.module.Save()) == Has("'Play': it is inside a sequence script"));
  CHECK(game.Play(2) == "");
  REQUIRE(play.Resume("b"));
  CHECK(game.printed == "b\nclosed ");
  game.Collect();
  CHECK(game.Play() == "x3\n5 2\n");

  play = Must(game.module.Start("Play"));
  game.Play();
  play.Stop();
  CHECK(game.printed == "a\nclosed ");

  game.module.Start("Bad");
  CHECK(game.Play(2) == Has("zero"));
  CHECK(Calls(game.diagnostics.back().backtrace) == "Line:2 Bad:4 ");
}

TEST_ON_BOTH("tasks: a sequence coroutine, or a task of another module, may call an exported task") {
  TaskHost game(backend);
  std::string calls;
  game.Register("Where", [&] { calls = Calls(game.Backtrace()); });
  game.Open("task int Twice(int n) { Wait(2); Where(); return 2 * n + Ask(); }\n task int Now() { return 1; }");
  REQUIRE(game.module.ExportAll());
  Script script = game.Load("Print(Now())\n\n Print(Twice(4)) Yield() Print(\"end\")");
  CHECK(Why(script.Run()) == Has("only a coroutine can call it"));
  Coroutine run = Must(script.Start());
  CHECK(run.Id() < 0);
  REQUIRE(run.Resume());
  CHECK(game.printed == "1\n");
  CHECK(Why(game.module.Save()) == Has("'Twice': a sequence script"));
  CHECK(game.Play(2) == "");
  CHECK(calls == "Twice:1 :3 ");
  REQUIRE(run.Resume(100));
  CHECK(game.printed == "108\n");
  run.Stop();
  CHECK(run.Done());

  Module other = Load(game, "edition 2; task void Use() { Print(Twice(Now())); }");
  Coroutine use = Must(other.Start("Use"));
  REQUIRE(other.Update(0));
  game.Play(2);
  REQUIRE(use.Resume(5));
  CHECK(game.printed == "7\n");
  use = Must(other.Start("Use"));
  REQUIRE(other.Update(0));
  use.Stop();
  CHECK(game.Play(3) == "");
  CHECK(game.module.Save());
}

TEST_ON_BOTH("tasks: a classic file cannot wait") {
  TaskHost game(backend);
  CHECK(Why(game.CompileDaedalus("func void F() { Ask(); };")) == Has("only a task can wait"));
  const Files files = {
      {"all.src", "a.d\nb.d"}, {"a.d", "edition 2; task void T() { }"}, {"b.d", "func void F() { T(); };"}};
  Host host(backend, ReadingFrom(files));
  CHECK(Why(host.CompileDaedalusFile("all.src")) == Has("'T' is a task"));
}

TEST_ON_BOTH("tasks: a sleeping one is small, and one that has ended leaves nothing") {
  constexpr std::size_t kCount = 2000;
  TaskHost game(backend,
                "task void Sleep(int n) { var twice = 2 * n; Wait(2); Print(twice); }"
                "func void Many() { for i in 0 .. 2000 { start Sleep(i); } }");
  game.Said("Many");
  game.Play(4);
  const std::size_t before = game.Collect();
  game.Said("Many");
  game.Play();
  CHECK((game.Collect() - before) / kCount <= 256);
  game.Play(3);
  CHECK(game.Collect() <= before + 4096);
}
