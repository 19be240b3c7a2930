// Heapsort of at most 10,000 scrambled numbers.
var int items[10001];

func void Sift(var int root, var int last) {
  var int item; item = items[root];
  var int child; child = root * 2;
  while child <= last {
    if child < last && items[child] < items[child + 1] { child += 1; };
    if item >= items[child] { break; };
    items[root] = items[child];
    root = child;
    child = root * 2;
  };
  items[root] = item;
};

func int Sort(var int count) {
  var int seed; seed = 1;
  var int i; i = 1;
  while i <= count {
    seed = (seed * 1103 + 12345) % 65521;
    items[i] = seed;
    i += 1;
  };
  i = count;
  while i >= 1 {
    Sift(i, count);
    i -= 1;
  };
  i = count;
  while i >= 2 {
    var int largest; largest = items[1];
    items[1] = items[i];
    items[i] = largest;
    Sift(1, i - 1);
    i -= 1;
  };
  var int digest; digest = 0;
  i = 1;
  while i <= count {
    digest = (digest * 31 + items[i]) % 65521;
    i += 1;
  };
  return digest;
};
