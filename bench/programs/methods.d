// Calls an overridden method and a function value of each of a hundred objects of three classes.
edition 2;

class Monster {
  var int power;
  var func(int) int effect;
  func int Damage(int armour) { return power - armour; }
}
class Wolf(Monster) { override func int Damage(int armour) { return 2 * power - armour; } }
class Ghost(Monster) { override func int Damage(int armour) { return power; } }

func int Burn(int damage) { return damage + 3; }
func int Drain(int damage) { return damage - 1; }

func int Methods(int calls) {
  var list<Monster> monsters;
  for i in 0 .. 100 {
    var monster = i % 3 == 0 ? new Monster : i % 3 == 1 ? new Wolf : new Ghost;
    monster.power = i;
    monster.effect = i % 2 == 0 ? Burn : Drain;
    monsters.Add(monster);
  }
  var total = 0;
  for round in 0 .. calls / 200 {
    for monster in monsters { total += monster.effect(monster.Damage(round)); }
  }
  return total;
}
