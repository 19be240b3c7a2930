// The library that is unloaded. It hides its symbols, so it has its own copy of all of the engine's code and types.
#include "plugin.h"

void RegisterFromPlugin(scriptengine::Engine& engine, void* address) {
  engine.RegisterBase<Knight, Named>();
  engine.RegisterBase<Knight, Armed>();
  engine.RegisterBase<Knight, Living>();
  engine.Register("Answer", 42);
  engine.Register("Address", address);
}
