// A binary operator's right operand goes first.
var int x;
func int Bump() { x += 1; return 0; };
func void Case() {
  Print(Trace(1) - Trace(2) - Trace(3));  // expect: 3
                                          // expect: 2
                                          // expect: 1
                                          // expect: -4
  Print(x + Bump(), Bump() + x);  // expect: 1 1
};
