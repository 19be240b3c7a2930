// Strings are equal if their bytes are.
var string global;
func string Change() { global = Join("x", "y"); return "ab"; };
func void Case() {
  Print("ab" == Join("a", "b"), "ab" != "AB", "" == global);  // expect: 1 1 1
  global = Join("a", "b");
  Print(Change() == global, Change() == global);  // expect: 1 0
};
