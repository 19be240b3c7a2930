edition 2;

var int gold;
var int coins was gold;  // error: 'gold' is still declared
var int left was hand, right was hand;  // error: 'hand' is the old name of both 'left' and 'right'
class Base { var int hp; }
class Derived(Base) { var int health was hp; }  // error: 'hp' is still declared
enum Mood { Calm, Wild was Calm }  // error: 'Calm' is still declared
func void Act() { }
override func void Act was Do() { }  // error: an override has the name of what it overrides
