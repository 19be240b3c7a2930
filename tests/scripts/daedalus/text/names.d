// Names ignore case, and may start with an underscore or a digit or hold any byte above 127.
VAR INT _first, 2nd, Größe, 1e5, 0x10;
Func Void Case() {
  _FIRST = 1; 2ND = 2; größe = 3; 1e5 = 4; 0x10 = 5;
  IF _first { PRINT(_first, 2nd, Größe, 1E5, 0X10); };  // expect: 1 2 3 4 5
};
