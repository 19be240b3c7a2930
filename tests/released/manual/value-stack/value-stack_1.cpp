#include <cstdio>

#include "ScriptEngine.h"

using scriptengine::Stack;

int Average(Stack& stack) {
  const int count = stack.GetTop();
  if (count == 0) return stack.Error("nothing to average");
  double sum = 0;
  for (int index = 1; index <= count; ++index) sum += stack.ToNumber(index);
  stack.PushNumber(sum / count);
  return 1;
}

int main() {
  scriptengine::Engine engine;
  engine.OpenStandard();
  engine.Register("Average", Average);
  engine.Compile("Print(Average(1, 2, 4.5))")->Run();

  Stack& stack = engine.MainStack();
  stack.GetGlobal("Average");
  if (const auto called = stack.PCall(0, 1); !called) std::puts(called.Error().message.c_str());
}
