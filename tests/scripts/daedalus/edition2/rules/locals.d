// Locals belong to the call, and are set or cleared each time that they are reached.
edition 2;

func int Count() { var int n; n += 1; return n; }
func int Depth(int n) {
  var mine = n;
  if n > 0 { Depth(n - 1); }
  return mine;
}

func void CaseFresh() {
  Print(Count(), Count(), Depth(3));  // expect: 1 1 3
  for round in 0 .. 2 {
    var int n;
    var string text;
    var list<int> xs;
    var map<int, int> m;
    var int pair[2];
    Print(n, text.Length, xs.Length, m.Length, pair[1]);
    n = 5; text = "a"; xs.Add(1); m[1] = 1; pair[1] = 9;
  }
  // expect: 0 0 0 0 0
  // expect: 0 0 0 0 0
}

var x = "global";
func void CaseBlocks() {
  { var x = 1; Print(x); }    // expect: 1
  { var x = 2.5; Print(x); }  // expect: 2.5
  Print(x);                   // expect: global
  var x = x + "!";
  Print(x);                   // expect: global!
  var a = 1, b = a + 1, var long c = 3;
  var d = a;
  a = 7;
  Print(a, b, c, d);          // expect: 7 2 3 1
  const int kSize = 2 * 2;
  const kNames = ["a", "b"];
  const int kTable[2] = {10, 20};
  var int row[kSize] = [1, 2, 3, a];
  Print(row.Length, row[3], kNames[1], kTable[d], kTable[0]);  // expect: 4 7 b 20 10
}

func int Nested(int n) {
  var int own[2];
  own[0] = n;
  if n > 0 { Nested(n - 1); }
  return own[0];
}
func void CaseArraysInRecursion() { Print(Nested(4)); }  // expect: 4
