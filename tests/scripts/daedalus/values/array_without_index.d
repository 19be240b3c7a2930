// An array without an index is its element 0.
class C { var string text[2]; };
instance one(C) { text = "first"; };
var int list[2];
const int FIXED[2] = {8, 9};
func void Case() {
  Create(one); list = 4;
  Print(list[0], list, FIXED, one.text[0]);  // expect: 4 4 8 first
};
