// What the host of a game with several editions and mods needs: one struct for all of them, a handler for the
// externals that it has not written yet, the places that call a function, and lists that name missing files.
#include <algorithm>
#include <array>
#include <filesystem>
#include <string>
#include <vector>

#include "daedalus/program.h"

using namespace scriptengine;
using namespace test;

namespace {

struct Npc {
  std::array<std::string, 3> name;
  int aivar[4] = {-1, -1, -1, -1};
  int hitChance = -1;
};

std::vector<Member<Npc>> MembersOfNpc() {
  std::vector<Member<Npc>> members;
  members.emplace_back(std::string("na") + "me", &Npc::name);
  members.emplace_back("aivar", &Npc::aivar);
  members.push_back(Member<Npc>("hitChance", &Npc::hitChance).Optional());
  return members;
}

constexpr const char* kFirstGame = R"(class C_NPC { var string name[2]; var int aivar[2]; };
    instance Ada(C_NPC) { name[1] = "Ada"; aivar[1] = 7; };
    func void Put(var int at) { Ada.aivar[at] = 1; };)";
constexpr const char* kSecondGame = R"(class C_NPC { var int hitChance; var string name[3]; var int aivar[4]; };
    instance Ada(C_NPC) { hitChance = 30; aivar[3] = 9; };)";

Options Lenient(Options options = {}) {
  options.lenient = true;
  return options;
}

std::string Shown(const CallSite& site) {
  std::string text = site.file + ":" + std::to_string(site.line) + " " + site.caller + "(";
  for (const CallArgument& argument : site.arguments) {
    text += argument.name + "=";
    if (argument.type == SymbolType::Void) text += "?";
    if (argument.type == SymbolType::Int) text += std::to_string(argument.integer);
    if (argument.type == SymbolType::Func) text += "#" + std::to_string(argument.integer);
    if (argument.type == SymbolType::Float) text += std::to_string(argument.real);
    if (argument.type == SymbolType::String) text += '"' + argument.text + '"';
    text += " ";
  }
  return text + ")" + site.comment + "\n";
}

std::string ShownCalls(const Module& module, SymbolKey function) {
  std::string text;
  for (const CallSite& site : Must(module.CallsOf(function))) text += Shown(site);
  return text;
}

}  // namespace

TEST_ON_BOTH("Daedalus: one struct serves classes with shorter arrays and fewer members") {
  Host host(backend);
  Module first = Load(host, kFirstGame);
  REQUIRE(first.Bind("C_NPC", MembersOfNpc()));
  Npc ada;
  REQUIRE(first.Create("Ada", &ada));
  CHECK(ada.name[1] == "Ada");
  CHECK((ada.aivar[0] == 0 && ada.aivar[1] == 7 && ada.aivar[2] == -1 && ada.hitChance == -1));
  CHECK(Why(Call<void>(first, "Put", 2)) == "index 2 is out of range for an array of 2");

  Module second = Load(host, kSecondGame);
  REQUIRE(second.Bind("C_NPC", MembersOfNpc()));
  Npc other;
  REQUIRE(second.Create("Ada", &other));
  CHECK((other.hitChance == 30 && other.aivar[3] == 9));
}

TEST_ON_BOTH("Daedalus: a host's array may not be shorter, and an optional member that is there must fit") {
  Host host(backend);
  CHECK(Why(Load(host, "class C { var int aivar[5]; };").Bind<Npc>("C", {{"aivar", &Npc::aivar}})) ==
        Has("is int[5], but the host's is int[4]"));
  Module module = Load(host, "class C { var float hitChance; };");
  CHECK(Why(module.Bind<Npc>("C", {Member<Npc>("hitChance", &Npc::hitChance).Optional()})) == Has("is float"));
  CHECK(Why(module.Bind<Npc>("C", {{"aivar", &Npc::aivar}})) == Has("has no member 'aivar'"));
}

