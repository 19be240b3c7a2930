// An int divided by zero is an error with its line; a float is not.
func int CaseDivide() { var int z; return 1 / z; };  // error: division by zero
func int CaseModulo() { return 1 % 0; };  // error: division by zero
func void CaseAssign() { var int n; n /= n; };  // error: division by zero
func void CaseFloat() { var float z; Print(1 / z); };  // expect: inf
