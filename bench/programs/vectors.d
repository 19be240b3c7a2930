// Two operators of the host's vector a step, each on the result of the one before.
edition 2;

func int Vectors(int count) {
  var step = Vec3(1, 2, 3);
  var Vec3 at;
  for i in 0 .. count { at = at * 0.5 + step; }
  return int(at.x + at.y + at.z);
}
