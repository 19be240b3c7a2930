// After each mistake the compiler finds its place again.
class C {
  var int a  // error: expected ';'
  var int b;
};
func void MissingSemicolon(var C c) {
  c.a = 1  // error: expected ';'
  c.b = 2;
};
func void MissingParenthesis() {
  Print((1 + 2);  // error: expected ',' or ')'
  if 1 = 2 { Print(1); };  // error: to compare, write '=='
  int value;  // error: a declaration starts with 'var' or 'const'
};
func void MissingBrace() {
  if 1 { Print(1);
};  // error: expected '}' to close the block
func void Fine() { MissingSemicolon(NULL); MissingBrace(); };
func int StillChecked() { return "text"; };  // error: expected int, but got string
