// Fills a map, empties it from the front, and fills it again.
edition 2;

func int GrowingMap(int count) {
  var map<int, string> names;
  for i in 0 .. count { names[i] = string(i); }
  while names.Length > 0 {
    for key in names { names.Remove(key); break; }
  }
  for i in 0 .. count { names[i * 1024] = ""; }
  return names.Length;
}
