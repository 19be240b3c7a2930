// The smallest host: a function, a variable and a script that uses them.
#include <cstdio>

#include "example.h"

void Greet(const char* name, int times) { std::printf("Hello, %s! (x%d)\n", name, times); }

int main(int count, char** arguments) {
  int lives = 3;
  ScriptEngine.Configure(OptionsFrom(count, arguments));
  ScriptEngine.Register("Greet", Greet);
  ScriptEngine.Register("Lives", &lives);
  auto script = ScriptEngine.CompileFile("hello.seq");
  return script && script->Run() ? 0 : 1;
}
