// The program of the saves in this folder. It has a value of every kind, and a task at every kind of wait.
edition 2;

enum Mood { Calm, Angry, Wild = 7 }
class Npc { var string name; var Mood mood; var Npc foe; var list<int> bag = [1]; var Spot home; func int Wealth() { return bag.Length; } }
class Trader(Npc) { var double prices[2]; }
class Body { var int hp; var string word = "well"; }
instance diego(Trader) { name = "Diego"; prices[1] = 0.1; }
instance hero(Body) { hp = 9; }

const int kLevel = 1;
private var long debt = -5000000000;
var float nothing;
var bool isDay = true;
var int favourite;
var func handler;
var pointer none;
var Side side;
var Beast pet;
var list<Spot> path;
var map<string, Npc> people;
var map<Npc, list<int>> bags;
var func() int wealth;
var Task talk, over;

task int Haggle(Npc trader, int price) {
  while Ask() == 0 { price -= Random(1, 9); Wait(0.5); }
  return price;
}
task void Talk(Npc trader) { debt += trader.bag.Length + Haggle(trader, 100); }
task void Walk() {
  for name, npc in people {
    for i, spot in path { Wait(0.75); npc.home = spot; people.Remove("Gone"); Print(name, i, spot.x, Time()); }
  }
}
task void Watch(Task other) { Wait(other); Print("paid", debt); }
task void Brief() { }

func void Begin() {
  nothing = nothing / nothing;
  isDay = false;
  favourite = diego;
  handler = Begin;
  side = Side.Right;
  pet = BeastAt(1);
  hero.word = "tired é";
  path = [Spot(1.5, -2), Spot(3, 4)];
  people = ["Gone": NULL, "Diego": diego, "Mud": new Npc(name: "Mud", mood: Mood.Wild, foe: diego)];
  diego.foe = people["Mud"];
  people["Gone"] = diego.foe;
  bags[diego] = diego.bag;
  wealth = diego.Wealth;
  over = start Brief();
  talk = start Talk(diego);
  start Walk();
  start Watch(talk);
}

func void Show() {
  bags[diego].Add(2);
  Print(kLevel, debt, nothing, isDay, favourite == int(diego), handler == Begin, side, pet.legs, hero.word, wealth());
  Print(diego.foe.mood, diego.foe.foe == diego, diego.prices[1], diego.home.y, talk.Done(), over.Done(), Random(0, 999));
}
