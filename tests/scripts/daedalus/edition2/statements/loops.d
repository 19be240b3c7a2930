edition 2;

class Row { var int cells[3] = {4, 5, 6}; var Row others[2]; }
var calls = 0;
var string names[2] = ["a", "b"];
func int Three() { calls++; return 3; }

func void CaseRanges() {
  var text = "";
  var n = 3;
  for i in 0..n { n = 0; text += string(i); }
  for i in 5 .. 5 { text += "never"; }
  for i in 1 .. -1 { text += "never"; }
  for i in Three() - 2 .. Three() { text += string(i); }
  for i in 2147483646 .. 2147483647 { text += $" {i}"; }
  for i in 4999999999 .. 5000000001 { text += $" {i}"; }
  Print(text, calls);  // expect: 01212 2147483646 4999999999 5000000000 2
}

func void CaseBreakAndContinue() {
  var text = "";
  for i in 0 .. 9 {
    if i % 2 == 0 { continue; }
    for x in [1, 2, 3] { if x == 2 { continue; } if x == 3 { break; } text += "."; }
    for k, v in ["a": 1, "b": 2, "c": 3] { if v == 1 { continue; } text += k; break; }
    if i > 4 { break; }
    text += string(i);
  }
  var n = 0;
  while true { n++; if n < 3 { continue; } break; }
  Print(text, n);  // expect: .b1.b3.b 3
}

func void CaseLists() {
  var xs = [1, 2];
  var text = "";
  for i, x in xs {
    if x < 3 { xs.Add(x + 2); }
    text += $"{i}:{x} ";
  }
  for x in xs { xs.Pop(); text += string(x); }
  for x in xs { xs = [9, 9, 9]; text += string(x); }
  Print(text);  // expect: 0:1 1:2 2:3 3:4 1212
}

func void CaseArrays() {
  var row = new Row;
  var sum = 0;
  row.others[1] = row;
  for i, cell in row.cells { sum += i * cell; row = NULL; }
  for name in names { Print(name); }
  // expect: a
  // expect: b
  var Row rows[2];
  rows[0] = new Row;
  for one in rows { if one { sum += one.cells.Length + one.others.Length; } }
  Print(sum);  // expect: 22
}

func int FirstOver(int least) {
  var n = 1;
  while true { if n > least { return n; } n *= 2; }
}
func void CaseEndless() { Print(FirstOver(5)); }  // expect: 8
func void CaseArrayIndex() { var i = 2; names[i] = ""; }  // error: index 2 is out of range for an array of 2
