// Lists of variables, and the semicolons that may be left out between declarations.
var int a, b[2], var string c, d
const int SIZE = 1 + 2
const string WORDS[SIZE] = {"x", "y", "z"}
func void Case() {
  ;
  { a = 1; b[1] = 2; } c = "c"; d = WORDS[2];
  Print(a, b[1], c, d);  // expect: 1 2 c z
}
