#include <cstdio>

#include "ScriptEngine.h"

int main() {
  scriptengine::Engine engine;
  engine.OpenStandard();
  engine.Register("Ask", [](const char* question) {
    std::puts(question);
    return scriptengine::Pause();
  });
  auto script = engine.Compile(R"(Print("Welcome,", Ask("Who goes there?")) Yield() Print("Farewell"))");
  if (!script) return 1;
  auto talk = script->Start();
  talk->Resume();       // Runs as far as Ask.
  talk->Resume("Ada");  // Runs as far as Yield.
  while (!talk->Done()) talk->Resume();
}
