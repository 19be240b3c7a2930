edition 2;

class Quest {
  var string title;
  var int left = 3;
  private var secret = 5;
  func bool Done() { return left == 0; }
  func string Text(string prefix = "> ") { return prefix + Kind() + " " + this.title; }
  func string Kind() { return "quest"; }
  private func int Secret() { return secret; }
  func Quest Step() { left--; return this; }
}
class Hunt(Quest) {
  override func string Kind() { return "hunting " + super.Kind(); }
  func int Peek(Quest other) { return other.Secret() + secret; }
}
class Plain(Hunt) { }
class Chase(Plain) {
  override func string Kind() { return "fast " + super.Kind(); }
  override func string Text(string prefix) { return super.Text(prefix) + "!"; }
}

func void CaseNew() {
  var quest = new Quest(title: "Wolves", left: 2);
  Print(new Quest.left, new Quest().title.Length, quest.Done(), quest.Step().Step().Done());  // expect: 3 0 false true
}

func void CaseByClass() {
  for quest in [new Quest(title: "a"), new Hunt(title: "b"), new Plain(title: "c"), new Chase(title: "d")] { Print(quest.Text()); }
  // expect: > quest a
  // expect: > hunting quest b
  // expect: > hunting quest c
  // expect: > fast hunting quest d!
  Print(new Chase.Text(), new Hunt.Peek(new Quest));  // expect: > fast hunting quest ! 10
}

class Node {
  var Node left, right;
  func int Count() { return 1 + (left ? left.Count() : 0) + (right ? right.Count() : 0); }
}
func Node Tree(int depth) { return depth == 0 ? NULL : new Node(left: Tree(depth - 1), right: Tree(depth - 1)); }
func void CaseTrees() { Print(Tree(6).Count()); }  // expect: 63
