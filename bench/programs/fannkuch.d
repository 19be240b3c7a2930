// Goes through the orders of some cards. In each, it turns over as many from the top as the top one says, until that
// is the first. Gives the number of all those turns.
edition 2;

func int Fannkuch(int size) {
  var int order[16], cards[16], left[16];
  for i in 0 .. size {
    order[i] = i;
    left[i] = i + 1;
  }
  var turns = 0;
  while true {
    for i in 0 .. size { cards[i] = order[i]; }
    while cards[0] != 0 {
      var low = 0;
      var high = cards[0];
      while low < high {
        var card = cards[low];
        cards[low] = cards[high];
        cards[high] = card;
        low++;
        high--;
      }
      turns++;
    }
    var depth = 1;
    while true {
      if depth == size { return turns; }
      var first = order[0];
      for i in 0 .. depth { order[i] = order[i + 1]; }
      order[depth] = first;
      left[depth] -= 1;
      if left[depth] > 0 { break; }
      left[depth] = depth + 1;
      depth++;
    }
  }
}
