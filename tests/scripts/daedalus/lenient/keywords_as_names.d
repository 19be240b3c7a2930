// A keyword that is declared as a name is that name, wherever the declaration is seen.
func void CaseBeforeTheDeclaration() { while(1, 2); };  // expect: 3
func void while(var int a, var int b) { Print(a + b); };  // warning: 'while' is a keyword
class C { var int null; };  // warning: 'null' is a keyword
instance one(C) { null = 4; };
func int Parameter(var C this) { return this.null; };  // warning: 'this' is a keyword
func void CaseVariables() {
  var int first, var;  // warning: 'var' is a keyword
  var int Null;  // warning: 'Null' is a keyword
  var = 2;
  null = var * 3;
  Create(one);
  Print(var, NULL, Parameter(one));  // expect: 2 6 4
};
func void CaseConstants() {
  const int break = -42;  // warning: 'break' is a keyword
  var int continue;  // warning: 'continue' is a keyword
  while continue < 2 {
    continue += 1;
    break;  // warning: this statement does nothing
  };
  Print(break, continue);  // expect: -42 2
};
// Elsewhere they are still keywords.
instance two(C) { this.null = 5; };
func void CaseElsewhere() {
  while (1) { break; };
  Create(two);
  Print(two != NULL, two.null);  // expect: 1 5
};
