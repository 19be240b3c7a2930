prototype Townsfolk(Character) {
  mostHealth = 30;
  health = mostHealth;
  coins = 10;
};

instance Cook(Townsfolk) { name = "Cook"; };

instance Sailor(Townsfolk) {
  name = "Sailor";
  health = 8;
};
