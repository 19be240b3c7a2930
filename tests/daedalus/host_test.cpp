// The host's side of a module: functions, variables, symbols and externals.
#include <cstdarg>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <stdexcept>

#include "daedalus/program.h"

using namespace scriptengine;
using namespace test;

namespace {

// Of an int, then in `...` an int, a double and a text's length.
double Sum(int first, ...) {
  std::va_list rest;
  va_start(rest, first);
  double total = first + va_arg(rest, int);
  total += va_arg(rest, double);
  total += static_cast<double>(std::strlen(va_arg(rest, const char*)));
  va_end(rest);
  return total;
}

}  // namespace

TEST_ON_BOTH("Daedalus: a Function converts its arguments and result") {
  Host host(backend);
  Module module = Load(host, R"(
    func int Add(var int a, var int b) { return a + b; };
    func float Mix(var float a, var int b) { return a * b; };
    func string Pick(var int first, var string a, var string b) { if first { return a; }; return b; };
    func int Many(var int a, var int b, var int c, var int d, var int e, var int f, var int g, var float h, var int i) {
      return a + b + c + d + e + f + g + (h > 1) * i;
    };
    const func Plus = Add;)");
  const auto add = Must(module.GetFunction<int(int, int)>("ADD"));
  for (int round = 0; round < 3; ++round) CHECK(Must(add(round, 2)) == round + 2);
  CHECK(Must(Call<double>(module, "Plus", true, std::int8_t{-3})) == -2);
  CHECK(Must(Call<double>(module, "Mix", 1.5, 3)) == 4.5);
  CHECK(Must(Call<float>(module, "Mix", 2, 3)) == 6);
  CHECK(Must(Call<std::string>(module, "Pick", 1, std::string("a\0b", 3), "c")) == std::string("a\0b", 3));
  CHECK(Must(Call<std::string_view>(module, "Pick", 0, std::string_view("a"), "c")) == "c");
  CHECK(std::string(Must(Call<const char*>(module, "Pick", 1, static_cast<const char*>(nullptr), "c"))).empty());
  const auto many = Must(module.GetFunction<int(int, int, int, int, int, int, int, float, int)>("Many"));
  for (int round = 0; round < 2; ++round) CHECK(Must(many(1, 2, 3, 4, 5, 6, 7, 1.5F, 100)) == 128);
  CHECK(Must(Must(module.GetFunction<int(int, int)>(module.FindSymbol("Add")->number))(3, 4)) == 7);
  CHECK(host.diagnostics.empty());
}

TEST_ON_BOTH("Daedalus: a Function's name and signature are checked at once") {
  Host host(backend);
  Module module = Load(host, "var int count; func float Half(var int n) { return n / 2.0; };");
  CHECK(Why(module.GetFunction<int(int)>("Half")) == "float Half(int) cannot be called as int(int)");
  CHECK(Why(module.GetFunction<float(float)>("Half")) == Has("cannot be called as"));
  CHECK(Why(module.GetFunction<float()>("Half")) == Has("cannot be called as"));
  CHECK(Why(module.GetFunction<void()>("Halt")) == "there is no symbol named 'Halt'; did you mean 'Half'?");
  CHECK(Why(module.GetFunction<void()>("count")) == "'count' is a variable, not a function");
  CHECK(Why(module.GetFunction<void()>(-1)) == "no symbol has the number -1");
  CHECK(host.diagnostics.size() == 6);
}

TEST_ON_BOTH("Daedalus: the host reads and writes globals, constants and arrays") {
  Host host(backend);
  Module module = Load(host, R"(
    var int list[3]; var float speed; var string name; const int MOST = 4; const string WORDS[2] = {"a", "b"};
    func float All() { var int local; local = 1; return list[2] + speed + MOST + (WORDS[1] == name); };)");
  CHECK(Must(module.Get<int>("most")) == 4);
  CHECK(Must(module.Get<std::string>("WORDS", 1)) == "b");
  const auto all = Must(module.GetFunction<float()>("All"));
  for (int round = 0; round < 2; ++round) CHECK(Must(all()) == 4);
  CHECK(module.Set("list", 10, 2));
  CHECK(module.Set("speed", 0.5));
  CHECK(module.Set("name", "z"));
  CHECK(module.Set("MOST", 100));
  CHECK(module.Set("WORDS", std::string("z"), 1));
  CHECK(Must(all()) == 111.5);
  CHECK(Must(module.Get<double>("list", 2)) == 10);

  CHECK(Why(module.Get<int>("list", 3)) == "'list' has no element 3; it is int[3]");
  CHECK(Why(module.Set("list", 1, -1)) == Has("has no element -1"));
  CHECK(Why(module.Get<int>("speed")) == "'speed' is of type float, not int");
  CHECK(Why(module.Set("list", "text")) == Has("is of type int"));
  CHECK(Why(module.Set("list", std::int64_t{1} << 40)) == Has("does not fit"));
  CHECK(Why(module.Get<int>("All")) == "'All' is a function, not a variable");
  CHECK(Why(module.Get<int>(module.FindSymbol("All")->number + 1)) == "'local' is a local that keeps no value");
}

