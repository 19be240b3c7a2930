// A thousand particles fall and bounce in a box. Counts the bounces.
edition 2;

const COUNT = 1000;
var double x[COUNT], y[COUNT], vx[COUNT], vy[COUNT];

func int Particles(int frames) {
  for i in 0 .. COUNT {
    x[i] = i % 100;
    y[i] = i % 37 + 1;
    vx[i] = i % 19 - 9;
    vy[i] = i % 7;
  }
  var bounces = 0;
  for frame in 0 .. frames {
    for i in 0 .. COUNT {
      vy[i] -= 0.16;
      x[i] += vx[i] * 0.016;
      y[i] += vy[i] * 0.016;
      if y[i] < 0 {
        y[i] = -y[i];
        vy[i] = vy[i] * -0.8;
        bounces++;
      }
      if x[i] < 0 || x[i] > 100 {
        vx[i] = -vx[i];
        bounces++;
      }
    }
  }
  return bounces;
}
