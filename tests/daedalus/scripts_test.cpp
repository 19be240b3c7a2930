// Runs each .d file in tests/scripts: every function whose name starts with Case, in order, so that a file can fail
// several times. After each, frames of a quarter of a second pass until no task is left.
// Those in a folder named lenient are compiled with that option.
#include "daedalus/program.h"
#include "script_files.h"

using namespace scriptengine;

namespace {

test::Transcript RunModule(Backend backend, const std::string& path, const std::string& source) {
  Options options;
  options.lenient = path.find("/lenient/") != std::string::npos;
  test::Host host(backend, options);
  Module module;
  int shared = 10;
  host.Register("Shared", &shared);
  host.Register("Seven", 7);
  host.Register("Half", 0.5);
  host.Register("Trace", [&](int value) { return host.printed += std::to_string(value) + '\n', value; });
  host.Register("Join", [](std::string left, std::string_view right) { return left.append(right); });
  host.Register("Apply", [](const Function<int(int)>& function, int value) { return function(value); });
  host.Register("Name", [&](int number) { return module.FindSymbol(number).value_or(SymbolInfo()).name; });
  host.Register("InstanceAt", [&](int number) { return module.Get<RawInstance*>(number); });
  host.Register("Create", [&](int number) { test::Must(module.Create(number)); });
  // These two give their argument back after the frame.
  std::vector<std::function<void()>> answers;
  const auto echo = [&](auto value) {
    answers.emplace_back([task = host.CurrentCoroutine(), value]() mutable { task.Resume(value); });
    return Pause();
  };
  host.Register("Echo", [&](int value) { return echo(value); });
  host.Register("EchoText", [&](const std::string& text) { return echo(text); });
  if (const Result<Module> compiled = host.CompileDaedalus(source, path)) {
    module = *compiled;
    CHECK(module.UsedBackend() == backend);
    for (const SymbolInfo& symbol : module.Symbols()) {
      if (symbol.name.rfind("Case", 0) != 0) continue;
      if (symbol.isTask) {
        module.Start(symbol.name);
      } else {
        test::Call<void>(module, symbol.name.c_str());
      }
      for (int frame = 0; frame < 200 && !module.Tasks().empty(); ++frame) {
        module.Update(0.25);
        for (const auto& answer : std::exchange(answers, {})) answer();
      }
      CHECK(module.Tasks().empty());
    }
    CHECK(module.TranslateAll());
  }
  return host;
}

}  // namespace

TEST_ON_BOTH("Daedalus files do what their comments expect, however they are saved") {
  test::CheckScriptFiles({".d", "//", RunModule}, backend);
}
