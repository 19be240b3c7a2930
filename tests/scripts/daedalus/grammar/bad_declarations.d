// Each declaration breaks one rule.
class C { var int n; };
const int FEW[3] = {1, 2};  // error: has 3 elements, but 2 values
var int none[0];  // error: at least one element
var C many[2];  // error: cannot hold references
instance a, b(C) { n = 1; };  // error: takes no body
func void F(var int list[2]) {};  // error: cannot be a parameter
const C FIXED = NULL;  // error: a constant cannot be a reference
const int BROKEN = 1 / 0;  // error: division by zero
var int v;
const int MOVING = v;  // error: 'v' is not a constant
