// A loop tests before each round.
func void Case() {
  var int i; i = 0;
  while i < 2 { Print(i); i += 1; };  // expect: 0
                                      // expect: 1
  while 0 { Print("never"); }
  var float f; f = 0;
  while f < 1 || i == 2 { f += 0.75; i = 3; };
  Print(f);  // expect: 1.5
};
