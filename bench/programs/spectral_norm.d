// The spectral norm of a matrix whose elements a small function gives, in millionths.
edition 2;

func double Element(int i, int j) { return 1.0 / double((i + j) * (i + j + 1) / 2 + i + 1); }

func void Multiply(list<double> from, list<double> to, bool transposed) {
  for i in 0 .. to.Length {
    var double sum = 0;
    for j in 0 .. from.Length { sum += (transposed ? Element(j, i) : Element(i, j)) * from[j]; }
    to[i] = sum;
  }
}

func int SpectralNorm(int size) {
  var list<double> u;
  for i in 0 .. size { u.Add(1); }
  var v = u.Copy();
  var between = u.Copy();
  for round in 0 .. 5 {
    Multiply(u, between, false);
    Multiply(between, v, true);
    Multiply(v, between, false);
    Multiply(between, u, true);
  }
  var double uv = 0;
  var double vv = 0;
  for i in 0 .. size {
    uv += u[i] * v[i];
    vv += v[i] * v[i];
  }
  return int(Sqrt(uv / vv) * 1000000);
}
