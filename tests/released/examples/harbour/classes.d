// What the host and the scripts share. The host binds Item and Character to its own structs.
class Item {
  var string name;
  var int price;
  var int healing;
  var func use;
};

class Character {
  var string name;
  var int health;
  var int mostHealth;
  var int coins;
};

class Topic {
  var string question;
  var func condition;
  var func answer;
};

extern func void Say(var Character speaker, var string line);
extern func void Give(var int item);
extern func int Carries(var int item);
