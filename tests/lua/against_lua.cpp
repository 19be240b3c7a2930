// Usage: against_lua5.x OPERATIONS [FIRST_SEED]. Fails at the first difference between our stack and Lua's.
#include <cstdlib>
#include <iostream>
#include <string>

#include "player.h"
#include "values/heap.h"

namespace against_lua {
namespace {

constexpr int kTurnsInRound = 500;

// Adds to `operations`; false at a difference.
bool PlayRound(unsigned seed, long& operations) {
  const bool weak = !kIsLua51 && seed % 2 == 1;
  detail::Memory memory({}, Limits().memoryBytes);
  detail::Reporter reporter;
  reporter.SetHandler([](const Diagnostic&) {});
  detail::Heap heap(memory, reporter, {});
  if (!heap.Open()) return false;
  heap.CollectAtNextAllocations(seed % 8 == 0 ? SIZE_MAX : 0);
  heap.MoveStackAtEveryPush(seed % 8 <= 1);
  heap.collector.Control(CollectOp::SetPause, 0);
  heap.collector.Control(CollectOp::SetStepMultiplier, 10);
  lua_State* state = luaL_newstate();

  Player<Stack> ours(heap.MainStack(), seed, weak);
  Player<LuaStack> theirs(LuaStack::Of(state), seed, weak);
  bool same = true;
  for (int turn = 0; same && turn < kTurnsInRound; ++turn) {
    const std::string seen = ours.Turn();
    const std::string expected = theirs.Turn();
    same = seen == expected;
    if (!same)
      std::cout << "seed " << seed << ", turn " << turn << "\nours:\n" << seen << LUA_VERSION ":\n" << expected;
  }
  operations += ours.Operations();
  heap.Close();
  lua_close(state);
  return same;
}

}  // namespace
}  // namespace against_lua

int main(int count, char** arguments) {
  const long wanted = count > 1 ? std::atol(arguments[1]) : 0;
  if (wanted <= 0) {
    std::cerr << "usage: " << arguments[0] << " OPERATIONS [FIRST_SEED]\n";
    return 2;
  }
  auto seed = static_cast<unsigned>(count > 2 ? std::atol(arguments[2]) : 0);
  long operations = 0;
  while (operations < wanted) {
    if (!against_lua::PlayRound(seed++, operations)) return 1;
  }
  std::cout << operations << " operations, no difference from " LUA_VERSION "\n";
}
