// What the front end keeps for tools: the names that it resolves, the extent of each node, and a compile that has
// failed.
#include <string>
#include <vector>

#include "daedalus/compile.h"
#include "daedalus/program.h"

using namespace scriptengine;
using namespace scriptengine::detail;

namespace {

// Notes each declaration as "name", and each use as "name>line of its declaration".
struct Heard final : daedalus::NameObserver {
  void OnName(daedalus::Word name, const daedalus::Symbol& symbol, Role role) override {
    names.push_back({name, &symbol, role});
  }

  std::string Text(const daedalus::Unit& unit) const {
    std::string text;
    for (const auto& [name, symbol, role] : names) {
      const SourceFile& file = unit.sources.FileAt(name.position);
      CHECK(file.text.substr(name.position - file.start, name.text.size()) == name.text);
      text += std::string(text.empty() ? "" : " ") + std::string(name.text);
      if (role == Role::Use) text += ">" + std::to_string(unit.sources.LineAt(symbol->position));
    }
    return text;
  }

  struct Name {
    daedalus::Word word;
    const daedalus::Symbol* symbol;
    Role role;
  };
  std::vector<Name> names;
};

daedalus::State& StateOf(const Module& module) { return *Access::HandleOf(module).As<daedalus::State>(); }

// The text of a node, and then in braces that of its children.
std::string Extents(const daedalus::Node& node, const SourceFile& file) {
  std::string text(file.text.substr(node.position - file.start, node.end - node.position));
  if (!node.first) return text;
  text += "=>{";
  for (const daedalus::Node& child : Children(node)) text += Extents(child, file) + (child.next ? " | " : "}");
  return text;
}

}  // namespace

TEST_ON_BOTH("an analysis hears each name once, with the symbol that it means") {
  test::Host host(backend);
  const Module module = test::Load(host, "");
  Heard heard;
  const Handle handle = test::Must(
      daedalus::Compiler::Analyse(StateOf(module),
                                  std::string_view("const int SIZE = 2;\n"
                                                   "class Npc { var int hp[SIZE]; var func use; };\n"
                                                   "func int Roll(var int size) { return SIZE; };\n"
                                                   "instance Ada(Npc) { hp[1] = Roll(size); use = Roll(); };\n"
                                                   "func void Heal() { ada.HP[0] += 1; };\n"),
                                  heard));
  CHECK(heard.Text(*handle.As<daedalus::Unit>()) ==
        "SIZE Npc SIZE>1 hp use Roll size Npc>2 Ada Heal "
        "SIZE>3 hp>2 size>1 Roll>3 use>2 Roll>3 ada>4 HP>2");
  CHECK(module.Symbols().empty());
}

TEST_ON_BOTH("an analysis keeps the symbols of a program with errors, and leaves the module as it was") {
  test::Host host(backend);
  Module module = test::Load(host, "func int Answer() { return 42; };");
  std::vector<int> lines;
  host.OnDiagnostic([&](const Diagnostic& diagnostic) { lines.push_back(diagnostic.line); });
  Heard heard;
  const Handle handle =
      test::Must(daedalus::Compiler::Analyse(StateOf(module),
                                             std::string_view("var int gold;\n"
                                                              "func void Broken() { gold = ; };\n"
                                                              "func int Answer() { return gold + \"coins\"; };\n"),
                                             heard));
  StateOf(module).runtime.heap.Collect();
  const auto& unit = *handle.As<daedalus::Unit>();
  CHECK(lines == std::vector{2, 3});
  CHECK(heard.Text(unit) == "gold Broken Answer gold>1");
  CHECK(unit.symbols.Global("Answer")->number == module.FindSymbol("Answer")->number);
  CHECK(*test::Call(module, "Answer") == 42);
  CHECK_FALSE(module.FindSymbol("gold"));
}

TEST_ON_BOTH("each node of a tree knows where its text starts and ends") {
  test::Host host(backend);
  const Module module = test::Load(host, "var int a[2]; func int F(var int n) { a[n] = -n + F(1); return 0; };");
  daedalus::Unit& unit = daedalus::Unit::Current(StateOf(module));
  daedalus::CheckContext context(unit, nullptr, nullptr);
  const daedalus::Node* block = daedalus::Checker(context).Check(*unit.symbols.Global("F"));
  REQUIRE(block);
  CHECK(Extents(*block->first, unit.sources.Files()[0]) ==
        "a[n] = -n + F(1)=>{a[n]=>{a | [n]=>{n}} | -n + F(1)=>{-n=>{n} | F(1)=>{F | (1)=>{1}}}}");
}

TEST_ON_BOTH("the host can set a kept local before its function has ever run") {
  test::Host host(backend);
  Module module =
      test::Load(host, "func int Next() { var int calls; var int step; step = 1; calls += step; return calls; };");
  const int calls = module.FindSymbol("Next")->number + 1;
  REQUIRE(module.FindSymbol(calls)->name == "calls");
  CHECK(*module.Get<int>(calls) == 0);
  CHECK(module.Set(calls, 40));
  CHECK(test::Why(module.Set(calls + 1, 5)) == "'step' is a local that keeps no value");
  CHECK(*test::Call(module, "Next") == 41);
}
