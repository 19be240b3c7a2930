// Of an array of references there is only the first element.
class C { var int n; };
instance one(C) { n = 3; };
var C all[8];  // warning: an array cannot hold references
func void Case() {
  Create(one);
  all[0] = one;
  Print(all.n);  // expect: 3
};
