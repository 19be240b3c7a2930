// Edition 2 at its limits: each one gives an error with a line, and the engine goes on.
#include "daedalus/program.h"

using namespace scriptengine;
using namespace test;

namespace {

constexpr const char* kGrowing = R"(edition 2; class Node { var Node next; }
  func void List() { var list<long> xs; while true { xs.Add(1); } }
  func void Map() { var map<int, int> m; while true { m[m.Length] = 1; } }
  func void Text() { var text = "a"; while true { text += text; } }
  func void Objects() { var Node last; while true { last = new Node(next: last); } }
  func void Lists() { var list<list<int>> xs; xs.Resize(20000); while true { xs.Resize(xs.Length + 20000); } }
  func void Garbage() { for i in 0 .. 30000 { var m = [$"key {i}": [new Node]]; } }
  func int Fine() { return [1, 2].Length; })";

std::string WhyNot(Host& host, const std::string& source) { return Why(host.CompileDaedalus("edition 2;" + source)); }

}  // namespace

TEST_ON_BOTH("edition 2: endless growth ends at the memory limit, and garbage does not") {
  Options options;
  options.limits.memoryBytes = 1 << 20;
  Host host(backend, options);
  Module module = Load(host, kGrowing);
  int line = 1;
  for (const char* name : {"List", "Map", "Text", "Objects", "Lists"}) {
    const Result<> result = Call<void>(module, name);
    CHECK(Why(result) == Has("limits.memoryBytes"));
    CHECK(result.Error().line == ++line);
    CHECK(Must(Call(module, "Fine")) == 2);
  }
  CHECK(Call<void>(module, "Garbage"));
}

TEST_ON_BOTH("edition 2: a list, a map or a string ends at the limit for one buffer") {
  Options options;
  options.limits.bufferBytes = 4096;
  Host host(backend, options);
  Module module = Load(host, std::string(kGrowing) + "func void Sized(int n) { var list<int> xs; xs.Resize(n); }");
  CHECK(Why(Call<void>(module, "List")) == "the list would be too large (limits.bufferBytes is 4096)");
  CHECK(Why(Call<void>(module, "Map")) == Has("the map would be too large"));
  CHECK(Why(Call<void>(module, "Text")) == Has("the string would be too large"));
  CHECK(Call<void>(module, "Sized", 1024));
  CHECK_FALSE(Call<void>(module, "Sized", 1025));
}

TEST_ON_BOTH("edition 2: the budget and Interrupt hold inside the library") {
  const auto work = {
      "xs.Sort()",         "xs.Sort(Less)",  "xs.Reverse()",       "xs.Copy()",         "xs.Contains(-1)",
      "xs.Insert(0, 1)",   "xs.RemoveAt(0)", "xs.Join(\"\")",      "text.Find(\"ab\")", "text.Replace(\"a\", \"b\")",
      "text.Split(\"a\")", "text.Upper()",   "text = text + text", "m.Keys()",          "m.Copy()"};
  for (const bool interrupts : {false, true}) {
    Host host(backend, {backend, false, interrupts ? 0U : 20U});
    host.Register("Stop", [&] {
      if (interrupts) host.Interrupt();
    });
    for (const std::string statement : work) {
      CAPTURE(statement);
      Module module = Load(host,
                           "edition 2; var list<int> xs; var string text; var map<int, int> m; func bool Less(int a, "
                           "int b) { return a < b; }"
                           "func void Put(int n) { m[n] = n; } func void Work() { Stop(); " +
                               statement + "; }");
      REQUIRE(module.Set("xs", std::vector<int>(2000, 1)));
      REQUIRE(module.Set("text", std::string(2000, 'a')));
      const auto put = Must(module.GetFunction<void(int)>("Put"));
      for (int key = 0; statement[0] == 'm' && key < 2000; ++key) REQUIRE(put(key));
      const Result<> result = Call<void>(module, "Work");
      REQUIRE_FALSE(result);
      CHECK(result.Error().kind == (interrupts ? ErrorKind::Interrupted : ErrorKind::Budget));
      CHECK(Must(module.Get<std::vector<int>>("xs")).size() == 2000);
    }
  }
}

