// Recursion and nothing else.
func int Fib(var int n) {
  if n < 2 { return n; };
  return Fib(n - 1) + Fib(n - 2);
};
