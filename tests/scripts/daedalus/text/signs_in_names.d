// '@' and '^' are name characters.
var int _@, x^;
func int _^(var int @) { return @ + 1; };
func void Case() {
  _@ = 1;
  X^ = 2;
  Print(_^(_@ + x^));  // expect: 4
};
