// A small game whose items, characters and dialogue are Daedalus. Items and characters live in the host's structs;
// topics live in the engine's memory.
#include <algorithm>
#include <cstdio>
#include <map>
#include <string>
#include <vector>

#include "example.h"

using scriptengine::Instance;
using scriptengine::Module;
using scriptengine::Result;

namespace {

struct Item {
  std::string name;
  int price = 0;
  int healing = 0;
  int use = 0;
};

struct Character {
  std::string name;
  int health = 0;
  int mostHealth = 0;
  int coins = 0;
};

// Items and characters by their symbols' numbers. A map never moves them.
std::map<int, Item> items;
std::map<int, Character> characters;
std::vector<int> bag;

void Say(const Character& speaker, const char* line) { std::printf("%s: %s\n", speaker.name.c_str(), line); }
void Give(int item) { bag.push_back(item); }
bool Carries(int item) { return std::count(bag.begin(), bag.end(), item) > 0; }

bool Bind(Module& game) {
  return game.Bind<Item>(
             "Item",
             {{"name", &Item::name}, {"price", &Item::price}, {"healing", &Item::healing}, {"use", &Item::use}}) &&
         game.Bind<Character>("Character", {{"name", &Character::name},
                                            {"health", &Character::health},
                                            {"mostHealth", &Character::mostHealth},
                                            {"coins", &Character::coins}});
}

Result<std::vector<Instance>> CreateWorld(Module& game) {
  std::vector<Instance> topics;
  for (const scriptengine::SymbolInfo& symbol : game.Symbols()) {
    if (symbol.kind != scriptengine::SymbolKind::Instance) continue;
    const int number = symbol.number;
    const Result<Instance> made = symbol.className == "Item"        ? game.Create(number, &items[number])
                                  : symbol.className == "Character" ? game.Create(number, &characters[number])
                                                                    : game.Create(number);
    if (!made) return made.Propagate();
    if (symbol.className == "Topic") topics.push_back(*made);
  }
  return topics;
}

// Calls the function that a `func` member names.
template <class R>
Result<R> CallMember(Module& game, const Instance& topic, const char* member) {
  const Result<int> number = topic.Get<int>(member);
  if (!number) return number.Propagate();
  const auto function = game.GetFunction<R()>(*number);
  return function ? (*function)() : function.Propagate();
}

// The player takes the first topic whose condition holds.
bool Talk(Module& game, const std::vector<Instance>& topics, const Character& player) {
  for (const Instance& topic : topics) {
    const Result<int> offered = CallMember<int>(game, topic, "condition");
    const Result<std::string> question = topic.Get<std::string>("question");
    if (!offered || !question) return false;
    if (*offered == 0) continue;
    Say(player, question->c_str());
    return static_cast<bool>(CallMember<void>(game, topic, "answer"));
  }
  return true;
}

bool EatEverything(Module& game, Character& player) {
  for (; !bag.empty(); bag.pop_back()) {
    Item& item = items.at(bag.back());
    std::printf("(uses the %s)\n", item.name.c_str());
    const auto use = game.GetFunction<void(Item&, Character&)>(item.use);
    if (!use || !(*use)(item, player)) return false;
  }
  return true;
}

}  // namespace

int main(int count, char** arguments) {
  scriptengine::Engine engine(OptionsFrom(count, arguments));
  engine.Register("Say", Say);
  engine.Register("Give", Give);
  engine.Register("Carries", Carries);
  auto game = engine.CompileDaedalusFile("game.src");
  if (!game || !Bind(*game)) return 1;
  const auto topics = CreateWorld(*game);
  const auto player = game->Get<Character*>("Sailor");
  if (!topics || !player) return 1;
  for (int turn = 0; turn < 3; ++turn) {
    if (!Talk(*game, *topics, **player) || !EatEverything(*game, **player)) return 1;
    std::printf("-- health %d, coins %d\n", (*player)->health, (*player)->coins);
  }
}
