// scriptengine check. Each file is compiled by itself, and none is run.
#include <iostream>

#include "json.h"
#include "sources.h"
#include "terminal.h"
#include "workbench.h"

namespace runner {

int Check(const CommandLine& line) {
  std::vector<scriptengine::Diagnostic> diagnostics;
  CommandLine settings = line;
  settings.options.backend = scriptengine::Backend::Interpreter;  // Machine code would check nothing more.
  std::string current = line.api;
  Workbench workbench(settings, [&](const scriptengine::Diagnostic& diagnostic) {
    if (!line.json) return Show(diagnostic);
    diagnostics.push_back(diagnostic);
    if (diagnostic.file.empty()) diagnostics.back().file = current;  // An editor needs a file to show it with.
  });
  bool ok = static_cast<bool>(workbench);
  for (auto file = line.files.begin(); workbench && file != line.files.end(); ++file) {
    current = NameOf(*file);
    ok &= IsDaedalus(*file) ? static_cast<bool>(workbench.CompileDaedalus(*file))
                            : static_cast<bool>(CompileSequence(workbench.GetEngine(), *file));
  }
  if (line.json) std::cout << ReportAsJson(ok, diagnostics);
  return ok ? kSuccess : kScriptError;
}

}  // namespace runner