TEST_ON_BOTH("Daedalus: a reload binds an optional member that comes, and lets one go") {
  Host host(backend);
  Module module = Load(host, kFirstGame);
  REQUIRE(module.Bind("C_NPC", MembersOfNpc()));
  host.Collect();
  REQUIRE(module.Reload(kSecondGame));
  Npc ada;
  REQUIRE(module.Create("Ada", &ada));
  CHECK(ada.hitChance == 30);
  module.Forget(&ada);
  REQUIRE(module.Reload(kFirstGame));
  REQUIRE(module.Create("Ada", &ada));
  CHECK(ada.aivar[1] == 7);
}

TEST_ON_BOTH("Daedalus: OnMissingExternal takes the externs of the API file, also in code that has been made") {
  const Files files = {{"api.d", R"(extern func int Roll(var int sides, var string why); extern func string Title();
                                    extern func instance Nearest(); extern func void Install();)"}};
  Host host(backend, ReadingFrom(files));
  Module module;
  const auto handler = [&](Stack& stack) {
    for (int index = 1; index <= stack.GetTop(); ++index) host.printed += std::string(*stack.ToString(index)) + ' ';
    stack.PushInteger(4);
    return stack.GetTop() > 2 ? 1 : 0;
  };
  host.Register("Install", [&] { return module.OnMissingExternal(handler); });
  module =
      Must(host.CompileDaedalus(R"(func int F() { return Roll(6, "luck") + (Title() == "") + (Nearest() == NULL); };
      func int G() { var int before; before = F(); Install(); return before * 10 + F(); };)",
                                "module", {kGlobalsIndex, "api.d"}));
  CHECK(Must(Call(module, "G")) == 26);
  CHECK(host.printed == "Nearest Title Roll 6 luck ");
  REQUIRE(module.OnMissingExternal(nullptr));
  CHECK(Must(Call(module, "F")) == 2);
}

TEST_ON_BOTH("Daedalus: CallsOf gives each call with its place, constants and comment") {
  const Files files = {{"all.src", "a.d\nb.d"},
                       {"a.d",
                        "class C { var func f; }; instance self(C); const int K = 2; const int LATER = 1;\r\n"
                        "func int Say(var C who, var string id, var float n) { LATER = 2; };\r\n"
                        "const string ID = \"id\"; const func Alias = Say;\r\n"
                        "func void Talk(var int n) {\r\n"
                        "  Say(self, \"a//b\", K * 2); //Hello, \xE4! \r\n"
                        "  // Say(self, \"gone\", 0); //Gone\r\n"
                        "  alias(NULL, ID, Say(self, \"\", LATER)); /* // no */ // Both // of them\r\n"
                        "  Say(self, \"two\",\r\n"
                        "      n); // On the last line\r\n"
                        "  return; Say(self, \"dead\", K); /* // open\r\n */\r\n"
                        "};"},
                       {"b.d", "instance one(C) { f = Say(); NOTE(Talk); note(1.5 < 2); };"}};
  Host host(backend, ReadingFrom(files));
  host.Register("Note", [](int) {});
  host.Register("Unused", [] {});
  const Module module = Must(host.CompileDaedalusFile("all.src"));
  const std::string expected =
      "a.d:5 Talk(self=? =\"a//b\" =4.000000 )Hello, \xE4!\n"
      "a.d:7 Talk(=? ID=\"id\" =? )Both // of them\n"
      "a.d:7 Talk(self=? =\"\" LATER=? )Both // of them\n"
      "a.d:8 Talk(self=? =\"two\" n=? )On the last line\n"
      "a.d:10 Talk(self=? =\"dead\" K=2.000000 )\n";
  CHECK(ShownCalls(module, "SAY") == expected);
  CHECK(ShownCalls(module, "Alias") == expected);
  CHECK(ShownCalls(module, module.FindSymbol("Say")->number) == expected);
  const std::string talk = std::to_string(module.FindSymbol("Talk")->number);
  CHECK(ShownCalls(module, "nOTE") == "b.d:1 one(Talk=" + talk + " )\nb.d:1 one(=1 )\n");
  CHECK(ShownCalls(module, "Unused").empty());
  CHECK(Why(module.CallsOf("Sai")) == "there is no symbol named 'Sai'; did you mean 'Say'?");
  CHECK(Why(module.CallsOf("K")) == "'K' is a constant, not a function");
}

