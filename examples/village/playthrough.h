// Plays the quest from start to end through the keys, with a save and a load in the middle of a conversation.
#pragma once

#include <cmath>
#include <filesystem>
#include <functional>
#include <random>
#include <string>
#include <utility>

#include "game.h"

class Playthrough {
 public:
  // `photograph` gets a name at each moment that is worth a picture.
  Playthrough(Game& game, std::function<void(const std::string&)> photograph)
      : game_(game), photograph_(std::move(photograph)) {}

  // Whether every frame ran without an error.
  bool Play() {
    const auto save = std::filesystem::temp_directory_path() / ("village-" + std::to_string(std::random_device()()));
    WalkTo(120, 136);
    Press({Key::Use, Key::Use, Key::Down});
    Photograph("dialogue");
    game_.Save(save);
    Press({Key::Down, Key::Use, Key::Use});  // Turns the baker down, and then thinks better of it.
    game_.Load(save);
    std::filesystem::remove(save);
    Press({Key::Use, Key::Use, Key::Use});
    for (const auto& [x, y] : {std::pair(300.0F, 136.0F), {300.0F, 92.0F}, {340.0F, 84.0F}, {368.0F, 104.0F}})
      WalkTo(x, y);
    Photograph("orchard");
    WalkTo(368, 136);
    WalkTo(120, 136);
    Press({Key::Use, Key::Use});
    Idle(5 * 60);
    Photograph("feast");
    Idle(62 * 60);
    Photograph("night");
    return hasWorked_;
  }

 private:
  void Idle(int frames) {
    for (int frame = 0; frame < frames; ++frame) hasWorked_ = game_.Advance() && hasWorked_;
  }

  void Press(std::initializer_list<Key> keys) {
    for (const Key key : keys) {
      game_.pressed.insert(key);
      Idle(10);
    }
  }

  void WalkTo(float x, float y) {
    const Thing& hero = game_.world.things[0];
    for (int frame = 0; frame < 1000; ++frame) {
      game_.held.clear();
      if (std::abs(hero.x - x) > 1) game_.held.insert(hero.x < x ? Key::Right : Key::Left);
      if (std::abs(hero.y - y) > 1) game_.held.insert(hero.y < y ? Key::Down : Key::Up);
      if (game_.held.empty()) return;
      Idle(1);
    }
    hasWorked_ = false;
  }

  void Photograph(const std::string& name) {
    game_.Draw();
    photograph_(name);
  }

  Game& game_;
  std::function<void(const std::string&)> photograph_;
  bool hasWorked_ = true;
};
