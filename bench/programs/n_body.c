// Five bodies attract each other. Gives a digest of where they end up.
#include <cmath>
#include <vector>

#include "host.h"

namespace {

struct Body {
  double x, y, z, vx, vy, vz, mass;
};

void Advance(std::vector<Body>& bodies, double time) {
  for (std::size_t i = 0; i < bodies.size(); ++i) {
    Body& a = bodies[i];
    for (std::size_t j = i + 1; j < bodies.size(); ++j) {
      Body& b = bodies[j];
      const double dx = a.x - b.x;
      const double dy = a.y - b.y;
      const double dz = a.z - b.z;
      const double square = dx * dx + dy * dy + dz * dz;
      const double pull = time / (square * std::sqrt(square));
      a.vx -= dx * b.mass * pull;
      a.vy -= dy * b.mass * pull;
      a.vz -= dz * b.mass * pull;
      b.vx += dx * a.mass * pull;
      b.vy += dy * a.mass * pull;
      b.vz += dz * a.mass * pull;
    }
  }
  for (Body& body : bodies) {
    body.x += time * body.vx;
    body.y += time * body.vy;
    body.z += time * body.vz;
  }
}

}  // namespace

ENTRY int NBody(int steps) {
  std::vector<Body> bodies;
  for (int i = 0; i < 5; ++i)
    bodies.push_back({3.0 * i, 0, 1.0 * (i % 2), 0, i == 0 ? 0.0 : 2.0, 0, i == 0 ? 40.0 : 1.0});
  for (int step = 0; step < steps; ++step) Advance(bodies, 0.01);
  double sum = 0;
  for (const Body& body : bodies) sum += std::abs(body.x) + std::abs(body.y) + std::abs(body.z);
  return static_cast<int>(sum * 100);
}
