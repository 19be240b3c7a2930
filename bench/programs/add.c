// The least that a host can call.
#include "host.h"

ENTRY int AddOnce(int left, int right) { return left + right; }
