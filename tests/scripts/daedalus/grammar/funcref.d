// `funcref` is another word for `func`.
func void F() {};
func void Case() {
  var funcref one; var func other;
  one = F; other = one;
  Print(Name(other));  // expect: F
};
