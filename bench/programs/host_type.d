// Calls a method of the host's class, reads two of its fields and writes one.
edition 2;

func int HostType(int count) {
  var actor = ActorAt(1);
  actor.speed = 3;
  for i in 0 .. count {
    actor.Push(i);
    actor.position = (actor.position + actor.speed + i) & 65535;
  }
  return actor.position;
}
