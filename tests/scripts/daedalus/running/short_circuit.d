// Without a call they go from the left and stop early.
var int list[2];
func int Same(var int n) { return n; };
func void CaseSafe() {
  var int i; i = 2;
  Print(i < 2 && list[i], i == 2 || list[i], i < 2 && list[i] && Same(1));  // expect: 0 1 0
};
func int CaseUnsafe() { var int i; i = 2; return i < 2 && Same(list[i]); };  // error: index 2 is out of range
