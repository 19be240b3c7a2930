// scriptengine run.
#include <cstdio>
#include <utility>

#include "command_line.h"
#include "sources.h"
#include "terminal.h"
#include "untested_compiles.h"
#include "watch.h"

namespace runner {
namespace {

// `compile` gives the Result of a Script or Module, and `run` runs that.
template <class Compile, class Start>
int RunProgram(const CommandLine& line, const Compile& compile, const Start& run) {
  Watcher watcher;
  scriptengine::Options options = line.options;
  if (line.watch) {
    options.files = watcher.Loader();
    std::setvbuf(stdout, nullptr, _IONBF, 0);  // The process never ends, so nothing may wait in a buffer.
  }
  scriptengine::Engine engine(options);
  engine.OnDiagnostic(Show);
  engine.OpenStandard();
  NoteUntestedCompiles(engine);
  auto program = compile(engine, line.files[0]);
  if (!line.watch) return program && run(*program) && !UntestedCompileFailed() ? kSuccess : kScriptError;
  bool isCurrent = true;
  watcher.Repeat(engine, [&] {
    if (!std::exchange(isCurrent, false)) {
      if (program && !program->Reload(scriptengine::Losses::Accept)) return;
      if (!program) program = compile(engine, line.files[0]);
    }
    if (program) run(*program);
  });
}

scriptengine::Result<scriptengine::Module> CompileModule(scriptengine::Engine& engine, const std::string& file) {
  return engine.CompileDaedalusFile(file);
}

scriptengine::Result<> CallMain(scriptengine::Module& module) {
  const auto entry = module.GetFunction<void()>("main");
  return entry ? (*entry)() : entry.Propagate();
}

}  // namespace

int Run(const CommandLine& line) {
  if (IsDaedalus(line.files[0])) return RunProgram(line, CompileModule, CallMain);
  return RunProgram(line, CompileSequence, [](scriptengine::Script& script) { return script.Run(); });
}

}  // namespace runner