TEST_ON_BOTH("edition 2: what nests is held to the limit, and what only repeats is not") {
  Host host(backend);
  const auto nested = [](int depth, const char* open, const char* middle, const char* close) {
    return Repeated(open, depth) + middle + Repeated(close, depth);
  };
  for (const int depth : {190, 201}) {
    for (const std::string& body :
         {"var x = " + nested(depth, "[", "1", "]"), "var " + nested(depth, "list<", "int", ">") + " x",
          "var x = " + nested(depth, "$\"{", "1", "}\""), "var x = " + nested(depth, "c ? 1 : ", "2", ""),
          "var x = " + nested(depth, "", "new Node", ".next"), nested(depth, "if c {", "", "}")}) {
      Result<Module> module =
          host.CompileDaedalus("edition 2; class Node { var Node next; } func void F(bool c) {" + body + "; }");
      CAPTURE(body.substr(0, 30));
      if (depth > 200) {
        CHECK(Why(module) == Has("limits.nesting is 200"));
      } else {
        CHECK(Must(module).TranslateAll());
      }
    }
  }
  std::string grown = "func void F() { var v0 = 1;";
  std::string constants = "const k30000 = 1;";
  std::string cases;
  for (int index = 0; index < 201; ++index)
    grown += "var v" + std::to_string(index + 1) + " = [v" + std::to_string(index) + "];";
  for (int index = 0; index < 30000; ++index)
    constants += "const k" + std::to_string(index) + " = k" + std::to_string(index + 1) + ";";
  for (int index = 0; index < 2000; ++index)
    cases += "case " + std::to_string(index) + " { return " + std::to_string(index) + "; }";
  CHECK(WhyNot(host, grown + "}") == Has("this type nests too deeply"));
  CHECK(WhyNot(host, constants) == Has("the native stack"));
  Module module =
      Load(host, "edition 2; func int F(int n) { switch n {" + cases + "} return [" + Repeated("n,", 2000) +
                     "].Length" + Repeated(" + n", 2000) + " + (\"\"" + Repeated("+ string(n)", 2000) + ").Length; }");
  CHECK(Must(Call(module, "F", 1234)) == 1234);
  CHECK(Must(Call(module, "F", -1)) == 4000);
}

TEST_ON_BOTH("edition 2: instances that use each other nest as calls do") {
  Host host(backend);
  std::string source =
      "edition 2; class Room { var Room next; var int depth; } instance R300(Room) { } func int Depth() { return "
      "R0.depth; }";
  for (int index = 0; index < 300; ++index)
    source += "instance R" + std::to_string(index) + "(Room) { next = R" + std::to_string(index + 1) +
              "; depth = next.depth + 1; }";
  Module module =
      Load(host, source + "instance Endless(Room) { next = new Endless; } func void Never() { Endless.depth = 1; }");
  CHECK(Must(Call(module, "Depth")) == 300);
  CHECK(Why(Call<void>(module, "Never")) == Has("calls nest too deeply"));
  CHECK_FALSE(Must(module.Get<Instance>("Endless")));
}

TEST_ON_BOTH("edition 2: the host's copy of lists that share their items is held to the memory limit") {
  Options options;
  options.limits.memoryBytes = 1 << 20;
  Host host(backend, options);
  Module module = Load(host,
                       "edition 2; func list<list<long>> Wide() { var list<long> row; row.Resize(2000); var rows = "
                       "[row]; for i in 0 .. 2000 { rows.Add(row); } return rows; }");
  CHECK(Why(Call<std::vector<std::vector<std::int64_t>>>(module, "Wide")) == Has("the host's copy would be too large"));
}
