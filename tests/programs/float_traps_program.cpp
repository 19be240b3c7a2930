// A host that traps floating-point errors can compile any script, and finds its traps still set afterwards.
#include <cfenv>
#include <cstdlib>
#include <cstring>

#include "ScriptEngine.h"

int main() {
  using namespace scriptengine;
  constexpr int kTraps = FE_DIVBYZERO | FE_INVALID | FE_OVERFLOW | FE_UNDERFLOW;
  feenableexcept(kTraps);
  const int traps = fegetexcept();  // Some processors cannot trap.

  Options options;
  const bool interprets = std::getenv("BACKEND") && std::strcmp(std::getenv("BACKEND"), "interpreter") == 0;
  options.backend = interprets ? Backend::Interpreter : Backend::Jit;
  Engine engine(options);
  int errors = 0;
  bool keptInHandler = true;
  engine.OnDiagnostic([&](const Diagnostic& diagnostic) {
    errors += diagnostic.severity == Severity::Error;
    keptInHandler = keptInHandler && fegetexcept() == traps;
  });
  engine.OpenStandard();
  engine.Register("Take", [](float) {});

  Module module = *engine.CompileDaedalus(R"(
    const float TINY = 1.0e-30 * 1.0e-30;
    func int Main(var int never) { if never { Take(1.0 / 0.0); Take(0.0 / 0.0); Take(1.0e30 * 1.0e30); }; return 7; };)");
  bool right = *(*module.GetFunction<int(int)>("Main"))(0) == 7;
  right = right && engine.Compile("Return() Take(1e-60) Divide(1.0, 0.0) Print(1e-320, 1e-999)")->Run();
  right = right && !engine.Compile("Take(1e300)") && !engine.Compile("Print(1e999)");

  Stack& stack = engine.MainStack();
  stack.PushString("1e999");
  stack.PushString("1e-999");
  right = right && stack.IsNumber(1) && stack.ToNumber(2) == 0;
  return right && errors == 2 && keptInHandler && fegetexcept() == traps ? 0 : 1;
}
