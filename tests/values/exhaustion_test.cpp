// Refuses the Nth allocation of a typical compile and run, for every N. The outcome is the usual one or a memory
// error, the same engine then does the whole job, and all memory comes back.
#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "host.h"
#include "values/heap_fixture.h"

namespace values_test {
namespace {

using Job = Result<> (*)(Engine& engine);

void RefuseEveryAllocation(Backend backend, const test::Files& files, Job job, const std::string& expected) {
  // One refusal can be overcome by collecting; two fail one request; the last fails all that follow.
  for (const std::size_t refusals : {std::size_t{1}, std::size_t{2}, SIZE_MAX / 2}) {
    std::size_t failures = 0;
    for (std::size_t nth = 0, requests = 1; nth < requests; ++nth) {
      CAPTURE(refusals);
      CAPTURE(nth);
      TestAllocator allocator;
      allocator.refuseFrom = nth;
      allocator.refuseTo = nth + refusals;
      Options options = test::ReadingFrom(files);
      options.backend = backend;
      options.allocator = allocator.Functions();
      test::Transcript transcript;
      Engine engine(options);
      engine.OnPrint([&](std::string_view line) { transcript.printed += line; });
      engine.OnDiagnostic([&](const Diagnostic& diagnostic) { transcript.diagnostics.push_back(diagnostic); });

      const Result<> result = job(engine);
      if (transcript.diagnostics.empty()) {
        CHECK(result);
        CHECK(transcript.printed == expected);
      } else {
        ++failures;
        CHECK_MESSAGE(transcript.diagnostics[0].kind == ErrorKind::Memory, transcript.diagnostics[0].ToString());
      }
      requests = allocator.requests + (allocator.requests > nth ? 1 : 0);

      allocator.refuseFrom = SIZE_MAX;
      transcript = {};
      CHECK(job(engine));
      CHECK(transcript.printed == expected);
      CHECK(transcript.diagnostics.empty());
      engine.Close();
      CHECK(allocator.held == 0);
    }
    CHECK(failures > 20);
  }
}

Result<> RegisterHost(Engine& engine) {
  static int width = 0;
  const std::string separator = " and ";
  const auto both = [separator](const std::string& a, const std::string& b) { return a + separator + b; };
  const auto callBack = [](const Function<void()>& function) { return function(); };
  const auto triple = [](int value) { return 3 * value; };
  for (const Result<>& step :
       {engine.OpenStandard(), engine.Register("Width", &width), engine.Register("Same", ReturnArguments),
        engine.Register("Both", both), engine.Register("CallBack", callBack),
        engine.RegisterAddress("Triple", +triple, "int(int)")}) {
    if (!step) return step;
  }
  return {};
}

Result<> SequenceJob(Engine& engine) {
  if (Result<> registered = RegisterHost(engine); !registered) return registered;
  Result<Script> script = engine.CompileFile("main.seq");
  if (!script) return script.Propagate();
  if (Result<> ran = script->Run(); !ran) return ran;
  if (Result<> reloaded = script->Reload(); !reloaded) return reloaded;
  Result<Coroutine> coroutine = script->Start("Waits");
  if (!coroutine) return coroutine.Propagate();
  if (Result<> resumed = coroutine->Resume(); !resumed) return resumed;
  return coroutine->Resume("handed");
}

Result<> DaedalusJob(Engine& engine) {
  if (Result<> registered = RegisterHost(engine); !registered) return registered;
  Result<Module> module = engine.CompileDaedalusFile("main.src");
  if (!module) return module.Propagate();
  const Result<Instance> apple = module->Create("Apple");
  if (!apple) return apple.Propagate();
  const Result<Function<int(int)>> main = module->GetFunction<int(int)>("Main");
  if (!main) return main.Propagate();
  if (const Result<int> ran = (*main)(2); !ran) return ran.Propagate();
  if (Result<> reloaded = module->Reload(); !reloaded) return reloaded;
  if (Result<> exported = module->Export("Main", "Exported"); !exported) return exported;
  Result<Script> script = engine.Compile("Print(Exported(1))");
  return script ? script->Run() : script.Propagate();
}

Result<> Edition2Job(Engine& engine) {
  if (Result<> registered = RegisterHost(engine); !registered) return registered;
  if (Result<> registered = engine.Register("Echo", [](std::vector<std::string> words) { return words; }); !registered)
    return registered;
  Result<Module> module = engine.CompileDaedalusFile("main.d");
  if (!module) return module.Propagate();
  const auto main = module->GetFunction<std::vector<int>(const std::vector<std::string>&)>("Main");
  if (!main) return main.Propagate();
  if (const Result<std::vector<int>> ran = (*main)({"b", "aa"}); !ran) return ran.Propagate();
  if (Result<> reloaded = module->Reload(); !reloaded) return reloaded;
  const Result<std::vector<int>> ran = (*main)({"c"});
  return ran ? Result<>() : ran.Propagate();
}

}  // namespace

TEST_ON_BOTH("memory: a sequence script's Nth allocation may fail, for every N") {
  const test::Files files = {{"main.seq",
                              "Tries {0} Kept [32] List {1, \"text\", Inner {2.5}}\n"
                              "<Again> Add(Tries, 1) SaveResult_p(Tries) Less(Tries, 3) JumpIfNotZero_p(Again)\n"
                              "Set_p(Width, Triple(Tries)) Both(\"salt\", \"pepper\") SaveResult_p(Kept)\n"
                              "Declare_pi(\"Shared\", Tries) NewVar_pi(\"Made\", 8)\n"
                              "Compile_pp(\"part.seq\", \"Part\") Part() CallBack(Report) Return()\n"
                              "<Report> Print(Width, Kept, Same(\"value\", Inner)) Return()\n"
                              "<Waits> Deeper() Print(Kept) Return() <Deeper> Yield() SaveResult_p(Kept)"},
                             {"part.seq", "Print(Shared)"}};
  RefuseEveryAllocation(backend, files, SequenceJob, "3\n9 salt and pepper value\nhanded\n");
}

TEST_ON_BOTH("memory: a Daedalus program's Nth allocation may fail, for every N") {
  const test::Files files = {
      {"main.src", "items.d\nmain.d\n"},
      {"items.d",
       "class Item { var int value; var string name; var Item next; };\n"
       "const string KINDS[2] = {\"red\", \"green\"};\n"
       "prototype Food(Item) { value = Triple(2); };\n"
       "instance Apple(Food) { name = Both(KINDS[0], KINDS[1]); next = this; };"},
      {"main.d",
       "var int total;\n"
       "func string Name(var int depth) { if depth == 0 { return Apple.next.name; }; return Name(depth - 1); };\n"
       "func int Main(var int times) {\n"
       "  while times > 0 { total += Apple.value; times -= 1; };\n"
       "  Width = total; Print(Both(Name(2), \"ripe\"), Width); return total;\n"
       "};"}};
  RefuseEveryAllocation(backend, files, DaedalusJob, "red and green and ripe 12\nred and green and ripe 18\n18\n");
}

TEST_ON_BOTH("memory: the Nth allocation of a program of edition 2 may fail, for every N") {
  const test::Files files = {{"main.d", R"(edition 2;
    enum Mood { Calm }
    class Shop { var map<string, list<int>> stock = ["egg": [1]]; func string Name() { return "shop"; } func void Open() { } }
    class Inn(Shop) { override func string Name() { return "inn " + super.Name(); } }
    instance Star(Inn) { stock["ale"] = kRow; }
    const kRow = [2, 3];
    var log = [$"{Mood.Calm}"];
    func bool Longer(string a, string b) { return a.Length > b.Length; }
    func list<int> Main(list<string> words) {
      const string kNames[2] = ["x", "y"];
      var list<int> rows[2];
      var name = Star.Name;
      words.Sort(Longer);
      words.Sort();
      for word in Echo(words) { switch word { case "c" { log.Insert(0, word.Upper()); } default { log.Add(word); } } }
      CallBack(Star.Open);
      Print(name(), new Star.stock.Copy().Keys().Join("+"), log.Join(" ").Replace("a", "o").Split(" ").Length, log[0], kNames[1]);
      return rows[1];
    })"}};
  RefuseEveryAllocation(backend, files, Edition2Job, "inn shop egg+ale 3 Calm y\ninn shop egg+ale 4 C y\n");
}

}  // namespace values_test
