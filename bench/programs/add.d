// The least that a host can call.
func int AddOnce(var int left, var int right) {
  return left + right;
};
