// A breadth-first search through a square of at most 128 cells a side, with walls. Gives the sum of all distances.
edition 2;

var list<int> distance, queue;
var waiting = 0;

func void Visit(int cell, int steps) {
  if distance[cell] == 0 {
    distance[cell] = steps;
    queue[waiting] = cell;
    waiting++;
  }
}

func int GridSearch(int size) {
  distance.Resize(16385);
  queue.Resize(16385);
  for y in 0 .. size {
    for x in 0 .. size { distance[y * size + x + 1] = (x * 7 + y * 13 + x * y) % 11 == 3 ? -1 : 0; }
  }
  waiting = 1;
  Visit(1, 1);
  var total = 0;
  var next = 1;
  while next < waiting {
    var cell = queue[next];
    var steps = distance[cell] + 1;
    var x = (cell - 1) % size;
    if x > 0 { Visit(cell - 1, steps); }
    if x < size - 1 { Visit(cell + 1, steps); }
    if cell > size { Visit(cell - size, steps); }
    if cell <= size * size - size { Visit(cell + size, steps); }
    total += steps;
    next++;
  }
  return total;
}
