// The same two loops on numbers of 32 and of 64 bits.
edition 2;

func int IntLoop(int steps) {
  var int total = 0;
  for i in int(0) .. steps { total += (i * 3 ^ i >> 2) & 255; }
  return int(total);
}

func int LongLoop(int steps) {
  var long total = 0;
  for i in long(0) .. steps { total += (i * 3 ^ i >> 2) & 255; }
  return int(total);
}

func int FloatLoop(int steps) {
  var float x = 0, total = 0;
  for i in 0 .. steps {
    x = x * 0.5 + 4;
    if x > total / 2 { total += x - 7; }
  }
  return int(total);
}

func int DoubleLoop(int steps) {
  var double x = 0, total = 0;
  for i in 0 .. steps {
    x = x * 0.5 + 4;
    if x > total / 2 { total += x - 7; }
  }
  return int(total);
}
