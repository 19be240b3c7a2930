#include <cmath>
#include <string>

#include "ScriptEngine.h"

struct Living {
  int health = 10;
  void Hurt(int points) { health -= points; }
};
struct Hero : Living {
  std::string name = "Ada";
};

int main() {
  Hero hero;
  int kills = 0;
  ScriptEngine.OpenStandard();
  ScriptEngine.Register("Most Health", 100);                    // A constant.
  ScriptEngine.Register("Player", &hero);                       // A variable: mind the &.
  ScriptEngine.Register("Name", &hero.name);
  ScriptEngine.Register("Count Kill", [&] { return ++kills; });
  ScriptEngine.Register<double(double)>("sqrt", std::sqrt);     // One of several overloads.
  ScriptEngine.Register("Hurt Player", &Living::Hurt, &hero);   // A method of one object.
  ScriptEngine.Register("Hurt", &Living::Hurt);                 // A method of its first argument.
  ScriptEngine.RegisterBase<Hero, Living>();

  auto script = ScriptEngine.Compile(R"(
    Hurt Player(1) Hurt(Player, 2) Set_p(Name, "Grace")
    Print(Name, Count Kill(), sqrt(Most Health)))");
  return script && script->Run() && hero.health == 7 ? 0 : 1;
}
