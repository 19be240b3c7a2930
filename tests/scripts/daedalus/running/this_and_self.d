// `this` is the object. So is `self` in an instance's body; elsewhere that is the global, which points at it meanwhile.
class C { var int n; };
instance self, other(C);
instance earlier(C) { n = 100; };
func void Raise() { self.n += 1; };
prototype P(C) { this.n = 1; Raise(); self = earlier; self.n += 1; };
instance one(P) { self.n += 10; Create(inner); n += one.n; };
instance inner(C) { Raise(); };
func void Case() {
  Create(earlier); Create(one);
  Print(one.n, earlier.n, inner.n, self == NULL, other == NULL);  // expect: 24 101 1 1 1
};
