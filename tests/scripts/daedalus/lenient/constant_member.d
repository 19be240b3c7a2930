// A constant in a class is an ordinary member, which starts as 0.
class A {
  const int most = 9;  // warning: its value is ignored
  const string names[2] = {"a", "b"};  // warning: a class has no constants
  var int last;
};
instance one(A) { last = most + 1; names[1] = "z"; };
func void Case() {
  Create(one);
  one.most += 3;
  Print(one.most, one.last, Join(one.names[0], one.names[1]));  // expect: 3 1 z
};
