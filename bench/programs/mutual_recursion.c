// Hofstadter's Female and Male sequences, each defined through the other.
#include "host.h"

static int Male(int n);

static int Female(int n) {
  if (n == 0) return 1;
  return n - Male(Female(n - 1));
}

static int Male(int n) {
  if (n == 0) return 0;
  return n - Female(Male(n - 1));
}

ENTRY int MutualRecursion(int n) { return Female(n) * 1000 + Male(n); }
