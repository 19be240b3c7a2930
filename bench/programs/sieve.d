// Counts the primes up to a limit of at most 100,000.
var int composite[100001];

func int Sieve(var int limit) {
  var int primes; primes = 0;
  var int i; i = 2;
  while i <= limit {
    composite[i] = 0;
    i += 1;
  };
  i = 2;
  while i <= limit {
    if composite[i] == 0 {
      primes += 1;
      var int j; j = i + i;
      while j <= limit {
        composite[j] = 1;
        j += i;
      };
    };
    i += 1;
  };
  return primes;
};
