edition 2;

enum Mood { Calm }
class Animal { } class Wolf(Animal) { } class Stone { }
func void Heal(Animal who, int points = 10) { }

func void Conversions(long wide, double fine, Animal animal, list<Wolf> wolves) {
  var int a = wide;            // error: expected int, but got long; to convert it, write 'int(x)'
  var float b = fine;          // error: expected float, but got double; to convert it, write 'float(x)'
  var int c = 1.5;             // error: expected int, but got float
  var bool d = 1;              // error: expected bool, but got int
  var int e = Mood.Calm;       // error: expected int, but got Mood
  var Mood f = 0;              // error: write 'Mood(x)'
  var string g = 1;            // error: write 'string(x)'
  var Wolf h = animal;         // error: write 'x as Wolf'
  var list<Animal> i = wolves; // error: expected list<Animal>, but got list<Wolf>
  var list<int> j = NULL;      // error: a list or a map is never null
  var func(int) k = Heal;      // error: expected func(int), but got func(Animal, int)
  var float l = 1e100;         // error: this number is too large for a float
  a += fine;                   // error: this gives double, which 'a' of type int cannot hold
  g = "n" + 1;                 // error: '+' does not take string and int; write $"text {x}"
  a = f + 1;                   // error: to count with an enum, write 'int(x)'
  a = 1.5 << 1;                // error: '<<' does not take float and int
  d = animal == new Stone;     // error: '==' does not take Animal and Stone
  d = animal as Stone == NULL; // error: a 'Animal' can never be a 'Stone'
  a = int("1");                // error: write 'text.ToInt(0)'
  a = int(animal);             // error: Animal does not convert to int
  g++;                         // error: '++' and '--' take a number
  g = $"{wolves}";             // error: write 'xs.Join(", ")'
  g = $"{g:.2}";               // error: the format of string can only give a width
  g = $"{fine:x}";             // error: the format 'x' takes an integer
  var m = [];                  // error: nothing says what '[]' holds
  var n = NULL;                // error: this value does not tell the type of 'n'
  var o = [1, "a"];            // error: the items have no type in common
  var p = d ? 1 : "a";         // error: the two sides of '?:' have no type in common
  var map<float, int> q;       // error: a map's key is an integer, a bool, an enum, a string or a reference
  var r = Heal(animal);        // error: a variable cannot hold a call of 'Heal', which gives no value
  Heal();                      // error: expected 1 to 2 arguments, but got 0 in a call of void Heal(Animal, int)
  Min(1);                      // error: expected 2 arguments, but got 1 in a call of 'Min'
  Sqrt("a");                   // error: argument 1 of 'Sqrt': expected float, but got string
  wolves.Add(animal);          // error: argument 1 of 'Add': expected Wolf, but got Animal
  wolves.Sort();               // error: Sort needs a function that compares two items of list<Wolf>
  wolves.Join(",");            // error: Join takes numbers, bools, strings or enums
  for x in "ab" { }            // error: write 'for i in 0 .. text.Length'
  f = Mood.Clam;               // error: the enum 'Mood' has no value 'Clam'; did you mean 'Calm'?
  animal = Wolf();             // error: write 'new Wolf(name: value)'
  Trace(wide);                 // error: argument 1 of 'Trace': expected int, but got long
}
