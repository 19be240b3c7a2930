#include <cstdio>
#include "ScriptEngine.h"

void Greet(const char* name, int times) { std::printf("Hello, %s! (x%d)\n", name, times); }
int lives = 3;

int main() {
  ScriptEngine.Register("Greet", Greet);
  ScriptEngine.Register("Lives", &lives);
  auto script = ScriptEngine.CompileFile("hello.seq");
  return script && script->Run() ? 0 : 1;
}
