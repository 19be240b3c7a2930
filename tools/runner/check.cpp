// scriptengine check. Each file is compiled by itself, and none is run.
#include "json.h"
#include "sources.h"
#include "terminal.h"
#include "workbench.h"

namespace runner {

int Check(const CommandLine& line) {
  std::vector<scriptengine::Diagnostic> diagnostics;
  CommandLine settings = line;
  settings.options.backend = scriptengine::Backend::Interpreter;  // Machine code would check nothing more.
  Workbench workbench(settings, [&](const scriptengine::Diagnostic& diagnostic) {
    line.json ? diagnostics.push_back(diagnostic) : Show(diagnostic);
  });
  bool ok = static_cast<bool>(workbench);
  for (auto file = line.files.begin(); workbench && file != line.files.end(); ++file) {
    ok &= IsDaedalus(*file) ? static_cast<bool>(workbench.CompileDaedalus(*file))
                            : static_cast<bool>(CompileSequence(workbench.GetEngine(), *file));
  }
  if (line.json) std::cout << ReportAsJson(ok, diagnostics);
  return ok ? kSuccess : kScriptError;
}

}  // namespace runner
