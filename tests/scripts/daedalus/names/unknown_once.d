// A name that is unknown gives one error, however often it is used.
class C { var int health; };
var Npc a;  // error: 'Npc' is not a type
var NPC b;
func void F(var C c) {
  gold = 1;  // error: unknown name 'gold'
  gold += GOLD;
  c.helth = 1;  // error: has no member 'helth'
  c.helth += 1;
};
func void G() { Print(gold); };
