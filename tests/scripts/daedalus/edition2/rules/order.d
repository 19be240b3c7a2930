// Everything is evaluated from the left.
edition 2;

class Box { var int n; var int row[3]; }
var shared = 0;
var Box box;
var string log;

func int Note(int n) { log += string(n); return n; }
func Box Boxed(int n) { Note(n); return box; }
func int Bump() { shared += 10; return 1; }
func void Show() { Print(log); log = ""; }

func void CaseOperands() {
  var sum = Note(1) + Note(2) * Note(3) - Note(4);
  Show();                                   // expect: 1234
  var xs = [Note(1), Note(2)];
  var m = [Note(3): Note(4), Note(5): Note(6)];
  var text = $"{Note(7)}{Note(8)}";
  Show();                                   // expect: 12345678
  Print(shared + Bump(), shared, Bump() + shared);  // expect: 1 10 21
}

func void CaseAssignments() {
  box = new Box;
  Boxed(1).row[Note(2)] = Note(3);
  Show();                                   // expect: 123
  shared = 0;
  shared += Bump();
  Print(shared);                            // expect: 11
}

var list<int> grown;
func int Grow() { grown.Add(0); return 5; }
func int Replace() { box = new Box; return 6; }
func void CaseChecksComeLast() {
  grown[0] = Grow();
  Print(grown[0]);                          // expect: 5
  var old = box;
  box.n = Replace();
  Print(old.n, box.n);                      // expect: 6 0
}
func void CaseValueBeforeNull() {
  var Box none;
  // expect: 8
  none.n = Trace(8);                        // error: the member 'n' is used through a null reference
}

func void CaseShortCircuit() {
  log = "";
  Print(Note(0) && Note(1), Note(2) || Note(3), Note(4) && Note(0) || Note(5));  // expect: false true true
  Print(Note(0) ? Note(6) : Note(7));       // expect: 7
  Show();                                   // expect: 0240507
}
