// Types, parents, sizes and names in constants must come first.
var Late early;  // error: 'Late' is not a type that has been declared before this
instance first(Late);  // error: 'Late' is not a class or prototype
var int list[SIZE];  // error: a constant can only use what is declared before it
class Late { var int n; };
const int SIZE = 2;
