// Where a program's names meet the host's: letter case, clashes, the API file, and lenient mode.
#include <cstdlib>

#include "daedalus/program.h"

using namespace scriptengine;
using namespace test;

namespace {

Options Lenient() {
  Options options;
  options.lenient = true;
  return options;
}

}  // namespace

TEST_ON_BOTH("Daedalus lenient: an increment is a warning, and an unknown name stays an error") {
  Host host(backend, Lenient());
  Module module = Load(host, "var int n; func int F() { ++n; return n; };");
  CHECK(Must(Call<int>(module, "F")) == 0);
  REQUIRE(host.diagnostics.size() == 1);
  CHECK(host.diagnostics[0].severity == Severity::Warning);
  CHECK(host.diagnostics[0].message == Has("no '++'"));
  CHECK(Why(host.CompileDaedalus("func void F() { Missing(); };")) == Has("unknown name 'Missing'"));
  CHECK(Why(host.CompileDaedalus("func int F() { return absent; };")) == Has("unknown name 'absent'"));
}

TEST_ON_BOTH("Daedalus: a global does not silently hide the host's variable") {
  int gold = 5;
  Host host(backend);
  host.Register("gold", &gold);
  for (const char* source : {"var int gold;", "var string gold;", "const float gold = 1;", "var int other, gold[2];"}) {
    CHECK(Why(host.CompileDaedalus(source)) == Has("'gold' hides the host's variable"));
  }
  for (const char* source :
       {"var int Gold;", "extern var int gold;", "class C { var int gold; };", "func void F() { var int gold; };"}) {
    CHECK(host.CompileDaedalus(source));
  }
  Host lenient(backend, Lenient());
  lenient.Register("gold", &gold);
  CHECK(Must(Load(lenient, "var int gold;").Get<int>("gold")) == 0);
  CHECK(lenient.diagnostics.size() == 1);
}

TEST_ON_BOTH("Daedalus: ExportAll replaces earlier exports, but none of the host's names") {
  Host host(backend);
  host.Register("Mine", [] { return 1; });
  Module module = Load(host, "func int First() {}; func int Mine() { return 2; }; func void Print() {};");
  CHECK(Why(module.ExportAll()) == Has("would replace the host's 'Mine', 'Print'"));
  CHECK(host.Output("Print(Mine())") == "1\n");
  CHECK_FALSE(host.Compile("First()"));
  const char* source = "func int First() { return 3; }; func void Any(var instance given) {};";
  CHECK((module.Reload(source) && module.ExportAll() && module.Reload(source) && module.ExportAll()));
  CHECK(Load(host, source).ExportAll());
  CHECK(module.Export("First", "Mine"));
  CHECK(host.Output("Print(Mine())") == "3\n");
}

TEST_ON_BOTH("Daedalus: a name in another letter case is found as names come and go") {
  Host host(backend);
  Stack& stack = host.MainStack();
  for (int index = 0; index < 100; ++index) {
    const std::string number = std::to_string(index);
    const std::string source = "const int K = NAME" + number + ";";
    REQUIRE_FALSE(host.CompileDaedalus(source));
    index % 2 == 0 ? void(host.Register("Name" + number, index))
                   : void((stack.PushInteger(index), stack.SetGlobal("Name" + number)));
    REQUIRE(Must(Load(host, source).Get<int>("K")) == index);
    host.Register("name" + number, -1);
    REQUIRE(Why(host.CompileDaedalus(source)) == Has("spell it exactly"));
    stack.PushNil(), stack.SetGlobal("Name" + number);
    host.Collect();
    REQUIRE(Must(Load(host, source).Get<int>("K")) == -1);
  }
}

TEST_ON_BOTH("Daedalus: a compile does not index the host's names again") {
  static std::size_t largest = 0;
  Options options;
  options.allocator = {[](void*, std::size_t bytes) { return largest = std::max(largest, bytes), std::malloc(bytes); },
                       [](void*, void* block, std::size_t) { std::free(block); }};
  Host host(backend, options);
  for (int index = 0; index < 10000; ++index) host.Register("Name" + std::to_string(index), index);
  CHECK(host.CompileDaedalus("const int K = NAME1;"));
  largest = 0;
  CHECK(Load(host, "func int Exported() { return NAME2; };").ExportAll());
  CHECK(host.CompileDaedalus("func int F() { return EXPORTED(); };"));
  CHECK(largest < 10000);
}

TEST_ON_BOTH("Daedalus: the externs of an API file may name the program's classes") {
  const Files files = {
      {"api.d", "extern func void Kill(var C_Npc a, var C_Npc b); extern func C_Npc Find(); extern var C_Npc self;"}};
  Host host(backend, ReadingFrom(files));
  const auto compile = [&](const std::string& source) {
    return host.CompileDaedalus(source, "m", {kGlobalsIndex, "api.d"});
  };
  const std::string classes = "class C_Npc { var int n; }; class C_Item {}; var C_Item item;";
  Module module = Must(compile(classes + "func int F() { Kill(self, Find()); return self == NULL; };"));
  CHECK(Must(Call(module, "F")) == 1);
  CHECK(module.FindSymbol("self")->className == "C_Npc");
  CHECK(Why(compile(classes + "func void F() { Kill(item, self); };")) == Has("expected C_Npc, but got C_Item"));
  CHECK(Must(compile("")).FindSymbol("self")->type == SymbolType::Reference);
  host.diagnostics.clear();
  CHECK(Why(compile("func void F() { Kill(self, Find()); };")) == "'C_Npc' is not a class that the program declares");
  CHECK(host.diagnostics.size() == 1);
}
