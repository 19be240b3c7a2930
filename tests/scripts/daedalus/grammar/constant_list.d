// One declaration may have several constants, and a later one may use an earlier.
const int A = 1, B = A + 1, PAIR[2] = {A, B}, const string S = "s", T = "t";
func void Case() {
  const float HALF = .5, QUARTER = HALF / 2;
  Print(A, B, PAIR[1], S, T, QUARTER == 0.25);  // expect: 1 2 2 s t 1
};
