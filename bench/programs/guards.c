// A hundred guards rest, patrol, fight and flee, and decide by small methods. Counts the steps spent fighting.
#include <vector>

#include "host.h"

namespace {

enum class Duty { Rest, Patrol, Fight, Flee };

struct Guard {
  bool IsFit() const { return health > 60; }
  bool IsHurt() const { return health < 15; }
  bool SeesFoe() const { return place > 150; }
  bool IsHome() const { return place <= 0; }
  int Pace() const { return pace; }

  Duty duty;
  int health, place, pace;
};

}  // namespace

ENTRY int Guards(int frames) {
  std::vector<Guard> guards;
  for (int i = 0; i < 100; ++i) guards.push_back({Duty::Rest, i % 50, 0, 2 + i % 9});
  int fights = 0;
  for (int frame = 0; frame < frames; ++frame) {
    for (Guard& guard : guards) {
      switch (guard.duty) {
        case Duty::Rest:
          guard.health += 3;
          if (guard.IsFit()) guard.duty = Duty::Patrol;
          break;
        case Duty::Patrol:
          guard.place += guard.Pace();
          if (guard.SeesFoe()) guard.duty = Duty::Fight;
          break;
        case Duty::Fight:
          guard.health -= 4;
          ++fights;
          if (guard.IsHurt()) guard.duty = Duty::Flee;
          break;
        case Duty::Flee:
          guard.place -= guard.Pace() * 2;
          if (guard.IsHome()) guard.duty = Duty::Rest;
      }
    }
  }
  return fights;
}
