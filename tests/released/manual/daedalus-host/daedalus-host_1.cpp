#include <cstdio>
#include <string>

#include "ScriptEngine.h"

struct Item {
  std::string name;
  int value = 0;
  int use = 0;
};

int main() {
  scriptengine::Engine engine;
  engine.Register("Bonus", [](const Item& item) { return item.value / 10; });
  auto module = engine.CompileDaedalusFile("items.d");
  if (!module) return 1;
  module->Bind<Item>("Item", {{"name", &Item::name}, {"value", &Item::value}, {"use", &Item::use}});

  Item sword;
  module->Create("Sword", &sword);
  auto use = module->GetFunction<int(Item&)>(sword.use);
  if (!use || !(*use)(sword)) return 1;
  std::printf("%s: %d after %d use\n", sword.name.c_str(), sword.value, *module->Get<int>("uses"));
  module->Forget(&sword);
}
