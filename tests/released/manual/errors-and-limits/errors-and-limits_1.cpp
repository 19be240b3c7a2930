#include <iostream>

#include "ScriptEngine.h"

scriptengine::Result<int> Pay(int coins) {
  if (coins > 10) return scriptengine::Fail("not enough gold");
  return 10 - coins;
}

int main() {
  ScriptEngine.OnDiagnostic([](const scriptengine::Diagnostic& problem) { std::cout << problem.ToString() << '\n'; });
  ScriptEngine.Register("Pay", Pay);
  auto script = ScriptEngine.Compile("Buy Sword() Return()\n<Buy Sword> Pay(40)", "shop.seq");
  return script && script->Run().Error().line == 2 ? 0 : 1;
}
