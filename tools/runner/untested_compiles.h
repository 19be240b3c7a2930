// A Compile_pp that fails lets its script go on. That is an error of the run unless the script looks at the result.
#pragma once

#include "ScriptEngine.h"

namespace runner {

// Call it before the engine compiles anything.
void NoteUntestedCompiles(scriptengine::Engine& engine);

bool UntestedCompileFailed();

}  // namespace runner
