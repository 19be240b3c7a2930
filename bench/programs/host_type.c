// Calls a method of the host's class, reads two of its fields and writes one.
#include "host.h"

ENTRY int HostType(int count) {
  struct Actor* actor = ActorAt(1);
  actor->speed = 3;
  for (int i = 0; i < count; ++i) {
    actor->Push(i);
    actor->position = (actor->position + actor->speed + i) & 65535;
  }
  return actor->position;
}
