// Code that no path reaches may use a local that is never written.
class C { var int a; };
func int AfterReturn() {
  var C never;
  if 1 { return 7; never.a = never.a + never.a; };
};
func int AfterJumps() {
  var C never; var int i; i = 0;
  while i < 3 {
    i += 1;
    if i == 1 { continue; never.a += never.a; } else { break; never.a += never.a; };
    never.a = never.a;  // warning: assigns 'a' to itself
  };
  return i;
};
func void Case() { Print(AfterReturn(), AfterJumps()); };  // expect: 7 2
