// There is nothing to leave.
func void F() { break; };  // error: not inside a loop
