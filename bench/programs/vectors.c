// Two operators of the host's vector a step, each on the result of the one before.
#include "host.h"

ENTRY int Vectors(int count) {
  const Vec3 step = {1, 2, 3};
  Vec3 at = {0, 0, 0};
  for (int i = 0; i < count; ++i) at = AddVectors(ScaleVector(at, 0.5F), step);
  return static_cast<int>(at.x + at.y + at.z);
}
