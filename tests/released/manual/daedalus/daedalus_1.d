const int MOST_HEALTH = 40;

func int Heal(var int health, var int potions) {
  while potions > 0 && health < MOST_HEALTH {
    health += 15;
    potions -= 1;
  };
  if health > MOST_HEALTH { return MOST_HEALTH; };
  return health;
};

func void main() { Print("health:", Heal(3, 2), Heal(3, 9)); };
