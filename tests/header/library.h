// What a shared library that hides its symbols, the header's among them, offers to its program.
#pragma once

#include "ScriptEngine.h"
#include "use.h"

#pragma GCC visibility push(default)
// Gives 0 if an engine of the library's own works.
int UseEngineInLibrary();
// Registers "Made", which gives a Counter*, and "Throw".
void RegisterFromLibrary(scriptengine::Engine& engine);
#pragma GCC visibility pop
