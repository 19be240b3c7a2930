#include <iostream>
#include <string>

#include "ScriptEngine.h"

struct Actor {
  int health;
};

int main() {
  int gold = 0;
  ScriptEngine.Register("Gold", &gold);
  ScriptEngine.Register("Most Gold", 999);
  ScriptEngine.Register("Say", [](Actor&, const std::string&) {});
  std::cout << ScriptEngine.ApiText();
}
