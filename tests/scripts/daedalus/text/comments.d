// Comments do not nest, and a backslash does not continue one.
func void Case() {
  /* a /* b */ Print(1);  // expect: 1
  // c:\
  Print(2); /* // */ Print(3);  // expect: 2
                                // expect: 3
};
