// Makes objects of two integers and a reference. It drops them, keeps them in a chain, or keeps them in a list.
edition 2;

class Node { var int x; var int y; var Node next; }
var Node newest;
var list<Node> all;

func int Make(int count, int keeping) {
  for i in 0 .. count {
    var node = new Node(x: 1, y: 2, next: newest);
    if keeping == 1 { newest = node; }
    if keeping == 2 { all.Add(node); }
  }
  return count;
}
