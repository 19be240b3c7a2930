edition 2;

class Item {
  var func(Item, int) string use;
  var int uses;
  func int Use(int times) { uses += times; return uses; }
}
class Wand(Item) { override func int Use(int times) { return -times; } }

extern func int Trace(int value);
var func() idle;
var func(int) int start = Twice;
const kTable = ["twice": Twice, "less": Less];
const func kAlias = Twice;

func int Twice(int n) { return 2 * n; }
func int Less(var int n) { return n - 1; }
func string Eat(Item item, int n) { return $"ate {n}"; }
func func(int) int Pick(bool first) { return first ? Twice : Less; }
func func() Nothing() { return NULL; }
func void Hello() { Print("hello"); }
func double Mixed(long a, float b, double c, string d, bool e, int f, int g = 1 + 1, string h = "x") { return a + b + c + d.Length + e + f + g + h.Length; }

func void CaseValues() {
  var item = new Item(use: Eat);
  Print(item.use(item, 2), start(4), Pick(false)(4), kTable["twice"](5), kAlias(6));  // expect: ate 2 8 3 10 12
  Print(idle == NULL, !idle, start == Twice, start != Less, Nothing() == idle);       // expect: true true true true true
  idle = Hello;
  if idle { idle(); }  // expect: hello
  var host = Trace;
  host(3);             // expect: 3
  var all = Mixed;
  Print(all(1, 0.5, 0.25, "ab", true, 3, 4, ""), Mixed(1, 0.5, 0.25, "ab", true, 3));  // expect: 11.75 10.75
}

func void CaseMethods() {
  var item = new Item;
  var Item wand = new Wand;
  var f = item.Use;
  f(2);
  Print(f(3), item.uses, f == item.Use, f == wand.Use);  // expect: 5 5 true false
  for g in [wand.Use, Twice, f] { Print(g(1)); }
  // expect: -1
  // expect: 2
  // expect: 6
}

func void CaseToTheHost() {
  var item = new Item(uses: 10);
  Print(Apply(Twice, 4), Apply(Pick(false), 4), Apply(item.Use, 4), item.uses);  // expect: 8 3 14 14
}

func void CaseNull() { Nothing()(); }  // error: the function value that is called is NULL
