// Numbers are read and printed alike under the locale named by the argument, which must have a decimal comma.
#include <clocale>
#include <cstdio>
#include <string>

#include "ScriptEngine.h"

int main(int, char** arguments) {
  using namespace scriptengine;
  if (!std::setlocale(LC_ALL, arguments[1]) || *std::localeconv()->decimal_point != ',') {
    return std::puts("there is no such locale with a decimal comma"), 1;
  }
  std::string printed;
  for (const Backend backend : {Backend::Jit, Backend::Interpreter}) {
    Engine engine({backend});
    engine.OnPrint([&](std::string_view line) { printed += line; });
    engine.OpenStandard();
    engine.Register("At", [](const double* values, int index) { return values[index]; });
    engine.Compile("v [double] {1.5, 2} Print(At(v, 0), At(v, 1), 0.25f)")->Run();
    Stack& stack = engine.MainStack();
    stack.PushString("2.5");
    stack.PushNumber(stack.ToNumber(-1) + 1);
    printed += *stack.ToString(-1);
  }
  std::puts(printed.c_str());
  return printed == "1.5 2 0.25\n3.51.5 2 0.25\n3.5" ? 0 : 1;
}
