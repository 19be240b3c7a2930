// The debugger's C++ interface: breakpoints, steps, frames and variables.
#include <atomic>
#include <thread>

#include "host.h"

namespace {

using namespace scriptengine;
using Step = Debugger::Step;
using test::Has;

Options WithDebug(Options options = {}) {
  options.debug = true;
  return options;
}

// A host that notes each stop, and answers it with `atStop`.
struct Debugged : test::Host {
  explicit Debugged(Backend backend, Options options = {})
      : Host(backend, WithDebug(std::move(options))), debugger(*GetDebugger()) {
    debugger->OnStop([this](const Debugger::Stop& now) {
      stop = now;
      frames = debugger->Frames(now.thread);
      lines += (lines.empty() ? "" : " ") + std::to_string(frames.at(0).line);
      return Debugger::Resumption{atStop()};
    });
    debugger->OnLog([this](const std::string& message) { log += message + ";"; });
  }

  Module Daedalus(std::string_view source) {
    const Result<Module> module = CompileDaedalus(source);
    INFO(module.Error().message);
    REQUIRE(module);
    return *module;
  }
  Result<> RunMain(std::string_view source) { return (*Daedalus(source).GetFunction<void()>("main"))(); }

  int Scope(std::size_t frame = 0, std::size_t scope = 0) const {
    return debugger->Scopes(frames.at(frame).id)->at(scope).children;
  }
  std::string List(int children, std::size_t first = 0, std::size_t count = 100) const {
    std::string text;
    const auto variables = debugger->Variables(children, first, count);
    for (const Debugger::Variable& one : *variables) text += (text.empty() ? "" : " ") + one.name + "=" + one.value;
    return text;
  }
  std::string Value(std::string_view expression, std::size_t frame = 0) const {
    const auto value = debugger->Evaluate(frames.at(frame).id, expression);
    return value ? value->value : value.Error().message;
  }
  int Children(std::string_view expression) const { return debugger->Evaluate(frames.at(0).id, expression)->children; }
  std::string Set(int children, std::string_view name, std::string_view expression) const {
    const auto value = debugger->SetVariable(children, name, expression);
    return value ? value->value : value.Error().message;
  }
  static std::string Names(const std::vector<Debugger::Frame>& calls) {
    std::string text;
    for (const Debugger::Frame& call : calls) text += call.function + ":" + std::to_string(call.line) + " ";
    return text;
  }

  std::shared_ptr<Debugger> debugger;
  std::function<Step()> atStop = [] { return Step::Continue; };
  Debugger::Stop stop;
  std::vector<Debugger::Frame> frames;
  std::string lines;
  std::string log;
};

constexpr const char* kLoop = R"(edition 2;
func int Twice(int n) {
  var doubled = n * 2;
  return doubled;
}
func void main() {
  var sum = 0;

  for i in 0 .. 3 {
    sum += Twice(i);
  }
  Print(sum);
})";

constexpr const char* kClassicLoop = R"(
func int Twice(var int n) {
  var int doubled; doubled = n * 2;
  return doubled;
};
func void main() {
  var int sum; var int i; sum = 0; i = 0;

  while (i < 3) {
    sum += Twice(i); i += 1;
  };
  Print(sum);
};)";

TEST_ON_BOTH("debugger: a breakpoint moves to the next line with code, and may come before the compile") {
  Debugged host(backend);
  CHECK(host.debugger->SetBreakpoints("script", {{8}, {99}})[0].problem == Has("no script"));
  CHECK(host.RunMain(kLoop));
  CHECK(host.lines == "9 9 9 9");
  CHECK(host.debugger->Breakpoints()[0].line == 9);
  CHECK(host.debugger->Breakpoints()[1].problem == Has("no code"));
  CHECK(host.printed == "6\n");
}

TEST_ON_BOTH("debugger: steps go over, into and out of calls in both editions") {
  const std::pair<Step, const char*> walks[] = {
      {Step::Over, "7 9 10 9 10 9 10 9 12"}, {Step::In, "7 9 10 3 4 9 10 3 4 9 10 3 4 9 12"}, {Step::Out, "7"}};
  for (const auto& [step, lines] : walks) {
    Debugged host(backend);
    host.atStop = [wanted = step] { return wanted; };
    host.debugger->Pause();
    CHECK(host.RunMain(kLoop));
    CHECK(host.lines == lines);
  }
  Debugged host(backend);
  host.atStop = [] { return Step::Over; };
  host.debugger->Pause();
  CHECK(host.RunMain(kClassicLoop));
  CHECK(host.lines == "7 9 10 9 10 9 10 9 12");
}

