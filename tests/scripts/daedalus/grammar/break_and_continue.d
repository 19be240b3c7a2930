// Both belong to the innermost loop.
func void Case() {
  var int i, j; i = 0;
  while 1 {
    i += 1;
    if i == 2 { continue; };
    if i > 3 { break; };
    j = 0;
    while 1 { j += 1; if j == i { break; }; };
    Print(i, j);  // expect: 1 1
  };              // expect: 3 3
};
