// The host's functions and the state that they change.
#include "host.h"

#include <cstring>
#include <initializer_list>

Actor actors[kActorCount];

namespace {

unsigned moved = 0;
float turned = 0;
unsigned spoken = 0;

}  // namespace

void HOST_CALL Move(int x, int y, int z) { moved += static_cast<unsigned>(x + y * z); }

void HOST_CALL Hurt(Actor* actor, int damage) { actor->health -= damage; }

void HOST_CALL Turn(float angle, float rate) { turned += angle * rate; }

int Sum(int left, int right) { return left + right; }

Actor* ActorAt(int index) { return &actors[index]; }

void Say(int speaker, const char* line) {
  spoken = spoken * 31 + static_cast<unsigned>(speaker + line[0]) + static_cast<unsigned>(std::strlen(line));
}

void Actor::Push(int force) { health += force & 7; }

Vec3 AddVectors(Vec3 left, Vec3 right) { return {left.x + right.x, left.y + right.y, left.z + right.z}; }

Vec3 ScaleVector(Vec3 vector, float factor) { return {vector.x * factor, vector.y * factor, vector.z * factor}; }

int TakeDigest() {
  unsigned digest = (moved * 31 + static_cast<unsigned>(turned * 4)) * 31 + spoken;
  for (Actor& actor : actors) {
    for (const int field : {actor.position, actor.speed, actor.health, actor.state}) {
      digest = digest * 31 + static_cast<unsigned>(field);
    }
    actor = {};
  }
  moved = spoken = 0;
  turned = 0;
  return static_cast<int>(digest);
}
