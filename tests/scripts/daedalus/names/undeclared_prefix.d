// In the body of an instance or a prototype, an undeclared name before a member is dropped.
class C { var int n; };
prototype P(C) { slf.n = 2; };  // warning: 'slf' is not declared
instance one(P) {
  typo.n = n + 1;  // warning: 'typo' is not declared, so this sets
  n = typo.n + 2;  // warning: 'typo' is not declared, so this reads
};
func void Case() { Create(one); Print(one.n); };  // expect: 5
