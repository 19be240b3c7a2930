// scriptengine run.
#include "run.h"

#include <cstdio>
#include <utility>

#include "daedalus/runtime/state.h"
#include "reports.h"
#include "sources.h"
#include "support/files.h"
#include "terminal.h"
#include "untested_compiles.h"
#include "watch.h"

namespace runner {
namespace {

// Reads from the disk, and adds each file to the list.
scriptengine::FileLoader NotingLoader(std::vector<std::string>& readFiles) {
  const auto read = [&readFiles](const std::string& path) {
    readFiles.push_back(path);
    return scriptengine::detail::ReadFromDisk(path, scriptengine::Limits().sourceBytes);
  };
  return {read, scriptengine::detail::ListOnDisk};
}

// `compile` gives the Result of a Script or Module, and `run` runs that.
template <class Compile, class Start>
int RunProgram(const CommandLine& line, const Compile& compile, const Start& run) {
  Watcher watcher;
  scriptengine::Options options = line.options;
  if (line.watch) {
    options.files = watcher.Loader();
    std::setvbuf(stdout, nullptr, _IONBF, 0);  // The process never ends, so nothing may wait in a buffer.
  }
  std::vector<std::string> readFiles = line.files;
  if (!line.profile.empty()) options.profile = true;
  if (!line.coverage.empty()) options.coverage = true;
  if (options.profile || options.coverage) options.files = NotingLoader(readFiles);
  if (!MayWriteReports(line, readFiles)) return kWrongUsage;
  scriptengine::Engine engine(options);
  engine.OnDiagnostic(Show);
  engine.OpenStandard();
  NoteUntestedCompiles(engine);
  auto program = compile(engine, line.files[0]);
  if (!line.watch) {
    if (!MayWriteReports(line, readFiles)) return kWrongUsage;
    const bool hasWorked = program && run(*program) && !UntestedCompileFailed();
    if (!MayWriteReports(line, readFiles)) return kWrongUsage;  // The script may have compiled others.
    return WriteReports(line, engine) && hasWorked ? kSuccess : kScriptError;
  }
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

// The clock goes on without any sleeping, until no task can become due. A task that fails does not stop the others.
scriptengine::Result<> RunTasks(scriptengine::Module& module) {
  const auto& state = *scriptengine::detail::Access::HandleOf(module).As<scriptengine::detail::daedalus::State>();
  scriptengine::Result<> outcome;
  while (state.tasks.MayBecomeDue()) {
    scriptengine::Result<> frame = module.Update(1.0 / 60);
    if (outcome) outcome = std::move(frame);
  }
  return outcome;
}

}  // namespace

scriptengine::Result<> CallMain(scriptengine::Module& module) {
  if (module.FindSymbol("main").value_or(scriptengine::SymbolInfo()).isTask) {
    const auto started = module.Start("main");
    return started ? RunTasks(module) : started.Propagate();
  }
  const auto entry = module.GetFunction<void()>("main");
  const scriptengine::Result<> called = entry ? (*entry)() : entry.Propagate();
  return called ? RunTasks(module) : called;
}

int Run(const CommandLine& line) {
  if (IsDaedalus(line.files[0])) return RunProgram(line, CompileModule, CallMain);
  return RunProgram(line, CompileSequence, [](scriptengine::Script& script) { return script.Run(); });
}

}  // namespace runner
