// Two mods, each compiled against a table of its own that holds only the functions that it may call.
#include <cstdio>
#include <initializer_list>

#include "example.h"

// What the mod declares goes into its table too, so two mods can use one name.
scriptengine::Result<scriptengine::Script> LoadMod(const char* path, std::initializer_list<const char*> allowed) {
  scriptengine::Stack& stack = ScriptEngine.MainStack();
  stack.NewTable();
  for (const char* name : allowed) {
    stack.GetGlobal(name);
    stack.SetField(-2, name);
  }
  auto mod = ScriptEngine.CompileFileIn(-1, path);
  stack.Pop();  // The script keeps its table alive.
  return mod;
}

int main(int count, char** arguments) {
  ScriptEngine.Configure(OptionsFrom(count, arguments));
  ScriptEngine.OnDiagnostic(
      [](const auto& error) { std::printf("%s:%d: %s\n", error.file.c_str(), error.line, error.message.c_str()); });
  ScriptEngine.OpenStandard();
  ScriptEngine.Register("Set Weather",
                        [](const char* weather) { std::printf("(the weather turns to %s)\n", weather); });
  ScriptEngine.Register("Give Gold", [](int gold) { std::printf("(the hero gets %d gold)\n", gold); });

  auto weather = LoadMod("weather.seq", {"Print", "Declare_pi", "Set Weather"});
  auto quests = LoadMod("quests.seq", {"Print", "Declare_pi", "Give Gold"});
  if (!weather || !quests || !weather->Run() || !quests->Run()) return 1;

  // Each finds the Title that it declared, and neither can call what the other may.
  for (scriptengine::Script mod : {*weather, *quests}) {
    if (!mod.Reload("Print(\"this mod is\", Title)") || !mod.Run()) return 1;
  }
  return weather->Reload("Give Gold(1000000)") || quests->Reload("Set Weather(\"sun\")") ? 1 : 0;
}
