// Nothing runs at load time. Creating runs the prototypes, then the instance, and may be done again.
class C { var int n; };
prototype Base(C) { n = Trace(1); };
prototype Middle(Base) { n += Trace(2); };
instance one(Middle) { var int made; made += 1; n += made; };
func void Case() {
  var C first;
  Print(one == NULL);  // expect: 1
  Create(one);  // expect: 1
                // expect: 2
  first = one;
  Create(one);  // expect: 1
                // expect: 2
  Print(first.n, one.n);  // expect: 4 5
};
