// A function that is called again and again, and passes its parameters to a host function.
#include "host.h"

static void Step(int round, int y, int z) { Move(round, y, z); }

ENTRY int Rounds(int count) {
  for (int round = 0; round < count; ++round) Step(round, 2, 3);
  return count;
}
