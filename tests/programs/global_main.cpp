// Calls what the static initialisers of both files registered.
#include "global.h"

static StaticUser user("Main");

int main() {
  auto script = ScriptEngine.Compile("Early() Main()");
  Require(script && script->Run());
}
