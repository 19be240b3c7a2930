// A hundred guards rest, patrol, fight and flee, and decide by small methods. Counts the steps spent fighting.
edition 2;

enum Duty { Rest, Patrol, Fight, Flee }

class Guard {
  var Duty duty;
  var int health, place, pace;

  func bool IsFit() { return health > 60; }
  func bool IsHurt() { return health < 15; }
  func bool SeesFoe() { return place > 150; }
  func bool IsHome() { return place <= 0; }
  func int Pace() { return pace; }
}

func int Guards(int frames) {
  var list<Guard> guards;
  for i in 0 .. 100 { guards.Add(new Guard(health: i % 50, pace: 2 + i % 9)); }
  var fights = 0;
  for frame in 0 .. frames {
    for guard in guards {
      switch guard.duty {
        case Duty.Rest {
          guard.health += 3;
          if guard.IsFit() { guard.duty = Duty.Patrol; }
        }
        case Duty.Patrol {
          guard.place += guard.Pace();
          if guard.SeesFoe() { guard.duty = Duty.Fight; }
        }
        case Duty.Fight {
          guard.health -= 4;
          fights++;
          if guard.IsHurt() { guard.duty = Duty.Flee; }
        }
        case Duty.Flee {
          guard.place -= guard.Pace() * 2;
          if guard.IsHome() { guard.duty = Duty.Rest; }
        }
      }
    }
  }
  return fights;
}
