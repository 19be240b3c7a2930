// Recursion and nothing else.
#include "host.h"

ENTRY int Fib(int n) {
  if (n < 2) return n;
  return Fib(n - 1) + Fib(n - 2);
}
