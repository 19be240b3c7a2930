// The forms that the language's first manual shows, with the declarations that it leaves out.
const int MAX_ATTRIBUTES = 4; const int MAX_NAMES = 2; const int TRUE = 1; const int ID_sound_roar = 9;
VAR INT attribute[MAX_ATTRIBUTES];
VAR STRING names[MAX_NAMES];
var int wert1, wert2, wert3;
var string frage, antwort;
var int count, opened;
class C_NPC { var int id; };
VAR C_NPC self; VAR C_NPC other; VAR C_NPC victim; VAR C_NPC hero;

func void door_open() {};
func void SoundPlay(var int id) { Print("sound", id); };
func void Test()
{ var int x; var int y; }
func int UsingSchild(var int x1, var string s1) { return (x1); };

class Vob { var int id; };
class Creature (Vob) { var string name; var int hitpoints; var int hp_max; var funcref birth; var funcref death; };
class Item(Vob) { var int damage; var int attack; var string description; var funcref use; };
prototype SchildProtoType (Item) { damage = 0; attack = 0; description = ""; use = UsingSchild(); };
instance HolzSchild1 (SchildProtoType) { description = "An old wooden shield"; };

func void Case() {
  var int x1, x2, x3, x;
  { door_open(); opened = TRUE; }
  attribute[1] = 0;
  x1 = 40; x1 = x1 / 2; x1 = x1* 3; x2 = 3; x3 = 2;
  Print(-x1 + x2, x1 * (x2 + x3), (x2 % 2) * x3, x1 < x2, x1 == x2, x1 && x2, x1 || x2);  // expect: -57 300 2 0 0 1 1
  x1 | 5; x1 & 4;
  if (x<4) { SoundPlay(ID_sound_roar); };  // expect: sound 9
  Create(HolzSchild1);
  Print(HolzSchild1.description, Name(HolzSchild1.use));  // expect: An old wooden shield UsingSchild
};
