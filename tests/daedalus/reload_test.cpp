// Module::Reload.
#include "daedalus/program.h"

using namespace scriptengine;
using namespace test;

TEST_ON_BOTH("Daedalus reload: what was changed keeps its value") {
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
  CHECK(host.printed == "11 0 0 1 1 1 kept 2 2\n");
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

  CHECK(module.Reload("func int F(var string s) {};", Losses::Accept));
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
  CHECK(inner == "the module is already being reloaded, saved or loaded");
}

TEST_ON_BOTH("Daedalus reload: instances stay valid, also if their class changes") {
  Host host(backend);
  const std::string rest = "class D(C) {}; instance one(D) { n = 4; }; func int N() { return one.n; };";
  Module module = Load(host, "class C { var int n; };" + rest);
  Instance one = Must(module.Create("one"));
  CHECK(module.Reload("class Added {}; class C { var int N; };" + rest));
  CHECK(one.Set("n", 5));
  CHECK(Must(Call(module, "N")) == 5);
  const std::string changed = "class C { var int first, n; };" + rest;
  CHECK(Why(module.Reload("")) == Has("each object of 'D' (its class is no longer declared)"));
  CHECK(module.Reload(changed));
  CHECK(one.Set("first", 1));
  CHECK(Must(Call(module, "N")) == 5);
  CHECK(module.Set("one", nullptr));
  CHECK(Why(module.Reload("")) == Has("each object of 'D'"));
  one = {};
  CHECK(module.Reload("class C {};"));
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

TEST_ON_BOTH("Daedalus reload: code that was compiled against an export runs the new function") {
  Host host(backend);
  Module module = Load(host, "func int F(var int n) { return n + 1; };");
  CHECK(module.Export("F"));
  const auto function = Must(module.GetFunction<int(int)>("F"));
  CHECK(Must(function(1)) + Must(function(1)) == 4);
  Script sequence = host.Load("Print(F(1))");
  Module other = Load(host, "func int G() { return F(1); };");
  for (const int step : {10, 20}) {
    CHECK(sequence.Run());
    CHECK(Call(other, "G"));
    CHECK(module.Reload("const int K = " + std::to_string(step) + "; func int F(var int n) { return n + K; };"));
    host.Collect();
    CHECK(Must(Call(other, "G")) == step + 1);
    CHECK(sequence.Run());
  }
  CHECK(module.Set("K", 30));
  CHECK(sequence.Run());
  CHECK(module.Reload("const int K = 0; func int F(var float n) { return n > 0; };"));
  CHECK(Must(Call(other, "G")) == 1);
  CHECK(host.printed == "2\n11\n11\n21\n31\n");
}

TEST_ON_BOTH("Daedalus reload: old and new code share a kept local, whichever of them is first to use it") {
  for (const int reloads : {1, 2}) {
    for (const bool newFirst : {false, true}) {
      Host host(backend);
      Module module;
      const char* source = R"(func int Count() { var int n; n += 1; return n; };
        func int F() { Reload(); return Count(); };)";
      host.Register("Reload", [&] {
        for (int round = 0; round < reloads; ++round) CHECK(module.Reload(source));
        if (newFirst) CHECK(Must(Call(module, "Count")) == 1);
      });
      module = Load(host, source);
      CHECK(Must(Call(module, "F")) == 1 + newFirst);
      CHECK(Must(Call(module, "Count")) == 2 + newFirst);
    }
  }
}

TEST_ON_BOTH("Daedalus reload: the handle and the export of an alias follow the alias") {
  Host host(backend);
  const std::string functions = "func int A() { return 1; }; func int B() { return 2; };";
  Module module = Load(host, functions + "const func OnUse = A;");
  const auto onUse = Must(module.GetFunction<int()>("OnUse"));
  const auto first = Must(module.GetFunction<int()>("A"));
  CHECK(module.Export("OnUse"));
  CHECK(Must(onUse()) == 1);
  CHECK(module.Reload(functions + "const func OnUse = B;"));
  CHECK((Must(onUse()) == 2 && Must(first()) == 1 && host.Output("Print(OnUse())") == "2\n"));
  CHECK(module.Set("OnUse", module.FindSymbol("A")->number));
  CHECK(Must(onUse()) == 1);
  CHECK(module.Set("OnUse", -1));
  CHECK(Why(onUse()) == "'OnUse' no longer stands for a function");
}

