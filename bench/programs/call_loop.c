// A host function called in a loop.
#include "host.h"

ENTRY int CallLoop(int count) {
  int total = 0;
  for (int i = 0; i < count; ++i) total = Sum(total, i);
  return total;
}
