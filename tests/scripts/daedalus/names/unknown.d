// An unknown name comes with the nearest known one.
class C { var int health; };
var int counter;
func void F(var C c) {
  countr = 1;  // error: unknown name 'countr'; did you mean 'counter'?
  c.helth = 1;  // error: has no member 'helth'; did you mean 'health'?
  Pirnt(1);  // error: did you mean 'Print'?
  counter();  // error: is a variable, not a function
  F = 1;  // error: is a function, not a variable
};
