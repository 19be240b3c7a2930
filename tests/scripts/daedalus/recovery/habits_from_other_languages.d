// Each gets one message, which says what to write.
void Plain() {};  // error: starts with var, const, func
extern func Roll();  // error: expected a type before 'Roll'
func void Syntax(var int i) {
  for (i = 0; i < 3; i += 1) { Print(i); };  // error: use 'while'
  i++;  // error: write '+= 1' or '-= 1'
  --i;  // error: write '+= 1' or '-= 1'
  if (i = 1) { Print(i); };  // error: to compare, write '=='
  Print('a; b');  // error: a string stands in double quotes
  # it's a comment  // error: a comment starts with '//'
  Print(i);
};
