// Parentheses after `if` are only part of the expression.
func void Case() {
  var int x; x = 1;
  if x { Print("bare"); };  // expect: bare
  if (x) && (x > 1) { Print("no"); } else if (x) + 1 == 2 { Print("sum"); };  // expect: sum
};
