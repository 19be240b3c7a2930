// Each operation rounds once, to single precision. NaN compares as in C.
var float a, b, zero;
func void Case() {
  a = 4097; b = 16785408;
  Print(a * a - b, a / 2, -a + 0.5);  // expect: 0 2048.5 -4096.5
  var float nan; nan = zero / zero;
  Print(nan < 1, nan >= 1, nan == nan, nan != nan, !nan);  // expect: 0 0 0 1 0
  if nan < 1 { Print("less"); } else if !(nan >= 1) { Print("unordered"); };  // expect: unordered
};
