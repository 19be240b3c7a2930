// Two references compare by their symbols' numbers, not by their objects.
class C { var int n; };
instance one(C) {};
func void Case() {
  var C alias;
  Create(one); alias = one;
  Print(alias == one);  // warning: compares the numbers of two symbols
                        // expect: 0
};
