// An assignment inside an expression assigns, and gives 0.
class C { var int n; var string text; };
instance one(C);
var int a;
func int Returned() { return a = 1; };  // warning: this one assigns, and gives 0
func void CaseCondition() {
  if (a = 2) { Print("taken"); } else { Print("not taken", a); };  // warning: to compare, write '=='
  // expect: not taken 2
  Print(Returned(), a);  // expect: 0 1
  if !a = 5 { Print("negated", a); };  // warning: an assignment is no value
  // expect: negated 5
};
func void CaseOrder() {
  var int n;
  n = 1;
  Print(n, n = 2, n);  // warning: an assignment is no value
  // expect: 1 0 2
  Print((n += 10) + n);  // warning: an assignment is no value
  // expect: 2
  Print(n + (n *= 2));  // warning: an assignment is no value
  // expect: 24
};
func void CaseBothSidesOfLogic() {
  if 0 && a = 9 { Print("taken"); };  // warning: an assignment is no value
  Print(a);  // expect: 9
  Create(one);
  a = one.text = Join("a", "b");  // warning: an assignment is no value
  Print(a, one.text);  // expect: 0 ab
};
