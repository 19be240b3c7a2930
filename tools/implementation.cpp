// The one file that compiles the engine, for ScriptEngine::Compiled and for the programs of this project.
#define SCRIPTENGINE_IMPLEMENTATION
#include "ScriptEngine.h"
