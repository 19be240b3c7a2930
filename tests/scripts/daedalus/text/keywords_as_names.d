// A word that is not reserved counts as a keyword only where one can stand.
var int class, func, instance, int, extern, self, other;
func void Case() {
  class = 1; func = 2; instance = 3; int = 4; extern = 5; self = 6; other = 7;
  Print(class + func + instance + int + extern + self + other);  // expect: 28
};
