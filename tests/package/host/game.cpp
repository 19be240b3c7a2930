// The host's second file, which shares the global engine with the first.
#include <cstdio>

#include "ScriptEngine.h"

void RegisterGame() {
  ScriptEngine.Register("Twice", [](int number) { return 2 * number; });
  ScriptEngine.Register("Show", [](int number) { std::printf("%d ", number); });
}
