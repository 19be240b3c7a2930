// Module::Reload.
#include "daedalus/program.h"

using namespace scriptengine;
using namespace test;

TEST_ON_BOTH("Daedalus reload: what has the same name and type keeps its value") {
  Host host(backend);
  Module module =
      Load(host, R"(var int same, retyped, resized[2]; var string text; const int FIXED = 1; const int LIST[1] = {1};
    func int Count() { var int n; n += 1; same += 1; retyped = 1; resized = 1; text = "kept"; return n; };)");
  CHECK(Must(Call(module, "Count")) == 1);
  CHECK(module.Reload(R"(var int added, resized[3], SAME; var float retyped; var string text; const int FIXED = 2;
    const int LIST[1] = {2};
    func void Count() { var int other, n; n += 10; Print(n, other, added, resized, same, retyped, text, FIXED, LIST); };)"));
  host.Collect();
  CHECK(Call<void>(module, "Count"));
  CHECK(host.printed == "11 0 0 0 1 0 kept 2 2\n");
}

TEST_ON_BOTH("Daedalus reload: handles, callers and stored numbers follow the new code") {
  Host host(backend);
  Module module = Load(host, "var func stored; func int F(var int n) { stored = F; return n; };");
  const auto function = Must(module.GetFunction<int(int)>("F"));
  CHECK(module.Export("F"));
  Script caller = host.Load("Print(F(1))");
  CHECK(Must(function(1)) + Must(function(1)) == 2);
  CHECK(module.Reload("func int New() {}; var func stored; func int F(var int n) { return n + 1; };"));
  host.Collect();
  CHECK(Must(function(1)) + Must(function(1)) == 4);
  CHECK(caller.Run());
  CHECK(host.printed == "2\n");
  CHECK(module.FindSymbol(Must(module.Get<int>("stored")))->name == "F");

  CHECK(module.Reload("func int F(var string s) {};"));
  CHECK(Why(function(1)) == "int F(string) cannot be called as int(int)");
  CHECK(module.Reload(""));
  CHECK(Why(caller.Run()) == "a reload has removed the function 'F'");
  CHECK(module.Reload("func int F(var float n) { return n > 0; };"));
  CHECK(Must(function(5)) == 1);
}

TEST_ON_BOTH("Daedalus reload: a run in progress ends on the old code") {
  Host host(backend);
  Module module;
  host.Register("Reload", [&] {
    CHECK(module.Reload(R"(var int n; func void F() { var int kept; kept += 10; Print("new", n, kept); };)"));
    host.Collect();
    return Call<void>(module, "F");
  });
  module = Load(host, R"(var int n; func void After() { n += 1; Print("old"); };
    func void F() { var int kept; kept += 1; Reload(); After(); };)");
  CHECK(Call<void>(module, "F"));
  CHECK(Call<void>(module, "F"));
  CHECK(host.printed == "new 0 11\nold\nnew 1 11\n");
}

TEST_ON_BOTH("Daedalus reload: a failure says why and changes nothing") {
  Files files = {{"all.src", "a.d"}, {"a.d", "func int F() { return 1; };"}};
  Host host(backend, ReadingFrom(files));
  Module module = Must(host.CompileDaedalusFile("all.src"));
  files["a.d"] = "var int added; func int F() { return tow; };";
  CHECK(Why(module.Reload()) == Has("unknown name 'tow'"));
  files["all.src"] = "b.d\na.d";
  CHECK(Why(module.Reload()) == Has("cannot read 'b.d'"));
  CHECK(Must(Call(module, "F")) == 1);
  CHECK_FALSE(module.FindSymbol("added"));
  files["b.d"] = "const int tow = 2;";
  CHECK(module.Reload());
  CHECK(Must(Call(module, "F")) == 2);
  CHECK(Why(Load(host, "").Reload()) == Has("give Reload the new text"));
}

TEST_ON_BOTH("Daedalus reload: not from inside itself") {
  Host host(backend);
  Module module = Load(host, "");
  std::string inner;
  host.OnDiagnostic([&](const Diagnostic& said) {
    if (said.kind == ErrorKind::Compile) inner = module.Reload("").Error().message;
  });
  CHECK_FALSE(module.Reload("?"));
  CHECK(inner == "the module is already being reloaded");
}

TEST_ON_BOTH("Daedalus reload: instances stay valid, and their class cannot change under them") {
  Host host(backend);
  const std::string rest = "class D(C) {}; instance one(D) { n = 4; }; func int N() { return one.n; };";
  Module module = Load(host, "class C { var int n; };" + rest);
  Instance one = Must(module.Create("one"));
  CHECK(module.Reload("class Added {}; class C { var int N; };" + rest));
  CHECK(one.Set("n", 5));
  CHECK(Must(Call(module, "N")) == 5);
  const std::string changed = "class C { var int first, n; };" + rest;
  CHECK(Why(module.Reload(changed)) == "the class 'D' has changed, but it still has instances");
  CHECK(Why(module.Reload("")) == Has("has been removed, but it still has instances"));
  CHECK(Must(Call(module, "N")) == 5);
  CHECK(module.Set("one", nullptr));
  CHECK_FALSE(module.Reload(changed));
  one = {};
  CHECK(module.Reload(changed));
  CHECK(module.Create("one"));
  CHECK(Must(Call(module, "N")) == 4);
}

TEST_ON_BOTH("Daedalus reload: a binding carries over to a changed class, if it still fits") {
  struct Item {
    int value;
  } item = {};
  Host host(backend);
  Module module = Load(host, "class C { var int value; };");
  CHECK(module.Bind<Item>("C", {{"value", &Item::value}}));
  CHECK(Why(module.Reload("class C { var float value; };")) == Has("is float, but the host's is int"));
  CHECK(Why(module.Reload("class C { var int other; };")) == Has("has no member 'value'"));
  const std::string source =
      "class C { var int other, value; }; instance one(C) { value = 3; }; func void F() { one.value += 1; };";
  CHECK(module.Reload(source));
  CHECK(module.Create("one", &item));
  CHECK(module.Reload(source));
  CHECK(Call<void>(module, "F"));
  CHECK(item.value == 4);
}

TEST_ON_BOTH("Daedalus reload: 30,000 of them keep memory and machine code flat") {
  Host host(backend);
  Module module = Load(host, "var int n; func int F() {};");
  const auto function = Must(module.GetFunction<int()>("F"));
  std::size_t early = 0;
  std::size_t late = 0;
  for (int round = 1; round <= 30000; ++round) {
    const std::string name = std::to_string(round);
    std::string source = "var int n; func int F() { n += 1; return n; }; const string s" + name;
    REQUIRE(module.Reload(source.append("=\"").append(name).append("\";")));
    REQUIRE(*function() == round);
    std::size_t& peak = round <= 3000 ? early : late;
    peak = std::max(peak, host.BytesInUse());
  }
  CHECK(late <= early + early / 4);
}
