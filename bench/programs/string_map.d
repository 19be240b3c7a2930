// The same as integer_map.d, with a thousand names as keys.
edition 2;

var list<string> names;

func int StringMap(int count) {
  while names.Length < 1000 { names.Add($"item {names.Length}"); }
  var map<string, int> counts;
  var seed = 1;
  var total = 0;
  for i in 0 .. count {
    seed = (seed * 75 + 74) % 65537;
    counts[names[seed % 997]] += 1;
    total += counts.Get(names[seed % 601], 0);
    if i % 8 == 0 { counts.Remove(names[seed % 401]); }
  }
  for key, value in counts { total += value; }
  return total;
}
