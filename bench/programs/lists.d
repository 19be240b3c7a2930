// Fills a list, walks it ten times, and sorts it by a function.
edition 2;

func bool Greater(int a, int b) { return a > b; }

func int Lists(int count) {
  var list<int> numbers;
  var seed = 1;
  for i in 0 .. count {
    seed = (seed * 75 + 74) % 65537;
    numbers.Add(seed);
  }
  var total = 0;
  for round in 0 .. 10 {
    for number in numbers { total += number; }
    total %= 1000003;
  }
  numbers.Sort(Greater);
  return total + numbers[count / 3];
}
