// Strings have no escapes.
func void Case() {
  Print("a\n\", "// /* %d");  // expect: a\n\ // /* %d
};
