// How the runner's commands find a file's language and text.
#pragma once

#include <string>

#include "ScriptEngine.h"

namespace runner {

bool IsDaedalus(const std::string& file);

// What diagnostics call a file of the command line, where "-" is standard input.
std::string NameOf(const std::string& file);

// A failure has been reported.
scriptengine::Result<scriptengine::Script> CompileSequence(scriptengine::Engine& engine, const std::string& file);

}  // namespace runner
