// For a func target, `Fn()` means `Fn`, unless Fn returns a func.
func int Use() { Print("not called"); };
func func Choose() { return Use; };
func void Case() {
  var func f;
  f = Use(); Print(Name(f));  // expect: Use
  f = 0;
  f = Choose(); Print(Name(f));  // expect: Use
};
