// A bare return gives what the end of the function would.
class C { var int n; };
func int Whole() { return; Print("not reached"); };  // warning: 'Whole' must return int; this gives 0
func float Real() { return; };  // warning: this gives 0
func string Text() { return; };  // warning: this gives ""
func C Reference() { return; };  // warning: this gives null
func void Case() { Print(Whole(), Real() == 0.0, Text() == "", Reference() == NULL); };  // expect: 0 1 1 1
