// An instance, prototype or function used as an int is its number; a reference variable gives its own.
class C { var int n; };
prototype P(C) {};
instance one(P) { n = this; };
var C global;
func void Case() {
  var C local;
  Create(one); global = one; local = one;
  Print(Name(one), Name(P), Name(Case), one > 0);  // expect: one P Case 1
  Print(Name(global), Name(local), Name(one.n));  // expect: global local this
  Print(Name(InstanceAt(local)), Name(InstanceAt(global)));  // expect: one one
};
