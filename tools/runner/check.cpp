// scriptengine check. Each file or folder is compiled by itself, and none is run.
#include <filesystem>
#include <iostream>
#include <system_error>

#include "json.h"
#include "sources.h"
#include "support/files.h"
#include "terminal.h"
#include "workbench.h"

namespace runner {
namespace {

using namespace scriptengine::detail;

bool IsFolder(const std::string& path) {
  std::error_code unknown;
  return path != "-" && std::filesystem::is_directory(NativePath(path), unknown);
}

}  // namespace

int Check(const CommandLine& line) {
  std::vector<scriptengine::Diagnostic> diagnostics;
  CommandLine settings = line;
  settings.options.backend = scriptengine::Backend::Interpreter;  // Machine code would check nothing more.
  std::string current = line.api;
  bool isQuiet = false;
  const auto handler = [&](const scriptengine::Diagnostic& diagnostic) {
    if (isQuiet) return;
    if (!line.json) return Show(diagnostic);
    diagnostics.push_back(diagnostic);
    if (diagnostic.file.empty()) diagnostics.back().file = current;  // An editor needs a file to show it with.
  };
  Workbench workbench(settings, handler);
  bool ok = static_cast<bool>(workbench);
  for (auto file = line.files.begin(); workbench && file != line.files.end(); ++file) {
    current = NameOf(*file);
    if (IsFolder(*file)) {
      // It registers names, so it gets an engine of its own. What there is to say of the API file has been said.
      isQuiet = true;
      Workbench own(settings, handler);
      isQuiet = false;
      ok &= own && own.CompileFolder(*file);
      continue;
    }
    ok &= IsDaedalus(*file) ? static_cast<bool>(workbench.CompileDaedalus(*file))
                            : static_cast<bool>(CompileSequence(workbench.GetEngine(), *file));
  }
  if (line.json) std::cout << ReportAsJson(ok, diagnostics);
  return ok ? kSuccess : kScriptError;
}

}  // namespace runner
