// Five bodies attract each other. Gives a digest of where they end up.
edition 2;

class Body { var double x, y, z, vx, vy, vz, mass; }

func void Advance(list<Body> bodies, double time) {
  for i in 0 .. bodies.Length {
    var a = bodies[i];
    for j in i + 1 .. bodies.Length {
      var b = bodies[j];
      var dx = a.x - b.x;
      var dy = a.y - b.y;
      var dz = a.z - b.z;
      var square = dx * dx + dy * dy + dz * dz;
      var pull = time / (square * Sqrt(square));
      a.vx -= dx * b.mass * pull;
      a.vy -= dy * b.mass * pull;
      a.vz -= dz * b.mass * pull;
      b.vx += dx * a.mass * pull;
      b.vy += dy * a.mass * pull;
      b.vz += dz * a.mass * pull;
    }
  }
  for body in bodies {
    body.x += time * body.vx;
    body.y += time * body.vy;
    body.z += time * body.vz;
  }
}

func int NBody(int steps) {
  var list<Body> bodies;
  for i in 0 .. 5 { bodies.Add(new Body(x: 3 * i, z: i % 2, vy: i == 0 ? 0 : 2, mass: i == 0 ? 40 : 1)); }
  for step in 0 .. steps { Advance(bodies, 0.01); }
  var double sum = 0;
  for body in bodies { sum += Abs(body.x) + Abs(body.y) + Abs(body.z); }
  return int(sum * 100);
}
