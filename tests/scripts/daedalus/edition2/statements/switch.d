edition 2;

enum Mood { Calm, Angry, Wild }
const kSeven = 7;

func string Sized(long n) {
  switch n {
    case 1, 2 { return "few"; }
    default { return "other"; }
    case -5000000000, kSeven, 8, 9, 100, 5000000000 { return "many"; }
    case 0 { return "none"; }
  }
}

func int Worth(string name) {
  var worth = -1;
  switch name { case "axe", "a" + "b" { worth = 3; } case "" { worth = 0; } }
  return worth;
}

func void CaseValues() {
  var text = "";
  for n in [0, 1, 2, 3, 7, 9, 10, 100, -1, -5000000000, 5000000000] { text += Sized(n).Slice(0, 1); }
  Print(text, Worth("ax" + "e"), Worth("ab"), Worth(""), Worth("x"));  // expect: nffommomomm 3 3 0 -1
}

func void CaseBreakLeavesTheLoop() {
  for i in 0 .. 5 {
    switch Mood(i) {  // warning: this switch has no case for 'Mood.Calm'
      case Mood.Angry { continue; }
      case Mood.Wild { break; }
    }
    Print(i);  // expect: 0
  }
  switch 3 { }
  switch 3 { case 3 { Print("three"); }; default { } };  // expect: three
}
