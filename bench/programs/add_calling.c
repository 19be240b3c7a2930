// The least that a host can call which calls on: its sum comes from the host.
#include "host.h"

ENTRY int AddCalling(int left, int right) { return Sum(left, right); }
