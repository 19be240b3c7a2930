// Hofstadter's Female and Male sequences, each defined through the other.
func int Female(var int n) {
  if n == 0 { return 1; };
  return n - Male(Female(n - 1));
};

func int Male(var int n) {
  if n == 0 { return 0; };
  return n - Female(Male(n - 1));
};

func int MutualRecursion(var int n) {
  return Female(n) * 1000 + Male(n);
};
