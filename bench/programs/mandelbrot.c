// Counts the rounds that the points of a square take to leave the Mandelbrot set, up to 50 each.
#include "host.h"

ENTRY int Mandelbrot(int size) {
  int total = 0;
  for (int row = 0; row < size; ++row) {
    const double ci = 2.0 * row / size - 1.0;
    for (int column = 0; column < size; ++column) {
      const double cr = 2.0 * column / size - 1.5;
      double zr = 0;
      double zi = 0;
      int rounds = 0;
      while (rounds < 50 && zr * zr + zi * zi <= 4.0) {
        const double next = zr * zr - zi * zi + cr;
        zi = 2.0 * zr * zi + ci;
        zr = next;
        ++rounds;
      }
      total += rounds;
    }
  }
  return total;
}