TEST_ON_BOTH("Daedalus: symbols are listed in order, with the same numbers in every compile") {
  Host host(backend);
  const char* source = R"(class A { var int n[2]; }; class B(A) { var A other; };
    prototype P(B) {}; instance one(P) {}; instance two(A);
    extern func string Far(var float x, var instance y);)";
  const Module module = Load(host, source, "file.d");
  const std::vector<SymbolInfo> symbols = module.Symbols();
  REQUIRE(symbols.size() == 6);
  for (const SymbolInfo& symbol : Load(host, source).Symbols()) {
    CHECK(symbol.number > 0);
    CHECK(module.FindSymbol(symbol.number)->name == symbol.name);
  }
  REQUIRE(symbols[1].parts.size() == 2);
  CHECK(symbols[1].parts[0].arraySize == 2);
  CHECK(symbols[1].parts[1].className == "A");
  CHECK(symbols[3].kind == SymbolKind::Instance);
  CHECK(symbols[3].className == "B");
  CHECK(symbols[3].parent == symbols[2].number);
  CHECK((symbols[3].hasBody && !symbols[4].hasBody && symbols[5].external));
  CHECK(symbols[5].type == SymbolType::String);
  CHECK(symbols[5].parts.at(0).type == SymbolType::Float);
  CHECK(symbols[5].file + ":" + std::to_string(symbols[5].line) == "file.d:3");
  CHECK_FALSE(module.FindSymbol("absent"));
  CHECK_FALSE(module.FindSymbol(0));
  CHECK(host.diagnostics.empty());
}

TEST_ON_BOTH("Daedalus: registered variables are used in place") {
  Host host(backend);
  bool flag = false;
  std::int8_t small = -1;
  double real = 1.5;
  std::int64_t wide[2] = {0, 5};
  std::string names[2] = {"a", "b"};
  const int fixed = 3;
  char text[8] = "chars";
  host.Register("Flag", &flag), host.Register("Small", &small), host.Register("Real", &real);
  host.Register("Wide", &wide), host.Register("Names", &names), host.Register("Fixed", &fixed);
  host.Register("Text", &text);
  Module module = Load(host, R"(func int F(var int i) {
    flag = 256; real *= 2; wide[0] = small - wide[i]; names[i] = text; small = 1; return names == "a" && fixed == 3; };)");
  CHECK(Must(Call(module, "F", 1)) == 1);
  CHECK((flag && real == 3 && wide[0] == -6 && small == 1 && names[1] == "chars"));
  CHECK(Why(Call(module, "F", 2)) == "index 2 is out of range for an array of 2");
  CHECK(Why(host.CompileDaedalus("func void F() { Fixed = 1; };")) == "'Fixed' cannot be assigned to");
}

TEST_ON_BOTH("Daedalus: host functions of every kind of signature") {
  Host host(backend);
  std::string seen;
  host.Register("Texts",
                [&](const char* a, std::string_view b, const std::string& c) { seen = a + (std::string(b) + c); });
  host.Register("Narrow", [](int value) { return static_cast<signed char>(value); });
  host.Register("Wide", [](std::int64_t value, double real) { return static_cast<double>(value) * real; });
  host.Register("Nothing", []() -> const char* { return nullptr; });
  host.Register("Seen", [&]() -> const std::string& { return seen; });
  host.Register("Sum", Sum);
  Module module = Load(host, R"(var string kept; func void F() {
    Texts("a", "b", "c"); kept = Seen(); Texts(kept, Nothing(), "d");
    Print(kept, Narrow(511), Wide(-3, 0.5), Sum(1, 20, 0.5, kept)); };)");
  CHECK(Call<void>(module, "F"));
  CHECK(host.printed == "abc -1 -1.5 24.5\n");
  CHECK(seen == "abcd");
}

