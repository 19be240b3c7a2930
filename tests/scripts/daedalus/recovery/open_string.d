// A string that is not closed is named where it starts.
func void F() {
  Print("open);  // error: is its closing
  Print("next");
};
