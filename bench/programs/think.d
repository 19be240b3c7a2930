// What a game calls for each of its actors: a function that takes a bound struct, and calls another.
class Actor { var int position; var int speed; var int health; var int state; };

func int Stride(var Actor one, var int haste) {
  return one.speed + haste;
};

func int Think(var Actor one, var int haste) {
  one.position += Stride(one, haste);
  return one.position;
};
