// Counts the rounds that the points of a square take to leave the Mandelbrot set, up to 50 each.
edition 2;

func int Mandelbrot(int size) {
  var total = 0;
  for row in 0 .. size {
    var double ci = 2.0 * double(row) / size - 1.0;
    for column in 0 .. size {
      var double cr = 2.0 * double(column) / size - 1.5;
      var double zr = 0;
      var double zi = 0;
      var rounds = 0;
      while rounds < 50 && zr * zr + zi * zi <= 4.0 {
        var next = zr * zr - zi * zi + cr;
        zi = 2.0 * zr * zi + ci;
        zr = next;
        rounds++;
      }
      total += rounds;
    }
  }
  return total;
}
