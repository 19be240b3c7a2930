func int Damage(var int strength, var int armour) {
    if (strength <= armour) { return 1; };
    return (strength - armour) * Difficulty;
};
