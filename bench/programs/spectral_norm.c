// The spectral norm of a matrix whose elements a small function gives, in millionths.
#include <cmath>
#include <vector>

#include "host.h"

static double Element(int i, int j) {
  const int divisor = (i + j) * (i + j + 1) / 2 + i + 1;
  return 1.0 / divisor;
}

static void Multiply(const double* from, double* to, int size, bool transposed) {
  for (int i = 0; i < size; ++i) {
    double sum = 0;
    for (int j = 0; j < size; ++j) sum += (transposed ? Element(j, i) : Element(i, j)) * from[j];
    to[i] = sum;
  }
}

ENTRY int SpectralNorm(int size) {
  std::vector<double> u(static_cast<std::size_t>(size), 1);
  std::vector<double> v = u;
  std::vector<double> between = u;
  for (int round = 0; round < 5; ++round) {
    Multiply(u.data(), between.data(), size, false);
    Multiply(between.data(), v.data(), size, true);
    Multiply(v.data(), between.data(), size, false);
    Multiply(between.data(), u.data(), size, true);
  }
  double uv = 0;
  double vv = 0;
  for (std::size_t i = 0; i < u.size(); ++i) {
    uv += u[i] * v[i];
    vv += v[i] * v[i];
  }
  return static_cast<int>(std::sqrt(uv / vv) * 1000000);
}
