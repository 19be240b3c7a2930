// Counts scattered integer keys in a map, looks others up, removes some, and walks the rest.
edition 2;

func int IntegerMap(int count) {
  var map<int, int> counts;
  var seed = 1;
  var total = 0;
  for i in 0 .. count {
    seed = (seed * 75 + 74) % 65537;
    counts[seed % 4999 * 1009] += 1;
    total += counts.Get(seed % 3001 * 1009, 0);
    if i % 8 == 0 { counts.Remove(seed % 2003 * 1009); }
  }
  for key, value in counts { total += value; }
  return total;
}
