// The program of the shared library. It is compiled without SCRIPTENGINE_JIT, and gets the JIT from the library.
#include "library.h"

int main() {
  EXPECT(UseEngineInLibrary() == 0);
  scriptengine::Engine engine;
  engine.OnDiagnostic([](const scriptengine::Diagnostic&) {});
  RegisterFromLibrary(engine);
  int seen = 0;
  engine.Register("Look", [&](const Counter* counter) { seen = counter->total; });
  auto script = engine.Compile("Look(Made())\nThrow()");
  EXPECT(script && script->UsedBackend() == scriptengine::Backend::Jit);
  const auto result = script->Run();
  EXPECT(seen == 41);
  EXPECT(!result && result.Error().line == 2 && result.Error().message.find("from the library") != std::string::npos);
  return 0;
}
