// A local comes first, then a member of the class being initialised, then a global, then a registered name.
class C { var int a; var int b; };
const int a = 1; const int b = 1; const int Seven = 1;
instance one(C) {
  var int a; a = 3; b = 2;
  Print(a, b, Seven, this.a, Half);  // expect: 3 2 1 0 0.5
};
func void Case() { Create(one); };
