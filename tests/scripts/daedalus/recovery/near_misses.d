// Each is close to a form that the games take, and is none.
func int F(var int n) {
  n[1] = 2;  // error: 'n' is not an array
  n[n] = 2;  // error: 'n' is not an array
  n = n^2;  // error: there is no operator for exclusive or
  return nobody.nothing;  // error: unknown name 'nobody'
};
func void G(var int n) { n + n = 2; };  // error: only a variable or a member can be assigned to
