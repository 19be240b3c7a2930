// A body without braces is an error.
func void F(var int x) {
  if (x < 4) Print(x);  // error: a body needs braces
};
