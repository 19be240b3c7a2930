// What a classic file gets away with is an error here.
edition 2;

const kMost = 3;
const kList = [1];
class Npc { var int hp; private var int secret; var int row[2]; private func void Hidden() { } }
instance Ada(Npc) { }
var func use;
func int Dead() { return 0; }

func int NoReturn(int n) { if n > 0 { return 1; } }         // error: 'NoReturn' must return int, but a path reaches its end
func int Leaves() { while true { break; } }                 // error: a path reaches its end
func int NoDefault(int n) { switch n { case 1 { return 1; } } }  // error: a path reaches its end
func int Fails(int n) { if n > 0 { return 1; } Error("no"); }
func int Empty() { return; }                                // error: 'Empty' must return int
func void Extra() { return 1; }                             // error: 'Extra' returns no value

func void Statements(int n, Npc npc) {
  n == 1;                      // error: this statement does nothing with its value; to assign, write '='
  Dead;                        // error: a call needs its brackets
  kMost = 4;                   // error: 'kMost' cannot be assigned to, since it is a constant
  kList.Add(2);                // error: 'kList' is a constant, and cannot be changed
  kList[0] = 2;                // error: 'kList' is a constant, and cannot be changed
  if Dead { }                  // error: 'Dead' is a function, and so no condition; to call it, write 'Dead()'
  if 1.5 { }                   // error: a condition is a bool, an integer, a reference or a function value, but this is float
  if kList { }                 // error: write 'x.Length > 0'
  var n = 2;                   // error: 'n' is already declared, at
  { var inner = 1; }
  inner = 2;                   // error: unknown name 'inner'
  later = 1;                   // error: unknown name 'later'
  var later = 0;
  for i in 0 .. 3 { i = 1; }   // error: it is the variable of a loop
  n = npc;                     // error: expected int, but got Npc
  n = npc.row;                 // error: expected int, but got int[2]
  use = Statements(1, npc);    // error: a call of 'Statements', which gives no value
  nobody.hp = 1;               // error: unknown name 'nobody'
  npc.HP = 1;                  // error: the class 'Npc' has no member 'HP'; did you mean 'hp'?
  dead();                      // error: unknown name 'dead'; did you mean 'Dead'?
  print(1);                    // error: unknown name 'print'; did you mean 'Print'?
  npc.secret = 1;              // error: 'secret' is private to the class 'Npc'
  npc.Hidden();                // error: 'Hidden' is private to the class 'Npc'
  npc = new Npc(secret: 1);    // error: 'secret' is private
  Ada = npc;                   // error: it is an instance with a body
  break;                       // error: 'break' is not inside a loop
  switch n { case 1 { break; } }  // error: a case needs no 'break'
  switch n { case 1, 1 { } }   // error: this value already has a case
  switch n { case n { } }      // error: 'n' is not a constant
  switch 1.5 { }               // error: a switch takes an integer, an enum or a string
  this.hp = 1;                 // error: 'this' exists only in a method
  super();                     // error: 'super()' is for a function that is declared 'override'
  "ab"[0] = 1;                 // error: a string never changes
  Dead() = 1;                  // error: only a variable, a member or an element can
  use();                       // error: a script can call a value whose type has a signature
}