TEST_ON_BOTH("debugger: conditions, hit counts and log messages") {
  for (const char* source : {kLoop, kClassicLoop}) {
    Debugged host(backend);
    std::string seen;
    host.atStop = [&] { return seen += host.Value("n"), Step::Continue; };
    host.debugger->SetBreakpoints("script", {{3, "n == 1"}, {4, "", "3"}, {10, "", "% 2", "sum {sum}, {nothing}"}});
    CHECK(host.RunMain(source));
    CHECK(seen == "12");
    CHECK(host.log == "sum 0, <there is no variable 'nothing' here>;");
    CHECK(host.debugger->SetBreakpoints("script", {{3, "", "often"}})[0].problem == Has("hit condition"));
    host.debugger->SetBreakpoints("script", {{12, "sum +"}});
    CHECK(host.RunMain(source));
    CHECK(host.stop.message == Has("the condition has failed: expected a value"));
  }
}

TEST_ON_BOTH("debugger: the locals of every frame can be seen and changed") {
  for (const char* source : {kLoop, kClassicLoop}) {
    Debugged host(backend);
    host.debugger->SetBreakpoints("script", {{4, "n == 2"}});
    host.atStop = [&] {
      CHECK(host.Names(host.frames) == "Twice:4 main:10 ");
      CHECK(host.List(host.Scope()) == "n=2 doubled=4");
      CHECK(host.List(host.Scope(1)) == "sum=2 i=2");
      CHECK(host.Set(host.Scope(), "doubled", "n * 50") == "100");
      CHECK(host.Set(host.Scope(), "doubled", "1.5") == Has("does not fit"));
      CHECK(host.Set(host.Scope(), "doubled", "\"a\"") == Has("cannot be given string"));
      return Step::Continue;
    };
    CHECK(host.RunMain(source));
    CHECK(host.printed == "102\n");
    CHECK(host.debugger->Scopes(host.frames[0].id).Error().message == Has("gone"));
  }
  Debugged host(backend);
  host.debugger->SetBreakpoints("script", {{3}});
  host.atStop = [&] { return host.Set(host.Scope(1), "text", "text + \"!\""), Step::Continue; };
  CHECK(host.RunMain(
      "edition 2;\nfunc void Inner() {\nPrint(1); }\nfunc void main() { var text = \"a\"; Inner(); Print(text); }"));
  CHECK(host.printed == "1\na!\n");
}

struct Point {
  float x;
  float y;
};
struct Actor {
  std::string name = "Ada";
  Point place = {1, 2};
  std::vector<int> scores = {4, 5};
  int Health() const { return ++asked; }
  mutable int asked = 0;
};

