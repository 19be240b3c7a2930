// Edition 2's syntax in a classic file gives an error that says to add the line.
edition 1;

enum Mood { Calm };                                   // error: 'edition 2;'
var int gold = 10;                                    // error: this needs 'edition 2;' as the first line
var list<int> xs;                                     // error: 'edition 2;'
func void Loop() { for i in 0 .. 3 { }; };            // error: 'edition 2;'
func void Step() { gold++; };                         // error: 'edition 2;'
func void Plain(int n) { };                           // error: 'edition 2;'
func void Choose() { gold = gold ? 1 : 2; };          // error: 'edition 2;'
func void Hole() { Print($"{gold}"); };               // error: 'edition 2;'
func void Rest() { gold %= 2; };                      // error: 'edition 2;'
func void Make() { Print(new Quest); };               // error: 'edition 2;'
override func void Mend() { };                        // error: 'edition 2;'
