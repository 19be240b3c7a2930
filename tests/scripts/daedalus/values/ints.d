// Ints wrap, division truncates, and shifts count modulo 32, whether the operands are known early or late.
const int MOST = 2147483647;
func void Show(var int most, var int one, var int seven) {
  Print(most + one, (most + one) / -one, (most + one) % -one, -seven / 2, -seven % 2, -seven >> one, one << 32 + one);
};
func void Case() {
  Show(MOST, 1, 7);  // expect: -2147483648 -2147483648 0 -3 -1 -4 2
  Print(MOST + 1, (MOST + 1) / -1, -7 / 2, -7 >> 1, 1 << 33);  // expect: -2147483648 -2147483648 -3 -4 2
};