TEST_ON_BOTH("Daedalus: a registered name matches exactly, then in any case, then through __index") {
  Host host(backend);
  host.Register("value", 1), host.Register("VALUE", 2), host.Register("Other", 3);
  Stack& stack = host.MainStack();
  stack.NewTable();
  stack.PushCFunction([](Stack& inner) { return inner.PushInteger(static_cast<int>(inner.ObjLen(2))), 1; });
  stack.SetField(-2, "__index");
  stack.SetMetatable(kGlobalsIndex);
  Module module = Load(host, "func void F() { Print(value, VALUE, OTHER, made_on_demand); };");
  CHECK(Call<void>(module, "F"));
  CHECK(host.printed == "1 2 3 14\n");
  CHECK(Why(host.CompileDaedalus("const int N = Value;")) == Has("spell it exactly"));
}

TEST_ON_BOTH("Daedalus: a module can have a table of its own as its environment") {
  Host host(backend);
  Stack& stack = host.MainStack();
  stack.NewTable();
  host.Push(stack, [](int value) { return value + 1; });
  stack.SetField(-2, "Next");
  Module module = Must(host.CompileDaedalus("func int F() { return Next(1); };", "mod", {-1}));
  CHECK(Must(Call(module, "F")) == 2);
  CHECK(Why(host.CompileDaedalus("func void F() { Print(1); };", "mod", {-1})) == Has("unknown name 'Print'"));
  CHECK(module.ExportAll());
  CHECK(Must(Must(host.CompileIn(-1, "F()")).Start()).Resume());
  CHECK(host.Output("F()") == Has("'F'"));
}

TEST_ON_BOTH("Daedalus: an external that nobody registered goes to the default handler") {
  Host host(backend);
  Module module = Load(host, R"(extern func int Far(var string s, var float f); extern func string Quiet();
    func int F() { return Far("text", 2) + (Quiet() == ""); };)");
  CHECK(Why(Call(module, "F")) == "'Quiet' is declared extern, but the host has not registered it");
  CHECK(module.OnMissingExternal([&](Stack& stack) {
    for (int index = 1; index <= stack.GetTop(); ++index) host.printed += std::string(*stack.ToString(index)) + ' ';
    return stack.PushInteger(41), stack.GetTop() > 2 ? 1 : 0;
  }));
  CHECK(Must(Call(module, "F")) == 42);
  CHECK(Must(Call(module, "Far", "direct", 0.5)) == 41);
  CHECK(host.printed == "Quiet Far text 2 Far direct 0.5 ");
}

TEST_ON_BOTH("Daedalus: the externs of an API file need not be registered") {
  const Files files = {
      {"api.d", "extern func int Far(var int n); extern func int Near(); extern var int v; extern const int N;"}};
  Host host(backend, ReadingFrom(files));
  host.Register("Near", [] { return 40; });
  const ModuleOptions options = {kGlobalsIndex, "api.d"};
  Module module =
      Must(host.CompileDaedalus("func int F() { v += 1; return Far(Near()) + Near() + v + N; };", "m", options));
  CHECK(Must(Call(module, "F")) == 42);
  CHECK(module.FindSymbol("v")->external);
  CHECK(Why(host.CompileDaedalus("func void F() { Far(); };", "m", options)) == Has("expected 1 argument"));
}

TEST_ON_BOTH("Daedalus: a host function fails the script by its Result or by throwing") {
  Host host(backend);
  host.Register("Refuse", []() -> Result<int> { return Fail("refused"); });
  host.Register("Throw", [] { throw std::runtime_error("thrown"); });
  Module module = Load(host, "func void A() {\nRefuse(); Print(1); };\nfunc void B() {\n\nThrow(); Print(2); };");
  CHECK(Call<void>(module, "A").Error().line == 2);
  const Result<> thrown = Call<void>(module, "B");
  CHECK((thrown.Error().line == 5 && thrown.Error().kind == ErrorKind::Exception));
  CHECK(host.printed.empty());
  CHECK(host.diagnostics.size() == 2);
}

TEST_ON_BOTH("Daedalus: pending values survive a host function that runs scripts, collects and moves the stack") {
  Host host(backend);
  Module module;
  host.Register("Make", [](int length) { return std::string(static_cast<std::size_t>(length), 'x'); });
  host.Register("Ext", [&](Stack& stack) {
    for (int count = 0; count < 10000; ++count) stack.PushInteger(Must(Call(module, "Clear")));
    return stack.Collect(), 1;
  });
  module = Load(host, R"(var string global; func int Clear() { global = ""; return 2; };
    func void Show(var string a, var int b, var string c) { Print(a, b, c); };
    func int F(var string given) {
      var string local; local = Make(2); global = Make(3);
      Show(global, Ext(), Make(4)); Print(Make(5), Ext(), local, given);
      return Ext() + 5; };)");
  CHECK(Must(Call(module, "F", "given")) == 7);
  CHECK(host.printed == "xxx 2 xxxx\nxxxxx 2 xx given\n");
}

