// A member of one class cannot be used through an instance of another.
class A { var int n; }; class B { var int n; };
instance one(B) {};
func int Case() {
  var instance any; var A a;
  Create(one); any = one; a = any;
  return a.n;  // error: the member 'n' of 'A' is used through an instance of 'B'
};
