// What looks like a number and is none.
func int A() { return 0x10; };  // error: integers are decimal
func int B() { return 4294967296; };  // error: does not fit in 32 bits
func float C() { return 1.5f; };  // error: with no suffix
func float D() { return 1.0e99; };  // error: too large for a float
