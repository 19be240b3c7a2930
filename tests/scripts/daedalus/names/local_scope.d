// A local is visible in its whole function.
var int late;
func void Case() {
  late = 1;
  if 0 { var int late; var int inner; };
  inner = 2;
  Print(late, inner, Global());  // expect: 1 2 0
};
func int Global() { return late; };
