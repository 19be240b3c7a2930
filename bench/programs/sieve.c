// Counts the primes up to a limit of at most 100,000.
#include "host.h"

static int composite[100001];

ENTRY int Sieve(int limit) {
  int primes = 0;
  for (int i = 2; i <= limit; ++i) composite[i] = 0;
  for (int i = 2; i <= limit; ++i) {
    if (composite[i] == 0) {
      ++primes;
      for (int j = i + i; j <= limit; j += i) composite[j] = 1;
    }
  }
  return primes;
}
