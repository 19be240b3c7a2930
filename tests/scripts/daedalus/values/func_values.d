// A func is a symbol's number, and a `const func` is an alias.
func int Twice(var int n) { return 2 * n; };
const func Alias = Twice;
func void Case() {
  var func f; var int n;
  f = NOFUNC; Print(f);  // expect: -1
  f = Twice; n = f; f = n;
  Print(Name(f), f == Twice, Alias(4), Apply(f, 5), Apply(Alias, 6));  // expect: Twice 1 8 10 12
};