TEST_ON_BOTH("Daedalus reload: a constant takes its new value, element by element, unless that was changed") {
  Host host(backend);
  Module module = Load(host, R"(const int SET = 1; const int ASSIGNED = 1; const int IDLE = 1; var int unused;
    const string LIST[3] = {"a", "b", "c"}; func void F() { ASSIGNED = 7; }; func void Never() { IDLE = 7; };)");
  CHECK(module.Set("SET", 5));
  CHECK(module.Set("LIST", "mine", 1));
  CHECK(Call<void>(module, "F"));
  const auto source = [](const std::string& number, const std::string& list) {
    return "const int SET = " + number + "; const int ASSIGNED = " + number + "; const int IDLE = " + number +
           "; const int unused = " + number + "; const string LIST" + list +
           "; func void Never() { IDLE = 7; }; func void F() { Print(SET, ASSIGNED, IDLE, unused, LIST[0], LIST[1]); "
           "};";
  };
  CHECK(module.Reload(source("2", R"([3] = {"d", "e", "f"})")));
  CHECK(Call<void>(module, "F"));
  CHECK(module.Reload(source("3", R"([2] = {"g", "h"})")));
  host.Collect();
  CHECK(Call<void>(module, "F"));
  CHECK(host.printed == "5 7 2 2 d mine\n5 7 3 3 g mine\n");
}

TEST_ON_BOTH("Daedalus reload: a changed value goes to any new type that holds it") {
  Host host(backend);
  const std::string classes = "class A {}; class B(A) {}; class C {}; instance one(B) {};";
  Module module =
      Load(host, classes + "var float whole; var int number, list[4], single; var B derived; var instance any;");
  const Instance one = Must(module.Create("one"));
  CHECK((module.Set("whole", 2.0) && module.Set("number", 3) && module.Set("list", 4, 1) && module.Set("single", 5)));
  CHECK((module.Set("derived", one) && module.Set("any", one)));
  const std::string numbers = "var int whole, single[2]; var float number, list[2];";
  CHECK(Why(module.Reload(classes + numbers + "var A derived; var C any;")) ==
        Has("'any' (its new type C cannot hold"));
  CHECK(module.Reload(classes + numbers + "var A derived, any;"));
  CHECK((Must(module.Get<int>("whole")) == 2 && Must(module.Get<float>("number")) == 3));
  CHECK((Must(module.Get<float>("list", 1)) == 4 && Must(module.Get<int>("single")) == 5));
  CHECK((Must(module.Get<RawInstance*>("derived")) == one.Raw() && Must(module.Get<RawInstance*>("any")) == one.Raw()));
}

TEST_ON_BOTH("Daedalus reload: it names the changed values that it would lose, and goes ahead only if told to") {
  Host host(backend);
  Module module = Load(host, R"(class C {}; instance one(C) {}; const int K = 1;
    var int gone, text, list[3], now_function, untouched; var float fraction;
    func void F(var int parameter) { var int kept, scratch; kept += 1; scratch = 1;
      gone = 70; text = 1; list[0] = 8; list[2] = 9; now_function = 1; fraction = 0.5; };)");
  CHECK((Call<void>(module, "F", 1) && module.Create("one") && module.Set("K", 2)));
  const char* source = "class C {}; var string text; var int list[2], fraction; func void now_function() {};";
  const std::string refusal = Why(module.Reload(source));
  const char* const kLost[] = {"'one'",          "'K'",        "'gone'",  "'text'", "'list'",
                               "'now_function'", "'fraction'", "'F.kept'"};
  for (const char* name : kLost) CHECK(refusal == Has(name));
  CHECK(host.diagnostics.size() == 1);
  CHECK((Must(module.Get<int>("gone")) == 70 && Must(module.Get<int>("list", 2)) == 9 && Call<void>(module, "F", 1)));

  host.diagnostics.clear();
  CHECK(module.Reload(source, Losses::Accept));
  REQUIRE(host.diagnostics.size() == std::size(kLost));
  for (std::size_t index = 0; index < std::size(kLost); ++index) {
    CHECK(host.diagnostics[index].severity == Severity::Warning);
    CHECK(host.diagnostics[index].message == Has(kLost[index]));
  }
  CHECK((Must(module.Get<int>("list")) == 8 && Must(module.Get<int>("fraction")) == 0));
}

TEST_ON_BOTH("Daedalus reload: a kept local counts as changed until code that does not keep it comes") {
  Files files = {{"a.d", "func int F() { var int n; n += 1; return n; };"}};
  Host host(backend, ReadingFrom(files));
  Module module = Must(host.CompileDaedalusFile("a.d"));
  CHECK(Must(Call(module, "F")) == 1);
  CHECK(module.Reload());
  files["a.d"] = "";
  CHECK(Why(module.Reload()) == Has("'F.n'"));
  CHECK(module.Reload("func int F() { var int n; n = 5; return n; };"));
  CHECK(module.Reload());
}

TEST_ON_BOTH("Daedalus reload: the handles of renamed functions do not pile up") {
  Host host(backend);
  Module module = Load(host, "");
  std::size_t early = 0;
  for (int round = 1; round <= 3000; ++round) {
    const std::string name = "F" + std::to_string(round);
    REQUIRE(module.Reload("func int " + name + "() { return 1; };"));
    REQUIRE(Must(Call(module, name.c_str())) == 1);
    if (round == 100) early = host.Collect();
  }
  CHECK(host.Collect() <= early + 4096);
}
