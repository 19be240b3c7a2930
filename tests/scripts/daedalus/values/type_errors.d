// Values, arguments and results are checked against the declared types.
class A { var int n; }; class B { var int n; };
func void Nothing() {};
func int F(var int n, var A a, var B b, var string s) {
  n = 1.5;  // error: expected int, but got float
  n += 1.5;  // error: expected int, but got float
  n = 1.5 % 2;  // error: this operator takes ints
  n = Nothing();  // error: which gives no value
  s = s + s;  // error: this operator takes numbers
  a = b;  // error: expected A, but got B
  F(1, a, a, s);  // error: argument 3 of 'F': expected B, but got A
  F(1);  // error: expected 4 arguments, but got 1
  if a { };  // error: a reference is no condition
  n[1] = 1;  // error: 'n' is not an array
  n = this;  // error: 'this' exists only
  return s;  // error: the result of 'F': expected int, but got string
};
func void G() { return 1; };  // error: 'G' returns no value
