// A sum that is kept below a prime by comparing and subtracting.
#include "host.h"

ENTRY int IntegerLoop(int count) {
  int total = 0;
  for (int i = 0; i < count; ++i) {
    total += i * 3;
    if (total >= 1000000007) total -= 1000000007;
  }
  return total;
}
