// Shows diagnostics to a person.
#pragma once

#include "ScriptEngine.h"

namespace runner {

// Writes to stderr, in colour if that is a terminal, unless NO_COLOR is set or TERM is dumb.
void Show(const scriptengine::Diagnostic& diagnostic);

}  // namespace runner
