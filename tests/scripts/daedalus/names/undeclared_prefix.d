// In an instance's body, an undeclared name before a member is dropped.
class C { var int n; };
instance one(C) { typo.n = 5; };  // warning: 'typo' is not declared
func void Case() { Create(one); Print(one.n); };  // expect: 5