TEST_ON_BOTH("debugger: objects, containers and the host's types are nested and paged") {
  Debugged host(backend);
  Actor actor;
  int gold = 7;
  host.RegisterValue<Point>("Point").Field("x", &Point::x).Field("y", &Point::y);
  host.RegisterType<Actor>("Actor")
      .Field("name", &Actor::name)
      .Field("place", &Actor::place)
      .Field("scores", &Actor::scores)
      .Property("health", &Actor::Health);
  host.Register("Hero", [&] { return &actor; });
  host.Register("Gold", &gold);
  host.debugger->SetBreakpoints("script", {{13}});
  host.atStop = [&] {
    host.Collect();
    CHECK(host.List(host.Scope()) ==
          "this=Bag many=[50 items] prices=[2 items] hero=Actor spot={x: 3, y: 4} row=[2 items]");
    CHECK(host.List(host.Scope(0, 1)) == "mood=Angry Unborn=NULL Gold=7");
    CHECK(host.List(host.Children("many"), 48) == "[48]=2304 [49]=2401");
    CHECK(host.List(host.Children("prices")) == R"(["a\n"]=1.5 ["b"]=2)");
    CHECK(host.List(host.Children("this")) == "count=3 next=NULL");
    CHECK(host.List(host.Children("hero")) == "name=\"Ada\" place={x: 1, y: 2} scores=[2 items]");
    CHECK(host.Value("many[7] + count * hero.scores[1] - many.Length") == "14");
    CHECK(host.Value("prices[\"b\"] > 1.9 && mood == Mood.Angry && next == NULL") == "true");
    CHECK(host.Value("many[50]") == Has("has no item 50"));
    CHECK(host.Value("next.count") == Has("NULL"));
    CHECK(host.Value("1 / (count - 3)") == "division by zero");
    CHECK(host.Value("many.Pop()") == Has("makes no calls"));
    CHECK(host.Value("hero.health") == Has("has no field"));
    CHECK(host.Set(host.Children("many"), "[1]", "9") == "9");
    CHECK(host.Set(host.Children("hero"), "name", "\"Bo\"") == "\"Bo\"");
    CHECK(host.Set(host.Children("spot"), "y", "0.5") == "0.5");
    CHECK(host.Set(host.Children("this"), "next", "this") == "Bag");
    CHECK(host.Set(host.Children("this"), "next", "hero") == Has("cannot be given"));
    CHECK(host.Set(host.Scope(), "this", "NULL") == Has("cannot be changed"));
    CHECK(host.Set(host.Scope(0, 1), "mood", "5") == Has("has no value"));
    CHECK(host.Set(host.Scope(0, 1), "Gold", "8") == "8");
    return Step::Continue;
  };
  CHECK(host.RunMain(R"(edition 2;
enum Mood { Calm, Angry }
var mood = Mood.Angry;
class Bag {
  var count = 3; var Bag next;
  func void Look() {
    var list<int> many;
    for i in 0 .. 50 { many.Add(i * i); }
    var prices = ["a\n": 1.5, "b": 2.0];
    var hero = Hero();
    var spot = Point(3, 4);
    var int row[2];
    Print(many[1], hero.name, spot.y, next.count, Gold);
    var later = 1;
  }
}
instance Unborn(Bag) { Print("made"); }
func void main() { new Bag().Look(); })"));
  CHECK(host.lines == "13");
  CHECK(host.printed == "9 Bo 0.5 3 8\n");
  CHECK(actor.asked == 0);
}

TEST_ON_BOTH("debugger: an error stops once, before anything unwinds") {
  Debugged host(backend);
  Module module = host.Daedalus("edition 2;\nfunc int Part(int n) {\nvar text = $\"n{n}\";\nreturn 1 / n; }\n");
  host.Register("Part", *module.GetFunction<int(int)>("Part"));
  host.atStop = [&] {
    host.Collect();
    CHECK(host.stop.reason == Debugger::Reason::Error);
    CHECK(host.stop.message == "division by zero");
    CHECK(host.Names(host.frames) == "Part:4 Try:4 :2 ");
    CHECK(host.List(host.Scope()) == "n=0 text=\"n0\"");
    CHECK(host.List(host.Scope(1)) == "By=0 Total=5");
    return Step::Continue;
  };
  const Result<> run = host.Load("Total [int] {5}\nTry(0)\n<Try(By [int])>\nPart(By)").Run();
  CHECK(host.lines == "4");
  CHECK(run.Error().message == "division by zero");
  CHECK(run.Error().backtrace.size() == 3);
}

TEST_ON_BOTH("debugger: an error in a function that calls nothing has that function's frame") {
  Debugged host(backend);
  host.atStop = [&] {
    CHECK(host.Names(host.frames) == "Last:3 main:4 ");
    CHECK(host.List(host.Scope()) == "all=[1 item] place=1");
    return Step::Continue;
  };
  CHECK_FALSE(
      host.RunMain("edition 2;\nfunc int Last(list<int> all) { var place = all.Length;\nreturn all[place]; }\nfunc "
                   "void main() { Last([1]); }"));
  CHECK(host.lines == "3");
}

TEST_ON_BOTH("debugger: a sequence script steps through its routines, and shows its buffers") {
  constexpr const char* kSource =
      "Row {1, 2, 3} Name \"Ada\"\nRepeat(2, Round)\nPrint(Name, Element_pi(Row, 1))\n<Round(Number "
      "[int])>\nPrint(Number)\n";
  for (const auto& [step, lines] : {std::pair(Step::Over, "2 3"), std::pair(Step::In, "2 5 5 3")}) {
    Debugged host(backend);
    host.atStop = [wanted = step] { return wanted; };
    host.debugger->Pause();
    host.Output(kSource);
    CHECK(host.lines == lines);
  }
  Debugged host(backend);
  host.debugger->SetBreakpoints("script", {{5, "Equal(Number, 1)"}});
  host.atStop = [&] {
    CHECK(host.List(host.Scope()) == "Number=1 Name=\"Ada\" Row=[3 items]");
    CHECK(host.Set(host.Children("Row"), "[1]", "Row[2] + 4") == "7");
    CHECK(host.Set(host.Scope(), "Name", "\"Too long\"") == Has("room for only 3"));
    CHECK(host.Set(host.Scope(), "Name", "\"Bo\"") == "\"Bo\"");
    return Step::Out;
  };
  host.debugger->OnStop([&](const Debugger::Stop& stop) {
    host.frames = host.debugger->Frames(stop.thread);
    host.lines += host.Names(host.frames);
    return Debugger::Resumption{stop.reason == Debugger::Reason::Step ? Step::Continue : host.atStop()};
  });
  CHECK(host.Output(kSource) == "0\n1\nBo 7\n");
  CHECK(host.lines == "Round:5 :2 :3 ");
}

TEST_ON_BOTH("debugger: each task is a thread, and a step over a wait stays with its task") {
  Debugged host(backend);
  Module module = host.Daedalus(R"(edition 2;
task int Rest(int turns) {
  for i in 0 .. turns { Yield(); }
  return turns;
}
task void Walk(int who) {
  var steps = who * 10;
  steps += Rest(3 - who);
  Print(who, steps);
})");
  host.debugger->SetBreakpoints("script", {{8, "who == 1"}});
  CHECK(module.Start("Walk", 2));
  std::vector<int> stopped;
  host.atStop = [&] {
    stopped.push_back(host.stop.thread);
    CHECK(host.Value("who") == "1");
    if (stopped.size() > 1) return CHECK(host.List(host.Scope()) == "who=1 steps=12"), Step::Continue;
    const std::vector<Debugger::Thread> threads = host.debugger->Threads();
    REQUIRE(threads.size() == 3);
    CHECK(threads[1].name == "Walk (task 1)");
    CHECK(threads[2].id == host.stop.thread);
    host.frames = host.debugger->Frames(threads[1].id);
    CHECK(host.Names(host.frames) == "Rest:3 Walk:8 ");
    CHECK(host.List(host.Scope()) == "turns=1 i=0");
    CHECK(host.Value("who", 1) == "2");
    return Step::Over;
  };
  CHECK(module.Start("Walk", 1));
  for (int frame = 0; frame < 3; ++frame) CHECK(module.Update(1));
  CHECK(host.lines == "8 9");
  CHECK(stopped[0] == stopped[1]);
  CHECK(host.printed == "2 21\n1 12\n");
}

TEST_ON_BOTH("debugger: a step for a thread without frames goes to the one that has stopped") {
  Debugged host(backend);
  Module module = host.Daedalus("edition 2;\ntask void Walk() {\nPrint(1);\nPrint(2);\n}");
  host.debugger->OnStop([&](const Debugger::Stop& stop) {
    host.lines += Debugged::Names(host.debugger->Frames(stop.thread));
    return Debugger::Resumption{Step::Over, Debugger::kMainThread};
  });
  host.debugger->Pause();
  CHECK(module.Start("Walk"));
  CHECK(module.Update(1));
  CHECK(host.lines == "Walk:3 Walk:4 ");
}

TEST_ON_BOTH("debugger: breakpoints last through a reload") {
  test::Files files = {{"a.d", "edition 2;\nfunc void main() {\nPrint(1);\n}"}};
  Debugged host(backend, test::ReadingFrom(files));
  Module module = *host.CompileDaedalusFile("a.d");
  const auto entry = *module.GetFunction<void()>("main");
  host.debugger->SetBreakpoints("a.d", {{3}});
  CHECK(entry());
  files["a.d"] = "edition 2;\nfunc void main() {\n// Moved.\nPrint(2);\n}";
  CHECK(module.Reload());
  CHECK(entry());
  files["a.d"] = "edition 2;\nfunc void main() {\n\n\nWrong();\n}";
  CHECK_FALSE(module.Reload());
  CHECK(entry());
  CHECK(host.lines == "3 4 4");
  CHECK(host.debugger->Breakpoints()[0].line == 4);
}

TEST_ON_BOTH("debugger: what the handler runs neither stops nor spends the budget") {
  Options options;
  options.budget = 20;
  Debugged host(backend, options);
  Module module = host.Daedalus(kLoop);
  const auto twice = *module.GetFunction<int(int)>("Twice");
  host.debugger->SetBreakpoints("script", {{3}});
  host.atStop = [&] {
    for (int call = 0; call < 10; ++call) CHECK(*twice(call) == 2 * call);
    return Step::Continue;
  };
  CHECK((*module.GetFunction<void()>("main"))());
  CHECK(host.lines == "3 3 3");
}

TEST_ON_BOTH("debugger: another thread pauses an endless loop") {
  Debugged host(backend);
  std::atomic<bool> hasBegun{false};
  host.Register("Begin", [&] { hasBegun = true; });
  host.atStop = [&] { return host.Set(host.Scope(), "goesOn", "false"), Step::Continue; };
  std::thread pauser([&] {
    while (!hasBegun) std::this_thread::yield();
    host.debugger->Pause();
  });
  CHECK(host.RunMain("edition 2; func void main() { var goesOn = true; Begin(); while goesOn {} }"));
  pauser.join();
  CHECK(host.stop.reason == Debugger::Reason::Pause);
}

TEST_ON_BOTH("debugger: it needs its option, and is harmless after its engine") {
  test::Host plain(backend);
  CHECK(plain.GetDebugger().Error().message == Has("Options::debug"));
  Debugged host(backend);
  CHECK(host.RunMain(kLoop));
  host.Close();
  host.debugger->Pause();
  CHECK(host.debugger->Threads().empty());
  CHECK(host.debugger->Frames(Debugger::kMainThread).empty());
  CHECK_FALSE(host.debugger->Evaluate(1, "1"));
}

}  // namespace
