// Integers are decimal and wrap; a float has a point.
func void Case() {
  Print(08, 010, 2147483648, 4294967295);  // expect: 8 10 -2147483648 -1
  Print(1.5, 64., 5.00000007e-002, 1.e2);  // expect: 1.5 64 0.05 100
};
