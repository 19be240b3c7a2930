// What is no array is its own element 0.
const int FIRST = 0;
const int UNIT = 1, COPY = UNIT[0];
class C { var string text; var int n; };
instance one(C) { text[0] = "a"; n[FIRST] = 2; };
func void Case() {
  var int n;
  n[0] = 5;
  n[FIRST] += 1;
  Create(one);
  Print(n, n[0], one.text[FIRST], one.n[0], COPY, Shared[0]);  // expect: 6 6 a 2 1 10
};
const int MOVES = 0;
func void CaseIndexChanges() {
  var int n;
  MOVES = 1;  // warning: it becomes a variable
  n[MOVES] = 1;  // error: index 1 is out of range for an array of 1
};
