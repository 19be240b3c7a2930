// An inner call starts with the locals as they are, and the outer one gets its own back.
func int Deeper(var int depth) {
  var int n; var string s[2];
  n += 1; s[1] = Join(s[1], "x");
  if depth == 2 { Deeper(1); } else if depth == 1 { Apply(Deeper, 0); };
  Print(depth, n, s[1]);
};
func void Case() {
  Deeper(2);  // expect: 0 3 xxx
              // expect: 1 2 xx
              // expect: 2 1 x
  Deeper(0);  // expect: 0 2 xx
};
