// The types of a small game, as a host would register them.
#pragma once

#include <cmath>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "daedalus/program.h"

namespace world {

struct Vec3 {
  Vec3 operator+(const Vec3& other) const { return {x + other.x, y + other.y, z + other.z}; }
  float Length() const { return std::sqrt(x * x + y * y + z * z); }
  void Scale(float factor) { *this = {x * factor, y * factor, z * factor}; }

  float x, y, z;
};

struct Box {
  Vec3 corners[2];
  std::uint8_t tag;
};

enum class Mood : std::uint8_t { Calm, Angry = 5 };

struct Bag {
  int coins = 0;
};

class Entity {
 public:
  virtual ~Entity() = default;
  virtual std::string Kind() const { return "entity"; }
  int Health() const { return health_; }
  void SetHealth(int health) { health_ = health; }
  void Hurt(int points) { health_ -= points; }

  Vec3 position = {};
  Mood mood = Mood::Calm;
  std::string name;
  const int id = 7;
  std::int16_t marks[3] = {1, 2, 3};
  char title[4] = {'d', 'u', 'k', 'e'};
  Bag bag;
  Entity* target = nullptr;
  std::shared_ptr<Entity> pet;
  std::vector<int> path;
  std::function<int(int)> onHit;

 private:
  int health_ = 10;
};

struct Tagged {
  virtual ~Tagged() = default;
  int tag = 3;
};

struct Boss : Tagged, Entity {
  std::string Kind() const override { return "boss"; }
  int rage = 0;
};

// No script knows this class.
struct Dragon : Boss {};

// The derived class comes first, since the order must not matter.
void RegisterTypes(scriptengine::Engine& engine);

class Game : public test::Host {
 public:
  explicit Game(scriptengine::Backend backend, scriptengine::Options options = {});

  // `source` is the body of a function, after any declarations in `before`. It gives what that prints, and then the
  // message of any failure.
  std::string Play(const std::string& source, const std::string& before = "");

  Entity hero;
  Dragon dragon;
  scriptengine::Module module;
};

}  // namespace world
