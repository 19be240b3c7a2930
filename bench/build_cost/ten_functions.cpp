// One file of a big project: it registers ten functions, each of another signature.
#define SCRIPTENGINE_SEPARATE
#include "ScriptEngine.h"

struct Actor {
  int health;
};

void Quit();
void Move(int x, int y, int z);
void Hurt(Actor* actor, int damage);
void Turn(float angle, float rate);
int Sum(int left, int right);
bool IsAlive(const Actor& actor);
double Distance(const Actor* from, const Actor* to);
Actor* FindActor(const char* name);
void Say(int speaker, std::string_view line);
std::string NameOf(const Actor* actor);

void RegisterAll(scriptengine::Engine& engine) {
  engine.Register("Quit", Quit);
  engine.Register("Move", Move);
  engine.Register("Hurt", Hurt);
  engine.Register("Turn", Turn);
  engine.Register("Sum", Sum);
  engine.Register("IsAlive", IsAlive);
  engine.Register("Distance", Distance);
  engine.Register("FindActor", FindActor);
  engine.Register("Say", Say);
  engine.Register("NameOf", NameOf);
}
