edition 2;
// The baker's apples, and what the hero carries.

enum Stage { Unknown, Accepted, Done }

const kApplesWanted = 3;

var stage = Stage.Unknown;
var map<string, int> inventory;
var list<Thing> apples;
var Thing fire;

/// In coins. A mod overrides this.
func int Reward() { return 5; }

func void Give(string item, int count) {
  inventory[item] = inventory.Get(item, 0) + count;
  Notify($"{item}: {inventory[item]}");
  if inventory[item] == 0 { inventory.Remove(item); }
}

func void DropApples() {
  for place in [[300, 92], [340, 84], [368, 104], [112, 58]] { apples.Add(Spawn(Look.Apple, place[0], place[1])); }
}

func void PickUpApples() {
  for apple in apples {
    if !apple.isShown || Distance(apple, hero.x, hero.y) > 8 { continue; }
    apple.isShown = false;
    Give("Apples", 1);
  }
}

func void LightFire() {
  if !fire { fire = Spawn(Look.Fire, 216, 152); }
  fire.isShown = true;
}

class Baker(Villager) {
  override task void Talk() {
    switch stage {
      case Stage.Unknown { AskForHelp(); }
      case Stage.Accepted { TakeApples(); }
      case Stage.Done { Say(name, "They are still talking about that pie."); }
    }
  }

  task void AskForHelp() {
    Say(name, "The feast is today, and I have no apples for the pie!");
    var answer = Ask(name, $"Would you fetch me {kApplesWanted}?", ["Gladly.", "What do I get for it?", "Not now."]);
    if answer == 1 { answer = Ask(name, $"{Reward()} coins, and the first slice.", ["It's a deal.", "Not now."]); }
    if answer != 0 {
      Say(name, "Then it will be a pie of crust alone.");
      return;
    }
    Say(name, "Look under the trees in the north-east.");
    stage = Stage.Accepted;
  }

  task void TakeApples() {
    var missing = kApplesWanted - inventory.Get("Apples", 0);
    if missing > 0 {
      Say(name, $"I still need {missing}.");
      return;
    }
    Say(name, "What beauties! Call the others.");
    Give("Apples", -kApplesWanted);
    Give("Coins", Reward());
    stage = Stage.Done;
    FeastScene();
    Give("Pie", 1);
    fire.isShown = false;
    for name, who in villagers {
      who.routine.Stop();
      who.routine = start who.Live();
    }
  }
}
