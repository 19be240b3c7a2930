// scriptengine run.
#include "command_line.h"
#include "sources.h"
#include "terminal.h"

namespace runner {

int Run(const CommandLine& line) {
  scriptengine::Engine engine(line.options);
  engine.OnDiagnostic(Show);
  engine.OpenStandard();
  auto script = CompileSequence(engine, line.files[0]);
  return script && script->Run() ? kSuccess : kScriptError;
}

}  // namespace runner
