// A class has its base's members, and a reference to it goes where the base is wanted.
class Vob { var string name; var int id; };
class Creature(Vob) { var int health; };
instance Wolf(Creature) { name = "wolf"; id = 4; health = 9; };
func int Next(var Vob vob) { vob.id += 1; vob.id += 1; return vob.id; };
func void Case() {
  Create(Wolf);
  Print(Wolf.name, Next(Wolf), Wolf.id, Wolf.health);  // expect: wolf 6 6 9
};
