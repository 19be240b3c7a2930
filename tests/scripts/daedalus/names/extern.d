// `extern` declares what the host registered, in any letter case, and takes its value.
extern const int SEVEN;
extern const float half;
extern var int Shared;
extern func int trace(var int n);
extern func int Nobody();
const int TWICE = SEVEN * 2;
func void Case() {
  Shared += 1;
  Print(TWICE, half, Shared, Trace(3));  // expect: 3
                                         // expect: 14 0.5 11 3
  Nobody();  // error: 'Nobody' is declared extern, but the host has not registered it
};
