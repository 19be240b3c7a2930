// What a game calls for each of its actors: a function that takes a struct, and calls another.
#include "host.h"

static int Stride(const struct Actor* actor, int haste) { return actor->speed + haste; }

ENTRY int Think(struct Actor* actor, int haste) {
  actor->position += Stride(actor, haste);
  return actor->position;
}
