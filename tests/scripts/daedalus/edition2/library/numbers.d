edition 2;

var zero = 0.0;
var one = 1;

func void CaseIntegers() {
  var long big = -5000000000;
  Print(Abs(-3 * one), Abs(one), Abs(big), Abs(-2147483648 * one), Abs(-4));  // expect: 3 1 5000000000 -2147483648 4
  Print(Min(one, 2), Max(one, 2), Min(one, big), Max(big, -1), Min(1, 2), Max(one, 1.5));  // expect: 1 2 -5000000000 -1 1 1.5
  Print(Clamp(5 * one, 0, 3), Clamp(-one, 0, 3), Clamp(one, 0, 3), Clamp(big, -1, 1));  // expect: 3 0 1 -1
}

func void CaseFloats() {
  var x = 2.5 + zero;
  var double d = -2.5 + zero;
  Print(Abs(-x), Abs(d), Floor(x), Floor(d), Ceil(x), Ceil(d), Round(x), Round(d), Round(0.49999997 + zero));  // expect: 2.5 2.5 2 -3 3 -2 3 -3 0
  Print(Min(x, 1), Max(x, 1), Min(d, x), Max(d, x), Clamp(x, 0, 1), Clamp(d, 0, 1), Floor(1e20 + zero));  // expect: 1 2.5 -2.5 2.5 1 0 100000000000000000000
  Print(Sqrt(x * x), Sqrt(d * d), Sqrt(16), Sqrt(d), Lerp(x, 4.5, 0.25), Lerp(d, 0, 2));  // expect: 2.5 2.5 4 NaN 3 2.5
  var nan = zero / zero;
  Print(Min(nan, x), Min(x, nan), Max(nan, d), Max(d, nan), 1 / Min(zero, -zero), 1 / Max(-zero, zero));  // expect: NaN NaN NaN NaN -Infinity Infinity
  Print($"{Pow(x, 2):.4} {Exp(x):.4} {Log(x):.4} {Sin(x):.4} {Cos(x):.4} {Tan(x):.4} {Atan2(x, 1):.4}");  // expect: 6.2500 12.1825 0.9163 0.5985 -0.8011 -0.7470 1.1903
  Print($"{Pow(d, 3):.9} {Exp(d):.9} {Log(-d):.9} {Sin(d):.9} {Cos(d):.9} {Tan(d):.9} {Atan2(d, 1):.9}");  // expect: -15.625000000 0.082084999 0.916290732 -0.598472144 -0.801143616 0.747022297 -1.190289950
}

// The first three numbers of SplitMix64 from 0 end in 0xAF, 0xF4 and 0x4F.
func void CaseChance() {
  Print(Random(0, 255), Random(0, 255), Random(0, 255));  // expect: 175 244 79
  SeedRandom(0);
  Print(RandomFloat(), Random(4, 4));                     // expect: 0.8833108 4
  var map<int, int> seen;
  for i in 0 .. 300 {
    seen[Random(-1, 1)]++;
    var share = RandomFloat();
    Assert(share >= 0 && share < 1);
  }
  Print(seen.Length, Min(seen[-1], Min(seen[0], seen[1])) > 70);  // expect: 3 true
  SeedRandom(0);
  Print(Random(-9223372036854775808, 9223372036854775807));       // expect: 7070836379803831727
}

func void CaseBackwards() { Random(2, one); }            // error: Random(2, 1): the low end lies above the high one
func void CaseClampBackwards() { Clamp(0, 2, one); }     // error: Clamp: the low end lies above the high one
func void CaseAssert() { Assert(one); Assert((one) > 1); }  // error: assertion failed: (one) > 1
func void CaseAssertText() { Assert(false, $"{one} %s"); }  // error: assertion failed: 1 %s
func void CaseError() { Error("stop"); }                 // error: stop

// The program's own names and the host's come first, unless they cannot be called.
class Shadow { func string Abs(int n) { return "own"; } func string Try() { return Abs(-1); } }
func void CaseOwnNames() { var Max = 3; Print(new Shadow.Try(), Max(Max, 4)); }  // expect: own 4
