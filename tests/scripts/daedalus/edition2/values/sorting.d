edition 2;

class Card { var int rank; var string name; }
class Order { var bool down; func bool Before(int a, int b) { return down ? a > b : a < b; } }
var list<int> xs;
var zero = 0.0;

func bool ByRank(Card a, Card b) { return a.rank < b.rank; }
func bool Always(int a, int b) { return true; }
func bool Chance(int a, int b) { return Random(0, 1) == 1; }
func bool Clears(int a, int b) { xs.Clear(); return a < b; }
func bool Writes(int a, int b) { xs[0] = 99; xs.Reverse(); return a < b; }
func bool Fails(int a, int b) { Error("no order"); }  // error: no order

func void CaseNatural() {
  var numbers = [5, -1, 3, 3, 0, 9, -7];
  var words = ["b", "", "ab", "B", "a"];
  var reals = [2.5, zero / zero, -1.0];
  var wide = [5000000000, -5000000000, 1];
  numbers.Sort(); words.Sort(); reals.Sort(); wide.Sort();
  Print(numbers.Join(" "), words.Join(","), reals.Join(" "), wide.Join(" "));  // expect: -7 -1 0 3 3 5 9 ,B,a,ab,b NaN -1 2.5 -5000000000 1 5000000000
}

func void CaseStable() {
  var list<Card> cards;
  for i, name in "a b c d e f g".Split(" ") { cards.Add(new Card(rank: (7 - i) / 3, name: name)); }
  cards.Sort(ByRank);
  var names = "";
  for card in cards { names += card.name; }
  Print(names);  // expect: fgcdeab
  xs = [2, 3, 1];
  xs.Sort(new Order(down: true).Before);
  Print(xs.Join(""));  // expect: 321
}

func void CaseLies() {
  for less in [Always, Chance, Writes] {
    xs = [1, 2, 3, 4, 5, 6, 7, 8, 9];
    xs.Sort(less);
    xs.Sort();
    Print(xs.Join(""));
  }
  // expect: 123456789
  // expect: 123456789
  // expect: 123456789
}

func void CaseFails() { xs = [2, 1]; xs.Sort(Fails); }
func void CaseUnchanged() { Print(xs.Join("")); }  // expect: 21
func void CaseClears() { xs.Sort(Clears); }        // error: the comparison has changed the list's length
func void CaseNull() { [2, 1].Sort(NULL); }        // error: the function value that is called is NULL
