// Shows diagnostics to a person.
#pragma once

#include "ScriptEngine.h"

namespace runner {

// Writes to stderr, in colour if that is a terminal and NO_COLOR is not set.
void Show(const scriptengine::Diagnostic& diagnostic);

}  // namespace runner
