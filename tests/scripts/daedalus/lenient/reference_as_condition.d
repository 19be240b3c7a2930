// A reference variable stands for its symbol's number, so it is true even when it is null.
class C { var C next; };
instance npc(C);
func C Same(var C given) { return given; };
func void Case() {
  if (npc) { Print("true"); };  // warning: this is always true
  // expect: true
  Print(!npc);  // warning: compare it with NULL
  // expect: 0
  Print(!Same(npc));  // warning: this is true unless it is null
  // expect: 1
  Create(npc);
  Print(Same(npc) && 1);  // warning: this is true unless it is null
  // expect: 1
  Print(npc.next || 0);  // warning: this is true unless it is null
  // expect: 0
};
