// Three reads and two writes of a struct that the host owns. Each step needs the last one's position, and mixes
// it with a product, so no compiler can work the loop out.
class Actor { var int position; var int speed; var int health; var int state; };

func int HostStruct(var int count) {
  var Actor one; one = ActorAt(1);
  one.speed = 3;
  var int i; i = 0;
  while i < count {
    one.position = (one.position * one.speed + i) & 65535;
    one.state = one.health + i;
    i += 1;
  };
  return one.position;
};
