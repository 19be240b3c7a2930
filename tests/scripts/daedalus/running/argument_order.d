// Arguments go from the left, and a variable is read when its turn comes.
var int x;
func int Bump() { x = 2; return x; };
func void Pair(var int a, var int b) { Print(a, b); };
func void Case() {
  x = 1; Pair(x, Bump());  // expect: 1 2
  x = 1; Print(x, Bump(), x);  // expect: 1 2 2
};
