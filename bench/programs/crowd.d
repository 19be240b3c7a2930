// What a game calls for each of its actors in each frame: it steers towards a goal, tires and recovers.
edition 2;

class Actor { var int position, speed, health, state; }

func int Goal(Actor actor) { return actor.state == 0 ? 90 : -40; }
func bool IsTired(Actor actor) { return actor.health < -20; }

func int Steer(Actor actor, int haste) {
  var gap = Goal(actor) - actor.position;
  if Abs(gap) < haste { actor.state = 1 - actor.state; }
  if IsTired(actor) {
    actor.speed = 0;
    actor.health += 25;
  } else {
    actor.speed = Max(-haste, Min(haste, gap));
    actor.health -= 2;
  }
  actor.position += actor.speed;
  return actor.position;
}
