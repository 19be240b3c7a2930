#include <cstdlib>

#include "ScriptEngine.h"

int main() {
  ScriptEngine.OpenStandard();
  ScriptEngine.RegisterAddress("strtol", &std::strtol, "long(text, pointer, int)");
  auto script = ScriptEngine.Compile(R"(Print(strtol("ff", 0, 16)))");
  return script && script->Run() ? 0 : 1;
}
