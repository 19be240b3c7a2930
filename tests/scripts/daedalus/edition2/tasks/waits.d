// A wait may stand anywhere, and everything is still evaluated from the left.
edition 2;

var int gold = 100;
var list<int> row = [1, 2, 3];
class Box { var int n; var int cells[3]; var string name; }

task int Slow(int n) { Yield(); return Trace(n); }
task int Spend(int n) { gold -= 1; Wait(0.5); return n; }
task string Word(string text) { Yield(); return text; }
func int Sum(int a, int b, int c) { return a * 100 + b * 10 + c; }

task void CaseArguments() { Print(Sum(Trace(1), Slow(2), Trace(3))); }
// expect: 1
// expect: 2
// expect: 3
// expect: 123

task void CaseOperands() {
  Print(gold + Spend(5) + gold);  // expect: 204
  gold -= Spend(8);
  Print(gold);  // expect: 90
  Print(-Echo(4), !Echo(0), float(Echo(3)) / 2, Echo(2) < Echo(3));  // expect: -4 true 1.5 true
}

task void CaseShortCircuits() {
  var none = Echo(0) && Slow(1) > 0;
  var some = Echo(0) || Slow(2) > 0 || Slow(3) > 0;  // expect: 2
  Print(none, some, some ? Word("yes") : Word("no"));  // expect: false true yes
}

task void CaseText() {
  var name = Word("Ada");
  Print($"{name} has {Echo(7):03} and {Word("more")}" + Word("!"));  // expect: Ada has 007 and more!
  var string asked = EchoText("so");
  Print(asked, EchoText("a") == "a");  // expect: so true
}

task void CaseContainers() {
  var xs = [gold, Spend(2), gold];
  var prices = [Word("a"): Echo(1), "b": Echo(2)];
  var int fixed[2] = [Echo(5), Echo(6)];
  var box = new Box(n: Echo(9), name: Word("chest"));
  box.cells[Echo(1)] = Echo(4);
  row[Echo(0)] += Echo(10);
  row.Add(Echo(4));
  fixed[Echo(1)] += 1;
  Print(xs.Join(" "), prices[Word("b")], fixed[0], fixed[1]);  // expect: 90 2 89 2 5 7
  Print(box.n, box.name, box.cells[1], row.Join(" "));  // expect: 9 chest 4 11 2 3 4
}

task void CaseStatements() {
  if Echo(0) { Print("no"); } else if Echo(1) { Yield(); Print("second"); }  // expect: second
  switch Echo(2) {
    case 1 { Print("one"); }
    case 2 { Yield(); Print("two"); }  // expect: two
    default { Print("many"); }
  }
  var left = 3;
  while Echo(left) > 0 { left -= 1; if left == 1 { continue; } Print(left); }
  // expect: 2
  // expect: 0
}

task void CaseLoops() {
  var end = 2;
  for i in Echo(0) .. end { end = 9; Yield(); Print(i); }
  // expect: 0
  // expect: 1
  var xs = ["a", "b"];
  for i, x in xs { if i == 0 { xs.Add("c"); xs = []; } Yield(); if x == "b" { continue; } Print(i, x); }
  // expect: 0 a
  // expect: 2 c
  var stock = ["x": 1, "y": 2, "z": 3];
  for key, n in stock { Yield(); stock.Remove(key); stock.Remove("y"); Print(key, n); }
  // expect: x 1
  // expect: z 3
  var box = new Box;
  var held = box;
  for i, cell in box.cells { box = NULL; Yield(); if i == 2 { Print(cell); break; } held.cells[2] = 8; }  // expect: 8
  var total = 0;
  for n in [Echo(1), Echo(2)] { total += n; }
  Print(total);  // expect: 3
}

task int Count(int n, string tail = "!") {
  while n > 0 { n -= 1; Yield(); tail += "."; }
  Print(tail);
  return n;
}
task int Fib(int n) { if n < 2 { Yield(); return n; } return Fib(n - 1) + Fib(n - 2); }
task void CaseCalls() {
  Print(Count(2));
  // expect: !..
  // expect: 0
  Print(Fib(7));  // expect: 13
}

// A local starts afresh in each round, also where it lies in the frame.
task void CaseFreshLocals() {
  for i in 0 .. 2 {
    var int n;
    var list<int> lists[2];
    Yield();
    n += 1;
    lists[1].Add(i);
    Print(n, lists[0].Length, lists[1].Length);
  }
}
// expect: 1 0 1
// expect: 1 0 1

class Guard { var string name = "guard"; task string Call() { Yield(); return name; } task void Watch() { Print(Call()); } }
class Captain(Guard) { override task string Call() { return super.Call() + " of rank"; } }
task void CaseMethods() {
  var Guard guard = new Captain;
  guard.Watch();  // expect: guard of rank
  Wait(start new Guard.Watch());  // expect: guard
  guard = NULL;
  guard.Watch();  // error: the method 'Guard.Watch' is used through a null reference
}

task int Original() { Yield(); return 1; }
override task int Original() { return super() + Echo(10); }
task void CaseOverride() { Print(Original()); }  // expect: 11
