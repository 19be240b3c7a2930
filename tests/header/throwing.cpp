// A host's exception passes through machine code, and the unwinder has nothing to say about it.
#include <cstdio>
#include <stdexcept>

#include "ScriptEngine.h"

int main() {
  scriptengine::Engine engine({scriptengine::Backend::Jit});
  engine.OnDiagnostic([](const scriptengine::Diagnostic&) {});
  engine.Register("Throw", [] { throw std::runtime_error("caught"); });
  auto module = engine.CompileDaedalus("func void Inner() { Throw(); }; func void Outer() { Inner(); Inner(); };");
  const scriptengine::Result<> called = (*module->GetFunction<void()>("Outer"))();
  std::puts(called.Error().backtrace.size() == 2 ? called.Error().message.c_str() : "the backtrace is wrong");
}
