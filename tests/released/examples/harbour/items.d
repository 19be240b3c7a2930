prototype Food(Item) {
  price = 2;
  healing = 5;
  use = Eat;
};

instance Herring(Food) { name = "smoked herring"; };

instance Stew(Food) {
  name = "fish stew";
  price = 6;
  healing *= 8;
};

func void Eat(var Item food, var Character eater) {
  eater.health += food.healing;
  if eater.health > eater.mostHealth { eater.health = eater.mostHealth; };
  Say(eater, "That is better.");
};
