// The classes that a host shares with a library which it loads, and unloads again while its engine lives on.
#pragma once

#include "ScriptEngine.h"

struct Named {
  int name = 1;
};
struct Armed {
  int weapon = 2;
};
struct Living {
  int health = 3;
};
struct Knight : Named, Armed, virtual Living {};

extern "C" __attribute__((visibility("default"))) void RegisterFromPlugin(scriptengine::Engine& engine, void* address);
