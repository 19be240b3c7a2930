// An int converts to a float wherever one is wanted.
const float WHOLE = 3;
func float Halve(var float f) { return f / 2; };
func float One() { return 1; };
func void Case() {
  var int n; n = 7;
  Print(WHOLE / 2, Halve(n), One() / 4, n / 2 * 1.0, n * 1.0 / 2, n == 7.0);  // expect: 1.5 3.5 0.25 3 3.5 1
};
