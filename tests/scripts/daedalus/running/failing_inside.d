// A call that fails gives the outer one its locals back too, and later calls are not taken for inner ones.
func int Deeper(var int depth) {
  var int n; n += 1;
  if depth > 0 { Deeper(depth - 1); };
  if depth == 0 { return 1 / depth; };  // error: division by zero
  return n;
};
func void CaseFails() { Deeper(3); };
func void CaseAfter() { Print(Deeper(-1), Deeper(-1)); };  // expect: 2 3
