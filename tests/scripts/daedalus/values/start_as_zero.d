// Everything starts as 0, "" or null.
class C { var int n; var float f; var string s[2]; var C next; var func g; };
instance one(C) {};
var string text; var C reference;
func void Case() {
  var float local; var string words[2];
  Create(one);
  Print(one.n, one.f, one.s[1] == "", one.next == NULL, one.g);  // expect: 0 0 1 1 0
  Print(text == "", reference == NULL, local, words[1] == "");  // expect: 1 1 0 1
};
