// The product of two square matrices of at most 64 rows, each kept in one array.
#include "host.h"

static int left[4097], right[4097], product[4097];

ENTRY int Matrix(int size) {
  for (int i = 1; i <= size * size; ++i) {
    left[i] = i % 7;
    right[i] = i % 11;
  }
  for (int row = 0; row < size; ++row) {
    for (int column = 1; column <= size; ++column) {
      int total = 0;
      for (int k = 0; k < size; ++k) total += left[row * size + k + 1] * right[k * size + column];
      product[row * size + column] = total;
    }
  }
  int digest = 0;
  for (int i = 1; i <= size * size; ++i) digest = (digest * 31 + product[i]) % 65521;
  return digest;
}
