class Item { var string name; var int value; };
instance Sword(Item) { name = "Rusty sword"; value = 40; };
func int Price(var Item item, var int discount) { return item.value * (100 - discount) / 100; };
