// What people write in C++, C# and Lua gets the right spelling.
edition 2;

class Npc { var int hp; func void Hit() { } }

func void Syntax(Npc npc, list<int> xs, string a, int n) {
  int x = 1;                        // error: a declaration starts with a keyword; write 'var int x'
  list<int> ys;                     // error: write 'var list<int> ys'
  std::vector<int> zs;              // error: a declaration starts with a keyword
  int[] ws;                         // error: write 'var list<int> ws'
  local y = 1;                      // error: a variable is declared with 'var'
  auto z = 1;                       // error: a variable is declared with 'var'
  for (i = 0; i < n; i++) { }       // error: a loop is written 'for i in 0 .. n { }' or 'for x in xs { }'
  for (int x : xs) { }              // error: a loop is written
  a = a .. "b";                     // error: to join strings, write 'a + b'
  n = n++;                          // error: 'x++;' and 'x--;' are statements of their own
  ++n;                              // error: '++' follows its variable
  if n ~= 1 { }                     // error: write '!=' for '~='
  if n > 0 and n < 2 { }            // error: write '&&' for 'and'
  if not npc { }                    // error: write '!' for 'not'
  if n = 1 { }                      // error: to compare, write '=='
  if n === 1 { }                    // error: write '==' or '!='
  if (n) n = 1;                     // error: a body needs braces
  npc->hp = 1;                      // error: write '.' for '->'
  npc:Hit();                        // error: a method is called as 'object.Name()'
  n = #xs;                          // error: a length is 'x.Length'
  n = (int)a;                       // error: to convert, write 'int(x)'
  n = 1.5f;                         // error: a number has no suffix
  n = .5;                           // error: a float has digits on both sides of its point
  a = 'a';                          // error: a string stands in double quotes
  xs = {1, 2};                      // error: a list is written '[1, 2]'
  xs = new list<int>();             // error: a new list or map is written '[]'
  npc = new Npc(3);                 // error: 'new' takes members by name
  var m: int = 1;                   // error: the type comes before the name
  var k;                            // error: a variable needs a type or a value
  var new = 1;                      // error: 'new' is a keyword, and cannot be a name
  switch n { case 1: n = 2; break; case 2: break; }  // error: a case has braces and no colon
  a = $"{n > 0 ? 1 : 2}";           // error: write '{(c ? a : b)}'
  a = "C:\data";                    // error: this string has an unknown escape
  a = $"{n:q}";                     // error: a format is [0][width][.digits][x]
  a = $"a}";                        // error: a brace in $"..." is written twice
  n = 9223372036854775808;          // error: this number does not fit in a long
}
