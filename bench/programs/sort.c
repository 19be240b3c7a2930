// Heapsort of at most 10,000 scrambled numbers.
#include "host.h"

static int items[10001];

static void Sift(int root, int last) {
  const int item = items[root];
  for (int child = root * 2; child <= last; child = root * 2) {
    if (child < last && items[child] < items[child + 1]) ++child;
    if (item >= items[child]) break;
    items[root] = items[child];
    root = child;
  }
  items[root] = item;
}

ENTRY int Sort(int count) {
  int seed = 1;
  for (int i = 1; i <= count; ++i) items[i] = seed = (seed * 1103 + 12345) % 65521;
  for (int i = count; i >= 1; --i) Sift(i, count);
  for (int i = count; i >= 2; --i) {
    const int largest = items[1];
    items[1] = items[i];
    items[i] = largest;
    Sift(1, i - 1);
  }
  int digest = 0;
  for (int i = 1; i <= count; ++i) digest = (digest * 31 + items[i]) % 65521;
  return digest;
}
