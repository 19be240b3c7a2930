var bool done;                                  // error: 'bool' is not a type of classic Daedalus (this needs 'edition 2;'
func void Names(var string text, var int n) {
  n = true;                                     // error: 'edition 2;'
  n = 0xFF;                                     // error: 'edition 2;'
  n = Abs(n);                                   // error: 'edition 2;'
  n = text.Length;                              // error: 'edition 2;'
  Print(text + text);                           // error: 'edition 2;'
};