TEST_ON_BOTH("Daedalus lenient: a line of a list that names no file is skipped") {
  const Files files = {{"all.src", "gone.d\nnowhere\\*.d\na.d"}, {"a.d", "const int N = 3;"}};
  Host strict(backend, ReadingFrom(files));
  const Result<Module> refused = strict.CompileDaedalusFile("all.src");
  CHECK(Why(refused) == Has("cannot read 'gone.d'"));
  CHECK(Why(refused) == Has("'lenient' would accept this"));
  CHECK(refused.Error().kind == ErrorKind::File);

  Host host(backend, Lenient(ReadingFrom(files)));
  CHECK(Must(Must(host.CompileDaedalusFile("all.src")).Get<int>("N")) == 3);
  REQUIRE_FALSE(host.diagnostics.empty());
  CHECK(host.diagnostics[0].severity == Severity::Warning);
  CHECK(host.diagnostics[0].line == 1);
  CHECK(host.diagnostics[0].message == Has("the line is skipped"));
  CHECK(Why(host.CompileDaedalusFile("gone.src")) == Has("cannot read 'gone.src'"));
}

TEST_ON_BOTH("Daedalus lenient: a file that is there but cannot be read is not skipped") {
  Options options = Lenient();
  options.files.read = [](const std::string& path) -> Result<std::string> {
    if (path == "all.src") return std::string("A.D");
    return Fail("the archive is damaged");
  };
  options.files.list = [](const std::string&) { return std::vector<std::string>{"all.src", "a.d"}; };
  Host host(backend, options);
  CHECK(Why(host.CompileDaedalusFile("all.src")) == "cannot read 'a.d': the archive is damaged");
}

TEST_ON_BOTH("Daedalus lenient: a reference of the wrong class never reaches the host as its struct") {
  Host host(backend, Lenient());
  host.Register("Hit", [](Npc& npc) { return npc.hitChance; });
  Module module = Load(host, R"(class C_NPC { var int hitChance; }; class C_Item { var string name; };
      extern func int Hit(var C_NPC npc); instance Apple(C_Item);
      func int F() { return Hit(Apple); };)");
  REQUIRE(module.Bind<Npc>("C_NPC", {{"hitChance", &Npc::hitChance}}));
  REQUIRE(module.Create("Apple"));
  CHECK(Why(Call(module, "F")) == Has("C_Item"));
}

TEST_ON_BOTH("Daedalus: a name that the host registers keeps 2e+1 a sum, and takes no keyword's place") {
  Host host(backend, Lenient());
  host.Register("2e", 5);
  host.Register("null", 1);
  host.Register("break", 1);
  Module module = Load(host, "var instance r; func int F() { while 1 { break; }; return 2e+1 + (r == null); };");
  CHECK(Must(Call(module, "F")) == 7);
}

TEST_ON_BOTH("Daedalus: each lenient construct is otherwise an error that says so") {
  int files = 0;
  for (const auto& entry : std::filesystem::directory_iterator("tests/scripts/daedalus/lenient")) {
    const std::string path = entry.path().generic_string();
    CAPTURE(path);
    Host host(backend);
    for (const char* name : {"Create", "Join"}) host.Register(name, [](Stack&) { return 0; });
    CHECK_FALSE(host.CompileDaedalusFile(path));
    CHECK(std::any_of(host.diagnostics.begin(), host.diagnostics.end(), [](const Diagnostic& diagnostic) {
      return diagnostic.severity == Severity::Error && diagnostic.message == Has("'lenient' would accept this");
    }));
    ++files;
  }
  CHECK(files > 0);
}
