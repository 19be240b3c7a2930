// What a game calls for each of its actors in each frame: it steers towards a goal, tires and recovers.
#include <algorithm>
#include <cstdlib>

#include "host.h"

static int Goal(const Actor* actor) { return actor->state == 0 ? 90 : -40; }
static bool IsTired(const Actor* actor) { return actor->health < -20; }

ENTRY int Steer(Actor* actor, int haste) {
  const int gap = Goal(actor) - actor->position;
  if (std::abs(gap) < haste) actor->state = 1 - actor->state;
  if (IsTired(actor)) {
    actor->speed = 0;
    actor->health += 25;
  } else {
    actor->speed = std::max(-haste, std::min(haste, gap));
    actor->health -= 2;
  }
  actor->position += actor->speed;
  return actor->position;
}
