// Three reads and two writes of a struct that the host owns. Each step needs the last one's position, and mixes
// it with a product, so no compiler can work the loop out.
#include "host.h"

ENTRY int HostStruct(int count) {
  struct Actor* actor = ActorAt(1);
  actor->speed = 3;
  for (int i = 0; i < count; ++i) {
    actor->position = (actor->position * actor->speed + i) & 65535;
    actor->state = actor->health + i;
  }
  return actor->position;
}
