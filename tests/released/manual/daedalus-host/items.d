class Item { var string name; var int value; var func use; };
var int uses;

instance Sword(Item) { name = "Rusty sword"; value = 40; use = Polish; };

func int Polish(var Item item) {
  uses += 1;
  item.value += Bonus(item);
  return item.value;
};
