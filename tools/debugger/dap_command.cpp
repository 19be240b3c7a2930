// scriptengine dap. It launches one program, as `scriptengine run` would.
#include <cstdlib>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <stdexcept>

#include "../runner/run.h"
#include "../runner/sources.h"
#include "../runner/untested_compiles.h"
#include "dap_session.h"

namespace runner {
namespace {

using namespace scriptengine;
using protocol::Json;

class Launcher {
 public:
  Launcher()
      : session_(protocol::ReadStandardInput(dap::kLargestMessage, [this] { Wake(); }),
                 {"launch", [this](const Json& arguments) { return Launch(arguments); }, protocol::WriteStandardOutput,
                  [] { std::_Exit(kSuccess); }}) {}

  // The process ends when the client goes, which may be in the middle of a script.
  [[noreturn]] void Serve() {
    constexpr std::chrono::milliseconds kPatience(50);
    while (!session_.IsReady()) session_.Poll(kPatience);
    const bool hasWorked = (module_ ? CallMain(*module_) : script_->Run()) && !UntestedCompileFailed();
    session_.SendEvent("exited", {{"exitCode", hasWorked ? kSuccess : kScriptError}});
    session_.SendEvent("terminated");
    for (;;) session_.Poll(kPatience);
  }

 private:
  void Wake() {
    const std::lock_guard lock(mutex_);
    if (debugger_) debugger_->Wake();
  }

  template <class T>
  static T Take(Result<T> result) {
    if (!result) throw std::runtime_error(result.Error().ToString());
    return *result;
  }

  std::shared_ptr<Debugger> Launch(const Json& arguments) {
    const std::map<std::string, Backend> backends = {
        {"auto", Backend::Auto}, {"jit", Backend::Jit}, {"interpreter", Backend::Interpreter}};
    const std::string backend = arguments.value("backend", "auto");
    const std::string program = arguments.value("program", "");
    if (backends.count(backend) == 0)
      throw std::runtime_error("'backend' is auto, jit or interpreter, not '" + backend + "'");
    if (program.empty()) throw std::runtime_error("'launch' needs a 'program'");
    Options options;
    options.backend = backends.at(backend);
    options.lenient = arguments.value("lenient", false);
    options.debug = true;
    Engine& engine = engine_.emplace(options);
    engine.OnDiagnostic(
        [this](const Diagnostic& diagnostic) { session_.SendOutput("stderr", diagnostic.ToString() + '\n'); });
    engine.OnPrint([this](std::string_view line) { session_.SendOutput("stdout", line); });
    engine.OpenStandard();
    NoteUntestedCompiles(engine);
    if (IsDaedalus(program)) {
      module_ = Take(engine.CompileDaedalusFile(program));
    } else {
      script_ = Take(engine.CompileFile(program));
    }
    const std::lock_guard lock(mutex_);
    return debugger_ = Take(engine.GetDebugger());
  }

  std::mutex mutex_;
  std::shared_ptr<Debugger> debugger_;
  std::optional<Engine> engine_;
  std::optional<Module> module_;
  std::optional<Script> script_;
  dap::Session session_;
};

}  // namespace

int ServeDebugger(const CommandLine&) { Launcher().Serve(); }

}  // namespace runner
