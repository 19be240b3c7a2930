// A constant that is assigned to is a variable, also in code that comes before the assignment.
const int LEVEL = 1;
const int NEXT = LEVEL + 1;
func int Current() { return LEVEL; };
func void Case() {
  const int LOCAL = 5;
  Print(Current());  // expect: 1
  LEVEL = 7;  // warning: it becomes a variable
  LOCAL += 1;  // warning: it becomes a variable
  Print(Current(), NEXT, LOCAL);  // expect: 7 2 6
};
