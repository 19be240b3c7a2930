edition 2;

class Npc { var int hp; func void Hit() { self.hp = 1; } }  // error: unknown name 'self'; write 'this'

func void Names(Npc npc, list<int> xs, map<int, int> m, string a, int n) {
  npc = nullptr;             // error: unknown name 'nullptr'; write 'NULL'
  npc = nil;                 // error: write 'NULL'
  n = xs.size();             // error: list<int> has no member 'size'; write '.Length'
  n = xs.Count;              // error: write '.Length'
  n = a.Length();            // error: write '.Length' without brackets
  xs.push_back(1);           // error: write '.Add(x)'
  xs.add(1);                 // error: did you mean 'Add'?
  m.ContainsKey(1);          // error: write '.Contains(key)'
  a = a.substr(1, 2);        // error: write '.Slice(from, to)'
  a = tostring(n);           // error: write 'string(x)'
  n = math.floor(1.5);       // error: the library has no prefix
  n = abs(n);                // error: did you mean 'Abs'?
  for k, v in pairs(m) { }   // error: write 'for key, value in x { }'
  var List<int> ys;          // error: write 'list<int>'
  var boolean b;             // error: 'boolean' is not a type; write 'bool'
  var Ncp other;             // error: did you mean 'Npc'?
}
