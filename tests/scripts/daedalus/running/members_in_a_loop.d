// A loop over members gives the same whether the references are of the class, of a derived one, or change.
class Link { var int n; var Link next; }; class Derived(Link) { var int more; };
instance c(Link) {}; instance d(Derived) {};
func int Sum(var Link a, var Link b) {
  var int i; i = 0;
  while i < 5 { i += 1; if i == 2 { continue; }; a.n += i; b.n += a.n; if i == 4 { return b.n; }; };
};
func int Walk(var Link at) {
  var int total; total = 0;
  while at != NULL { total += at.n + at.n; at = at.next; };
  return total;
};
func void Case() {
  Create(c); Create(d); c.next = d;
  Print(Sum(c, d), Walk(c), Sum(c, c));  // expect: 13 42 92
};
