#include <iostream>
#include <string>

#include "ScriptEngine.h"

int main() {
  int difficulty = 1;
  scriptengine::Engine engine;
  engine.OpenStandard();  // Print, Add, Multiply, Less and so on.
  engine.Register("Difficulty", &difficulty);
  engine.Register("Spawn", [](const std::string& kind, int count) { std::cout << count << ' ' << kind << '\n'; });

  auto spawn = engine.CompileFile("spawn.seq");
  auto rules = engine.CompileDaedalusFile("rules.d");
  if (!spawn || !rules) return 1;  // The errors have gone to stderr.

  spawn->Run();
  spawn->Run("Night");
  auto damage = rules->GetFunction<int(int, int)>("Damage");
  if (!damage) return 1;
  if (const auto dealt = (*damage)(12, 5)) std::cout << *dealt << " damage\n";
}
