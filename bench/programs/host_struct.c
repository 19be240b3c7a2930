// Three reads and two writes of a struct that the host owns.
#include "host.h"

ENTRY int HostStruct(int count) {
  struct Actor* actor = ActorAt(1);
  actor->speed = 3;
  for (int i = 0; i < count; ++i) {
    actor->position = actor->position + actor->speed;
    actor->state = actor->health + i;
  }
  return actor->position;
}
