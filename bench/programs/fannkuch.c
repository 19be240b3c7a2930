// Goes through the orders of some cards. In each, it turns over as many from the top as the top one says, until that
// is the first. Gives the number of all those turns.
#include "host.h"

ENTRY int Fannkuch(int size) {
  int order[16] = {}, cards[16] = {}, left[16] = {};
  for (int i = 0; i < size; ++i) {
    order[i] = i;
    left[i] = i + 1;
  }
  for (int turns = 0;;) {
    for (int i = 0; i < size; ++i) cards[i] = order[i];
    for (; cards[0] != 0; ++turns) {
      for (int low = 0, high = cards[0]; low < high; ++low, --high) {
        const int card = cards[low];
        cards[low] = cards[high];
        cards[high] = card;
      }
    }
    for (int depth = 1;; ++depth) {
      if (depth == size) return turns;
      const int first = order[0];
      for (int i = 0; i < depth; ++i) order[i] = order[i + 1];
      order[depth] = first;
      if (--left[depth] > 0) break;
      left[depth] = depth + 1;
    }
  }
}
