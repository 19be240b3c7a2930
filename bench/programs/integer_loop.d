// A sum that is kept below a prime by comparing and subtracting.
func int IntegerLoop(var int count) {
  var int total; total = 0;
  var int i; i = 0;
  while i < count {
    total += i * 3;
    if total >= 1000000007 { total -= 1000000007; };
    i += 1;
  };
  return total;
};
