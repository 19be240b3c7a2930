// An assignment's value goes before its target.
var int list[3], at;
func int Move() { at = 2; list[2] = 10; return 5; };
func void Case() {
  list[Trace(0)] = Trace(1);  // expect: 1
                              // expect: 0
  list[at] += Move();
  Print(list[0], list[2]);  // expect: 1 15
};
