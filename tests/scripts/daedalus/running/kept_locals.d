// Locals keep their values between calls, and a declaration does nothing.
func int Count() { var int n; n += 1; return n; };
func string Last(var string given) { var string s; if given != "" { s = given; }; return s; };
func int InLoop(var int rounds) { var int n; while rounds > 0 { n = rounds; rounds -= 1; }; return n; };
func int Skipped(var int x) {
  var int n;
  if x == 1 { n = 10; } else if x == 2 { return 0; } else if x == 3 { } else { n = 40; };
  return n;
};
func void Case() {
  Print(Count(), Count(), Last(Join("a", "b")), Last(""));  // expect: 1 2 ab ab
  Print(InLoop(3), InLoop(0), Skipped(1), Skipped(3), Skipped(4));  // expect: 1 1 10 10 40
};
