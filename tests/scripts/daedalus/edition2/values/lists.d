edition 2;

class Item { var int value; var list<string> tags = ["new"]; var list<int> slots[2]; }
var list<int> shared;
var grid = [[1, 2], [], [3]];
const kPrimes = [2, 3, 5];
const kRows = [[1], [2]];

func void Fill(list<int> xs) { xs.Add(1); }
func int Grown(list<int> xs = [7]) { xs.Add(0); return xs.Length; }

func void CaseSharing() {
  var other = shared;
  Fill(other);
  var copy = shared.Copy();
  copy.Add(2);
  Print(shared.Length, other == shared, copy == shared, copy.Join(" "));  // expect: 1 true false 1 2
  var a = new Item, b = new Item;
  a.tags.Add("x");
  a.slots[1].Add(4);
  Print(a.tags.Join("+"), b.tags.Join("+"), a.slots[0].Length, b.slots[1].Length, Grown(), Grown());  // expect: new+x new 0 0 2 2
}

func void CaseConstantsStay() {
  var mine = kPrimes;
  mine.Add(7);
  Fill(kPrimes);
  Fill(kRows[0]);
  Fill(kRows.Copy()[1]);
  for row in kRows { row.Add(0); }
  Print(kPrimes.Length, mine.Length, kRows[0].Length, kRows[1].Length, kPrimes.Contains(5));  // expect: 3 4 1 1 true
}

func void CaseMethods() {
  var xs = [3, 1, 2,];
  xs.Insert(0, 9); xs.Insert(4, 8); xs.Insert(2, 7);
  Print(xs.Join(""));                                          // expect: 937128
  xs.RemoveAt(1);
  Print(xs.Remove(1), xs.Remove(1), xs.Pop(), xs.Join(""));    // expect: true false 8 972
  xs.Reverse(); xs[0] += 3; xs[1]++;
  Print(xs.Join(""), xs.IndexOf(9), xs.IndexOf(0), xs.Contains(8));  // expect: 589 2 -1 true
  xs.Resize(1); xs.Resize(3);
  Print(xs.Join(""));                                          // expect: 500
  xs.Clear();
  xs.Reverse(); xs.Sort();
  Print(xs.Length, xs.Join(",").Length, xs.Copy().Length, xs.Contains(0));  // expect: 0 0 0 false
}

func int One() { return 1; }
func void CaseEveryItemType() {
  var list<long> wide = [1, 5000000000];
  var list<double> fine = [0.1, 2];
  var list<func() int> calls = [One, NULL];
  var list<Item> items;
  var list<string> words;
  var list<map<string,list<int>>> deep;
  items.Resize(1); words.Resize(2); deep.Resize(2); calls.Resize(3);
  deep[0]["a"] = [1];
  grid[1].Add(4);
  Print(wide.Pop(), fine.Join(" "), [1, 2.5][0], [true, false].Join(" "), calls[0](), calls.IndexOf(NULL), calls[2] == NULL);  // expect: 5000000000 0.1 2 1 true false 1 1 true
  Print(items[0] == NULL, items.Contains(NULL), words[1] == "", deep[0]["a"][0], deep[1].Length, grid[1][0], grid.IndexOf(grid[2]));  // expect: true true true 1 0 4 2
}

func void CaseIndex() { Print(shared[1]); }              // error: index 1 is out of range
func void CaseNegative() { shared[-1] = 0; }             // error: index -1 is out of range
func void CaseFarOut() { Print(shared[2000000000]); }    // error: index 2000000000 is out of range
func void CaseInsert() { shared.Insert(2, 0); }          // error: index 2 is out of range for a list of 1
func void CaseRemoveAt() { shared.RemoveAt(1); }         // error: index 1 is out of range for a list of 1
func void CasePop() { shared.Pop(); shared.Pop(); }      // error: the list is empty
func void CaseResize() { shared.Resize(-1); }            // error: a list cannot have -1 items
func void CaseTooLarge() { shared.Resize(2000000000); }  // error: limits.bufferBytes
func void CaseGoesOn() { shared.Add(4); Print(shared.Join(",")); }  // expect: 4
