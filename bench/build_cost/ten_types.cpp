// One file of a big project: it registers ten types, each with four fields, two properties and four methods.
#define SCRIPTENGINE_SEPARATE
#include "ScriptEngine.h"

template <int kNumber>
struct Thing {
  int Level() const;
  void SetLevel(int level);
  bool IsAlive() const;
  void Hurt(int points);
  void Turn(float angle, float rate);
  double DistanceTo(const Thing& other) const;
  void Say(const std::string& line);

  int health;
  float speed;
  std::string name;
  Thing* target;
};

template <class T>
void RegisterThing(scriptengine::Engine& engine, const std::string& name) {
  engine.RegisterType<T>(name)
      .Field("health", &T::health)
      .Field("speed", &T::speed)
      .Field("name", &T::name)
      .Field("target", &T::target)
      .Property("level", &T::Level, &T::SetLevel)
      .Property("isAlive", &T::IsAlive)
      .Method("Hurt", &T::Hurt)
      .Method("Turn", &T::Turn)
      .Method("DistanceTo", &T::DistanceTo)
      .Method("Say", &T::Say);
}

template <int... kNumber>
void RegisterThings(scriptengine::Engine& engine, std::integer_sequence<int, kNumber...>) {
  (RegisterThing<Thing<kNumber>>(engine, "Thing" + std::to_string(kNumber)), ...);
}

void RegisterAll(scriptengine::Engine& engine) { RegisterThings(engine, std::make_integer_sequence<int, 10>()); }
