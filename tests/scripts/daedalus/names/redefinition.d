// Globals share one name space, and so do a function's parameters and locals.
var int x;
func void X() {};  // error: 'X' is already declared as 'x', at
func void F(var int p) {
  X();
  var int p;  // error: 'p' is already declared
  if 1 { var int q; } else { var int q; };  // error: 'q' is already declared
};
