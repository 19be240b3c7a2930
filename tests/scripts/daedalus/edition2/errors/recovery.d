// Each mistake gives one message, and what follows it is still read.
edition 2;

void Update(int n) { }                 // error: write 'func void Update'
func Tick() { }                        // error: the result's type comes before the name, as in 'func void Tick()'
function Draw() { }                    // error: a function is declared as 'func int Name(int n) { }'
FUNC VOID Loud() { }                   // error: in edition 2, keywords are lower case; write 'func'
struct Point { var int x; }            // error: write 'class' for 'struct'
class Wolf : Animal { }                // error: the base stands in brackets, as in 'class Wolf(Base)'
enum class Mood { Calm }               // error: write 'enum' without 'class'
func void Untyped(a, b) { }            // error: a parameter needs a type and a name
override var int n;                    // error: a variable or a constant cannot be 'override'
var int count                          // error: expected ';'
class Quest {
  int left;                            // error: write 'var int left'
  Quest(int n) { left = n; }           // error: a class has no constructor
  const kMost = 1;                     // error: a class has no constants
  func void Act() { count = ; }        // error: expected a value
  func void Rest() { count = "a"; }    // error: expected int, but got string
}
func void Open() {
  count = 1;                           // error: expected '}' to close the block
func void Next() { count = 1.5; }      // error: expected int, but got float
edition 2;                             // error: 'edition 2;' must be the first thing in its file
