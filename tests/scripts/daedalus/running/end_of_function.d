// Reaching the end gives 0, "" or null, and unused results are dropped.
class C { var int n; };
func int I() {}; func float F() {}; func string S() {}; func C R() {};
func void Case() {
  I(); S(); 1 + 2;
  Print(I(), F(), S() == "", R() == NULL);  // expect: 0 0 1 1
};
