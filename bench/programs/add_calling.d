// The least that a host can call which calls on: its sum comes from the host.
func int AddCalling(var int left, var int right) {
  return Sum(left, right);
};
