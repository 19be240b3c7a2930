edition 2;
// The villagers' days, and the hero's keys. Each of them is a task.

class Villager {
  var string name;
  var Thing body;
  var float homeX;
  /// The places that they go between by day, each as [x, y].
  var list<list<int>> round;
  /// They stand still while the hero talks to them.
  var bool isListening;
  var Task routine;

  task void WalkTo(float x, float y) {
    while Distance(body, x, y) > 1 {
      var step = isListening ? 0 : 0.6 / Distance(body, x, y);
      body.x += (x - body.x) * step;
      body.y += (y - body.y) * step;
      Yield();
    }
  }

  task void Live() {
    while true {
      for place in round {
        if IsNight() { Sleep(); }
        WalkTo(place[0], place[1]);
        Wait(2);
      }
    }
  }

  task void Sleep() {
    WalkTo(homeX, 136);
    WalkTo(homeX, 82);
    body.isShown = false;
    Print(name, "goes to bed.");
    while IsNight() { Wait(1); }
    body.isShown = true;
    WalkTo(homeX, 136);
  }

  task void Talk() { Say(name, "Good day."); }
}

class Smith(Villager) {
  override task void Talk() { Say(name, "Nothing to mend? Then mind the sparks."); }
}

class Shepherd(Villager) {
  override task void Talk() { Say(name, "The best apples fall in the north-east. My sheep told me."); }
}

var Thing hero;
var map<string, Villager> villagers;

func void Settle(Villager who, Look look) {
  who.body = Spawn(look, who.round[0][0], who.round[0][1]);
  who.routine = start who.Live();
  villagers[who.name] = who;
}

task void Graze(Thing sheep) {
  while true {
    var stride = RandomFloat() * 0.4 - 0.2;
    for frame in 0 .. 60 {
      sheep.x = Clamp(sheep.x + stride, 260, 370);
      Yield();
    }
    Wait(1 + 3 * RandomFloat());
  }
}

func float Axis(Key less, Key more) { return (Held(more) ? 1.5 : 0) - (Held(less) ? 1.5 : 0); }

task void Steer() {
  Notify("Arrows walk, space talks, F5 saves, F9 loads. Berta the baker looks worried.");
  while true {
    var x = hero.x + Axis(Key.Left, Key.Right);
    var y = hero.y + Axis(Key.Up, Key.Down);
    if IsFree(x, hero.y) { hero.x = x; }
    if IsFree(hero.x, y) { hero.y = y; }
    PickUpApples();
    if Pressed(Key.Use) { TalkToNeighbour(); }
    Yield();
  }
}

task void TalkToNeighbour() {
  for name, who in villagers {
    if !who.body.isShown || Distance(who.body, hero.x, hero.y) > 28 { continue; }
    who.isListening = true;
    who.Talk();
    who.isListening = false;
    return;
  }
}

func void Begin() {
  hero = Spawn(Look.Hero, 40, 136);
  BuildVillage();
  DropApples();
  Settle(new Baker(name: "Berta", homeX: 56, round: [[132, 122], [126, 116]]), Look.Baker);
  Settle(new Smith(name: "Smed", homeX: 168, round: [[168, 100], [196, 128], [250, 146]]), Look.Smith);
  Settle(new Shepherd(name: "Ylva", homeX: 248, round: [[290, 168], [346, 164]]), Look.Shepherd);
  for i in 0 .. 3 { start Graze(Spawn(Look.Sheep, 280 + 34 * i, 184 + 9 * (i % 2))); }
  start Steer();
}
