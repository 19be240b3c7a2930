edition 2;

const kA = kB + 1;
const kB = kA;                        // error: 'kA' depends on itself; this is a cycle
class Egg(Hen) { }
class Hen(Egg) { }                    // error: 'Egg' is derived from itself
prototype First(First) { }            // error: 'First' is derived from itself
enum Loop { A = Loop.B, B }           // error: 'B' depends on itself
enum Large { A = 2147483647, B }      // error: the value of 'B' does not fit in an int
enum Twice { A, A }                   // error: 'A' is already declared
var plain = 1;
var runs = Twelve();                  // error: this is not a constant; nothing runs when a program is loaded
var reads = plain;                    // error: 'plain' is not a constant
const kZero = 1 / (kOne - 1);         // error: division by zero
const kOne = 1;
var int few[3] = [1, 2];              // error: 'few' has 3 elements, but 2 values
var void nothing;                     // error: only a function's result can be void
var plain = 2;                        // error: 'plain' is already declared
func int Twelve() { return 12; }
func void Gap(int a = 1, int b) { }   // error: 'b' needs a default
func void Row(int a[2]) { }           // error: an array cannot be a parameter; use a list
extern var list<int> theirs;          // error: a list<int> cannot be extern
override func long Twelve() { return 1; }  // error: an override must keep the signature int Twelve()
override func void Missing() { }      // error: 'Missing' overrides nothing
override instance plain { }           // error: 'plain' is a variable, and cannot be overridden by an instance

class Base { var int n; func void Act(int n) { } func void Rest() { } }
class Derived(Base) {
  var int n;                          // error: 'n' is already declared
  func void Rest() { }                // error: 'Rest' replaces 'Base.Rest', so it must be declared 'override'
  override func void Act(long n) { }  // error: an override must keep the signature
}
