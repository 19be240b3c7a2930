// Counts the ways to put queens on a board so that none attacks another.
edition 2;

var int columns[16];

func bool IsFree(int row, int column) {
  for above in 0 .. row {
    var other = columns[above];
    if other == column || other - above == column - row || other + above == column + row { return false; }
  }
  return true;
}

func int Place(int row, int size) {
  if row == size { return 1; }
  var ways = 0;
  for column in 0 .. size {
    if IsFree(row, column) {
      columns[row] = column;
      ways += Place(row + 1, size);
    }
  }
  return ways;
}

func int Queens(int size) { return Place(0, size); }
