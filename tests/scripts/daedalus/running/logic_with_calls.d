// `&&` and `||` evaluate both sides, the right first, if either holds a call.
func void Case() {
  if Trace(0) && Trace(1) { Print("no"); };  // expect: 1
                                             // expect: 0
  Print(5 || Trace(2));  // expect: 2
                         // expect: 1
};
