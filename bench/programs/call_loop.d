// A host function called in a loop.
func int CallLoop(var int count) {
  var int total; total = 0;
  var int i; i = 0;
  while i < count {
    total = Sum(total, i);
    i += 1;
  };
  return total;
};
