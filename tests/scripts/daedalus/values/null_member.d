// Through null a member reads as 0 or "" and takes no value. Each place warns once.
class C { var int n[3]; var string s; var C next; };
var C none;
func void Use(var int i) {
  none.n[i] = 5;  // warning: 'n' is used through a null reference
  none.s = "x";  // warning: 's' is used through a null reference
  Print(none.n[i],  // warning: 'n' is used through a null reference
        none.s == "",  // warning: 's' is used through a null reference
        none.next == NULL);  // warning: 'next' is used through a null reference
};
func void Case() { Use(2); Use(1); };  // expect: 0 1 1
                                       // expect: 0 1 1
