// A float may start with its point, and needs none before an exponent with a sign.
const float MILLIONS = 2e+006;
class C { var int 5a; var int 3e; };
instance one(C) { 5a = 1; 3e = 3e+4; };
func void Case() {
  Print(MILLIONS == 2000000.0, 4 * 25E-2 == 1.0, .5 + .25e1 == 3.0, -.5 == -0.5);  // expect: 1 1 1 1
  if .5 { Print("half"); };  // expect: half
};
// Where the part before the sign is a declared name, it stays that name.
func void CaseDeclared() {
  2e = 10;
  Create(one);
  Print(3 * 2e+006, 7e-1, one.5a, one.3e+1);  // expect: 36 -1 1 5
  var int 2e;
};
var int 7e;
