// Fills a list and walks it ten times, without the sorting that takes most of the time in lists.d.
edition 2;

func int ListWalk(int count) {
  var list<int> numbers;
  for i in 0 .. count { numbers.Add(i % 1000); }
  var total = 0;
  for round in 0 .. 10 {
    for i in 0 .. numbers.Length { total += numbers[i]; }
  }
  return total;
}
