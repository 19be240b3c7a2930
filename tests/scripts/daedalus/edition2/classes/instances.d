edition 2;

class Item { var string name; var value = 1; var Item pair; var list<int> marks; func void Double() { value *= 2; } }
var string log;
var fails = true;
var Item self;

prototype Weapon(Item) { log += "w"; value = 10; marks.Add(1); }
instance Sword(Weapon) { log += "s"; name = "Sword"; pair = Shield; var extra = 2; value += extra; Double(); Assert(self == this); }
instance Item Shield { log += "h"; pair = Sword; name = "for " + Sword.name; }
instance Spare, Other(Item);
instance Brittle(Item) { value = 3; if fails { Error("broken"); } }  // error: broken

func void CaseFirstUse() {
  Print(Name(Sword), log.Length, Spare == NULL, InstanceAt(Sword) == NULL);  // expect: Sword 0 true true
  Print(Sword.value, Sword.pair.name, Shield.pair == Sword, log, self == NULL);  // expect: 24 for Sword true wsh true
  Spare = Sword;
  Print(Spare.value, log);  // expect: 24 wsh
}

func void CaseNew() {
  var copy = new Sword(value: 7);
  var plain = new Weapon;
  Print(copy == Sword, copy.value, Sword.value, copy.name, copy.marks.Length, plain.value, log);  // expect: false 7 24 Sword 1 10 wshwsw
}

func void CaseTheHostCreates() {
  var old = Shield;
  Create(Shield);
  Print(old == Shield);  // expect: false
}

func void CaseFailure() { Print(Brittle.value); }
func void CaseAfterFailure() {
  Print(InstanceAt(Brittle) == NULL, self == NULL);  // expect: true true
  fails = false;
  Print(Brittle.value);                              // expect: 3
}
