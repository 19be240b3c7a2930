// scriptengine check, with no file.
#include <iostream>

#include "runner/command_line.h"
#include "runner/json.h"
#include "runner/sources.h"
#include "runner/terminal.h"
#include "support/files.h"
#include "workspace.h"

namespace runner {
namespace {

// Without a list of programs, each script that no .src list reaches stands alone.
std::vector<std::string> RootsOf(const lsp::Project& project) {
  if (project.programs) return *project.programs;
  const std::string folder = lsp::FolderOf(project.file);
  std::vector<std::string> roots;
  std::set<std::string> reached = {project.api};
  for (const lsp::Program& program : lsp::ProgramsIn(project, folder, {})) {
    roots.push_back(program.root);
    reached.merge(lsp::Analysis::FilesOf(program, {}));
  }
  for (const char* extension : {".d", ".seq"}) {
    for (const std::string& file : lsp::FindFiles(folder, extension)) {
      if (reached.count(file) == 0) roots.push_back(file);
    }
  }
  return roots;
}

}  // namespace

int CheckProject(const CommandLine& line) {
  using namespace scriptengine;
  const lsp::Project project = lsp::FindProject(lsp::PlainPath("."));
  if (project.file.empty()) {
    std::cerr << "scriptengine: check needs a file, or a " << lsp::kProjectFile
              << " here or above\nTry 'scriptengine --help'.\n";
    return kWrongUsage;
  }
  if (!project.problem.message.empty()) {
    if (line.json) std::cout << ReportAsJson(false, {project.problem});
    if (!line.json) Show(project.problem);
    return kScriptError;
  }
  CommandLine settings = line;
  settings.files = RootsOf(project);
  if (settings.api.empty()) settings.api = project.api;
  settings.options.lenient = settings.options.lenient || project.lenient;
  if (project.encoding.empty()) return Check(settings);
  settings.options.files.list = detail::ListOnDisk;
  settings.options.files.read = [&](const std::string& path) -> Result<std::string> {
    const Result<lsp::DecodedText> decoded =
        lsp::ReadDecoded(path, path == settings.api && !IsDaedalus(path) ? "" : project.encoding);
    if (!decoded) return decoded.Propagate();
    return decoded->text;
  };
  return Check(settings);
}

}  // namespace runner
