#include "ScriptEngine.h"

int main() {
  scriptengine::Engine engine;
  engine.OpenStandard();
  auto script = engine.Compile(R"(Visits {0} Add(Visits, 1) SaveResult_p(Visits) Print("visit", Visits))");
  if (!script) return 1;
  script->Run();
  script->Reload(R"(Visits {0} Add(Visits, 1) SaveResult_p(Visits) Print("welcome back, visit", Visits))");
  script->Run();
}
