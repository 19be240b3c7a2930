// Operators bind as in C, from the left.
func void Case() {
  var int two; two = 2;
  Print(1 + two * 3, 10 - two - 3, 100 / two / 5, 7 % two * 4);  // expect: 7 5 10 4
  Print(1 << two + 1, 1 < two << 1, 3 > two == 1, 6 & two == 2);  // expect: 8 1 1 0
  Print(1 | two & 0, 0 && 1 | two, 1 || two && 0, -two * -two);  // expect: 1 0 1 4
  Print(!two, !!two, ~two, +two, 3 > two > 1);  // expect: 0 1 -3 2 0
};
