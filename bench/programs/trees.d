// Makes and drops binary trees, beside one that stays.
edition 2;

class Tree { var Tree left; var Tree right; }

func Tree Grow(int depth) {
  if depth == 0 { return new Tree; }
  return new Tree(left: Grow(depth - 1), right: Grow(depth - 1));
}

func int Count(Tree tree) {
  if !tree.left { return 1; }
  return 1 + Count(tree.left) + Count(tree.right);
}

func int Trees(int depth) {
  var lasting = Grow(depth);
  var total = 0;
  for round in 0 .. 100 { total += Count(Grow(depth - 4)); }
  return total + Count(lasting);
}