TEST_ON_BOTH("Daedalus: a callback keeps its module alive, and NOFUNC gives an empty one") {
  Host host(backend);
  std::function<int(int)> kept;
  host.Register("Keep", [&](std::function<int(int)> callback) { kept = std::move(callback); });
  {
    Module module = Load(host, R"(func int Twice(var int n) { return 2 * n; }; func void Other() {};
      func void Give(var func f) { Keep(f); };)");
    CHECK(Call<void>(module, "Give", -1));
    CHECK_FALSE(kept);
    CHECK(Why(Call<void>(module, "Give", module.FindSymbol("Other")->number)) == Has("cannot be called as int(int)"));
    CHECK(Why(Call<void>(module, "Give", 999)) == "expected a function, but got the number 999");
    CHECK(Call<void>(module, "Give", module.FindSymbol("Twice")->number));
  }
  host.Collect();
  CHECK(kept(4) == 8);
  CHECK(Why(host.CompileDaedalus("func void F() { Keep(F); };")) == Has("'F' is not a function<int(int)>"));
}

TEST_ON_BOTH("Daedalus: one engine holds the same source twice, and a failed compile leaves nothing") {
  Host host(backend);
  CHECK_FALSE(host.CompileDaedalus("var int n; func int Next() { n += 1 return n; };"));
  const char* source = "var int n; func int Next() { n += 1; return n; };";
  Module first = Load(host, source);
  Module second = Load(host, source);
  CHECK(Must(Call(first, "Next")) + Must(Call(first, "Next")) == 3);
  CHECK(Must(Call(second, "Next")) == 1);
}

TEST_ON_BOTH("Daedalus: handles that outlive their engine give errors") {
  Host host(backend);
  Module module = Load(host, "class C { var int n; }; instance one(C) {}; func int F() { return 1; };");
  const auto function = Must(module.GetFunction<int()>("F"));
  const Instance one = Must(module.Create("one"));
  CHECK(Must(function()) == 1);
  host.Close();
  CHECK(Why(function()) == Has("closed"));
  CHECK(Why(module.Reload()) == Has("closed"));
  CHECK(Why(one.Get<int>("n")) == Has("closed"));
  CHECK((!one && module.Symbols().empty() && module.UsedBackend() == Backend::Auto));
}

TEST_ON_BOTH("Daedalus: a run survives the loss of its last handle") {
  Host host(backend);
  Function<int()> function;
  host.Register("Drop", [&] { function = {}, host.Collect(); });
  function = Must(Load(host, "var int n; func int F() { Drop(); n += 3; return n; };").GetFunction<int()>("F"));
  CHECK(Must(function()) == 3);
}

TEST_ON_BOTH("Daedalus: a Function's later calls, which take a shorter way, warn and fail as its first does") {
  Options options;
  options.limits.callDepth = 5;
  Host host(backend, options);
  host.Register("Throw", [] { throw std::runtime_error("thrown"); });
  Module module = Load(host, R"(class C { var int n; }; var C nobody;
    func int Down(var int n) { var int kept; kept += 1; if n > 0 { return Down(n - 1); }; return kept; };
    func int F(var int how) { if how == -1 { return nobody.n; }; if how == -2 { Throw(); }; return Down(how); };)");
  const auto function = Must(module.GetFunction<int(int)>("F"));
  CHECK(Must(function(0)) == 1);
  CHECK(Must(function(-1)) == 0);
  REQUIRE(host.diagnostics.size() == 1);
  CHECK(host.diagnostics[0].severity == Severity::Warning);
  CHECK(Why(function(-2)) == "thrown");
  CHECK(function(5).Error().backtrace.size() == 6);
  CHECK(function(4));
  CHECK(host.diagnostics.size() == 3);
}

TEST_ON_BOTH("Daedalus: the literal format of a C library function is checked") {
  Host host(backend);
  host.Register("printf", std::printf);
  host.Register("sscanf", std::sscanf);
  const auto compile = [&](const std::string& call) {
    return host.CompileDaedalus("func int F() { return " + call + "; };");
  };
  CHECK(Why(compile(R"(printf("%s", 5))")) == "'%s' in the format needs string, but got int");
  CHECK(Why(compile(R"(printf("%f", 1))")) == "'%f' in the format needs float, but got int");
  CHECK(Why(compile(R"(printf("%d %d", 1))")) == "'%d' in the format has no argument");
  CHECK(Why(compile(R"(sscanf("1", "%d", 0))")) == Has("needs an address"));
  // With a precision of 0, a zero prints as nothing.
  Module module = Must(compile(R"(printf("%.0d%.0lld%.0s", 0, 0, "text"))"));
  CHECK(Must(Call(module, "F")) == 0);
}
