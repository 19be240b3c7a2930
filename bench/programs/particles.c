// A thousand particles fall and bounce in a box. Counts the bounces.
#include "host.h"

enum { kCount = 1000 };
static double x[kCount], y[kCount], vx[kCount], vy[kCount];

ENTRY int Particles(int frames) {
  for (int i = 0; i < kCount; ++i) {
    x[i] = i % 100;
    y[i] = i % 37 + 1;
    vx[i] = i % 19 - 9;
    vy[i] = i % 7;
  }
  int bounces = 0;
  for (int frame = 0; frame < frames; ++frame) {
    for (int i = 0; i < kCount; ++i) {
      vy[i] -= 0.16;
      x[i] += vx[i] * 0.016;
      y[i] += vy[i] * 0.016;
      if (y[i] < 0) {
        y[i] = -y[i];
        vy[i] = vy[i] * -0.8;
        ++bounces;
      }
      if (x[i] < 0 || x[i] > 100) {
        vx[i] = -vx[i];
        ++bounces;
      }
    }
  }
  return bounces;
}
