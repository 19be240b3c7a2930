// An `if` straight after a chain joins it, if the whole ends in a semicolon.
func void Joined(var int x) {
  if x == 1 { Print("one"); } else if x == 2 { Print("two"); }
  if x > 0 { Print("positive"); };  // warning: joins the chain before it
};
func void Apart(var int x) {
  if x == 1 { Print("one"); } else if x == 2 { Print("two"); }
  if x > 0 { Print("positive"); }
};
func void Harmless(var int x) {
  if x == 1 { Print("first"); }
  if x == 1 { Print("second"); } else { Print("else"); };
};
func void Case() {
  Joined(1);  // expect: one
  Joined(2);  // expect: two
              // expect: positive
  Joined(3);  // expect: positive
  Apart(1);  // expect: one
             // expect: positive
  Harmless(1);  // expect: first
                // expect: second
};
