// The host's 64 actors take turns to rest, walk, fight and flee. Counts the steps spent fighting.
class Actor { var int position; var int speed; var int health; var int state; };

const int RESTING = 0;
const int WALKING = 1;
const int FIGHTING = 2;
const int FLEEING = 3;

func int Step(var Actor one, var int index) {
  if one.state == RESTING {
    one.health += 5;
    if one.health > 40 + index {
      one.speed = 2 + index;
      one.state = WALKING;
    };
  } else if one.state == WALKING {
    one.position += one.speed;
    if one.position > 200 { one.state = FIGHTING; };
  } else if one.state == FIGHTING {
    one.health -= 7;
    if one.health < 10 { one.state = FLEEING; };
    return 1;
  } else {
    one.position -= one.speed * 2;
    if one.position <= 0 { one.state = RESTING; };
  };
  return 0;
};

func int StateMachine(var int steps) {
  var int fights; fights = 0;
  var int done; done = 0;
  while done < steps {
    var int index; index = 0;
    while index < 64 {
      fights += Step(ActorAt(index), index);
      index += 1;
    };
    done += 64;
  };
  return fights;
};
