// A breadth-first search through a square of at most 128 cells a side, with walls. Gives the sum of all distances.
#include "host.h"

static int distance[16385], queue[16385], waiting;

static void Visit(int cell, int steps) {
  if (distance[cell] == 0) {
    distance[cell] = steps;
    queue[waiting++] = cell;
  }
}

ENTRY int GridSearch(int size) {
  for (int y = 0; y < size; ++y) {
    for (int x = 0; x < size; ++x) distance[y * size + x + 1] = (x * 7 + y * 13 + x * y) % 11 == 3 ? -1 : 0;
  }
  waiting = 1;
  Visit(1, 1);
  int total = 0;
  for (int next = 1; next < waiting; ++next) {
    const int cell = queue[next];
    const int steps = distance[cell] + 1;
    const int x = (cell - 1) % size;
    if (x > 0) Visit(cell - 1, steps);
    if (x < size - 1) Visit(cell + 1, steps);
    if (cell > size) Visit(cell - size, steps);
    if (cell <= size * size - size) Visit(cell + size, steps);
    total += steps;
  }
  return total;
}
