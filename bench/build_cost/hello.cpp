// The smallest whole program, with the plain include.
#include <cstdio>

#include "ScriptEngine.h"

int main() {
  ScriptEngine.Register("Say", std::puts);
  auto script = ScriptEngine.Compile("Say(\"Hello, world!\")");
  return script && script->Run() ? 0 : 1;
}
