// What the language leaves to the host is named.
func void F(var int i, var string s) {
  s = "a" + "b";  // error: only a host function can join
  i = 1.5;  // error: only a host function can make an int of a float
  Seven = 1;  // error: a variable is registered by its address
  Unheard_Of();  // error: declare it, or have the host register it before compiling
};
