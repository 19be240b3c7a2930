edition 2;

var zero = 0.0;
const double kThird = 1.0 / 3;

func void CaseLiterals() {
  var f = 0.1 + 0.2;
  var double d = 0.1 + 0.2;
  Print(f, d, double(f), kThird);          // expect: 0.3 0.30000000000000004 0.30000001192092896 0.3333333333333333
  Print(d * 0.1, 0.1 * d, f * 3, 1e5, 2.5e-3, 1E+2);  // expect: 0.030000000000000006 0.030000000000000006 0.90000004 100000 0.0025 100
  var double chosen = f > 0 ? 0.1 : 2;
  var double scaled = -(2 * 3 * 0.1);
  Print(chosen, scaled, (f > 0 ? 0.1 : 0.2) * d == 0.1 * d, 1e100 > 1e99);  // expect: 0.1 -0.6000000000000001 true true
  var double root = Sqrt(2.0), pi = PI;
  Print(root, Sqrt(2.0), pi, PI);          // expect: 1.4142135623730951 1.4142135 3.141592653589793 3.1415927
}

func void CaseArithmetic() {
  var x = 7.5;
  var double d = 7.5;
  x %= 2;
  d++;
  Print(x, -d % 2, 7.5 % 2, d / 2, 1 / 2 * d, 1 / zero, -1 / zero, zero / zero);  // expect: 1.5 -0.5 1.5 4.25 0 Infinity -Infinity NaN
  var nan = zero / zero;
  Print(nan == nan, nan != nan, nan < 1, nan >= 1, !(nan < 1), zero == -zero);  // expect: false true false false true true
  if nan < 1 { Print("less"); } else if nan >= 1 { Print("more"); } else { Print("neither"); }  // expect: neither
}

func void CaseLayout() {
  Print(2.0, 1e21, 1e20, 123456.789, 0.000001, 0.0000001, -1.5e-7, -zero);  // expect: 2 1e+21 100000000000000000000 123456.79 0.000001 1e-7 -1.5e-7 0
  Print(double(1.7976931348623157e308), double(5e-324), double(123456789.125), double(1.25e21));  // expect: 1.7976931348623157e+308 5e-324 123456789.125 1.25e+21
}
