// A cut-scene with labels, which loads a second scene with Compile_pp.
#include <cstdio>

#include "example.h"

struct Actor {
  const char* name;
  int gold;

  void Say(const char* line) const { std::printf("%s: %s\n", name, line); }
  void WalkTo(float x, float y) const { std::printf("(%s walks to %g, %g)\n", name, x, y); }
  bool Pay(int price) { return gold >= price && (gold -= price, true); }
};

int main(int count, char** arguments) {
  Actor hero = {"Hero", 7};
  Actor guard = {"Guard", 0};

  ScriptEngine.Configure(OptionsFrom(count, arguments));
  ScriptEngine.Register("Hero", &hero);
  ScriptEngine.Register("Guard", &guard);
  ScriptEngine.Register("Say", &Actor::Say);
  ScriptEngine.Register("Walk", &Actor::WalkTo);
  ScriptEngine.Register("Hero Pays", &Actor::Pay, &hero);

  auto scene = ScriptEngine.CompileFile("gate.seq");
  // The second time, the hero cannot afford the toll.
  return scene && scene->Run() && scene->Run("Toll") ? 0 : 1;
}
