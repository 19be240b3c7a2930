// A host of two files, as a project outside this one would write it. It prints the back end that ran its script.
#include <cstdio>

#include "ScriptEngine.h"

void RegisterGame();

int main() {
  RegisterGame();
  auto script = ScriptEngine.CompileFile("game.seq");
  if (!script || !script->Run()) return 1;
  std::puts(script->UsedBackend() == scriptengine::Backend::Jit ? "jit" : "interpreter");
}
