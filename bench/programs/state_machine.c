// The host's 64 actors take turns to rest, walk, fight and flee. Counts the steps spent fighting.
#include "host.h"

enum { kResting, kWalking, kFighting, kFleeing };

static int Step(struct Actor* actor, int index) {
  if (actor->state == kResting) {
    actor->health += 5;
    if (actor->health > 40 + index) {
      actor->speed = 2 + index;
      actor->state = kWalking;
    }
  } else if (actor->state == kWalking) {
    actor->position += actor->speed;
    if (actor->position > 200) actor->state = kFighting;
  } else if (actor->state == kFighting) {
    actor->health -= 7;
    if (actor->health < 10) actor->state = kFleeing;
    return 1;
  } else {
    actor->position -= actor->speed * 2;
    if (actor->position <= 0) actor->state = kResting;
  }
  return 0;
}

ENTRY int StateMachine(int steps) {
  int fights = 0;
  for (int done = 0; done < steps; done += 64) {
    for (int index = 0; index < 64; ++index) fights += Step(ActorAt(index), index);
  }
  return fights;
}
