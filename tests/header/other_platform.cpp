// On a processor whose calling convention the engine does not know, it interprets, and refuses only what needs one.
#include "ScriptEngine.h"
#include "use.h"

int main() {
  EXPECT(UseEngine(scriptengine::Backend::Interpreter) == 0);
  std::string said;
  ScriptEngine.OnDiagnostic([&](const scriptengine::Diagnostic& diagnostic) { said = diagnostic.message; });
  EXPECT(!ScriptEngine.RegisterAddress("Twice", Twice, "int(int)"));
  EXPECT(said.find("calling convention is not known") != std::string::npos);
  EXPECT(!ScriptEngine.Register("printf", std::printf));
  EXPECT(said.find("variadic functions cannot be called on this platform") != std::string::npos);
  EXPECT(ScriptEngine.InterpreterReason().find("does not know this processor") != std::string::npos);
  return 0;
}
