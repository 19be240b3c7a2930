// An unknown name before a dot is dropped, if what follows the dot is a variable.
class C { var int n; };
instance one(C) { n = 7; nobody.total = 3; };  // warning: the prefix is dropped, so this means 'total'
var int total;
func int Local(var int n) { return nobody.n; };  // warning: unknown name 'nobody'; the prefix is dropped
func void Case() {
  Create(one);
  Print(Local(4), total);  // expect: 4 3
  nobody.one.n += 1;  // warning: the prefix is dropped, so this means 'one'
  Print(one.n);  // expect: 8
};
