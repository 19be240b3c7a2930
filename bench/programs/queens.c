// Counts the ways to put queens on a board so that none attacks another.
#include "host.h"

static int columns[16];

static bool IsFree(int row, int column) {
  for (int above = 0; above < row; ++above) {
    const int other = columns[above];
    if (other == column || other - above == column - row || other + above == column + row) return false;
  }
  return true;
}

static int Place(int row, int size) {
  if (row == size) return 1;
  int ways = 0;
  for (int column = 0; column < size; ++column) {
    if (IsFree(row, column)) {
      columns[row] = column;
      ways += Place(row + 1, size);
    }
  }
  return ways;
}

ENTRY int Queens(int size) { return Place(0, size); }
