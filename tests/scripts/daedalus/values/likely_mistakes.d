// Valid code that hardly does what was meant gets one warning.
class C { var func think; var int list[2]; };
var int gold; var func stored;
func int Dead() { return 0; };
func void Think() {};
const func Gone = Dead;
instance one(C) {
  think = Think;  // warning: assigns 'think' to itself, since it hides the global 'Think'
  list[1] = this.list[1];  // warning: assigns 'list' to itself
  list[0] = list[1];
};
func void F() {
  if Dead { };  // warning: 'Dead' is a function, so this is always true; to call it, write 'Dead()'
  while gold && !Gone { };  // warning: 'Gone' is a function
  if Dead == 1 { };  // warning: compares the number of the function 'Dead'
  if stored || stored == Dead || Dead() { };
  gold == 100;  // warning: to assign, write '='
  gold == Dead();  // warning: to assign, write '='
  gold + 1;  // warning: does nothing
  Dead;  // warning: write 'Dead()'
  gold = ++gold;  // warning: no '++'
  gold = - -gold;
};
