// The commands that a build with SCRIPTENGINE_EDITOR_TOOLS off leaves out. They only say so.
#ifndef SCRIPTENGINE_EDITOR_TOOLS
#include <iostream>

#include "command_line.h"

namespace runner {
namespace {

int Refuse(const char* what) {
  std::cerr << "scriptengine: " << what
            << " a build with iconv and SCRIPTENGINE_EDITOR_TOOLS\nTry 'scriptengine --help'.\n";
  return kWrongUsage;
}

}  // namespace

int CheckProject(const CommandLine&) { return Refuse("check needs a file, or"); }
int ServeLanguage(const CommandLine&) { return Refuse("lsp needs"); }
int ServeDebugger(const CommandLine&) { return Refuse("dap needs"); }

}  // namespace runner
#endif
