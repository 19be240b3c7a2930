edition 2;

class Npc { var map<string, int> bag = ["gold": 1]; }
enum Mood { Calm, Angry }
var map<string, int> bag;
const kPrices = ["axe": [3], "bow": [4]];
var zero = 0;

func string Shown(map<int, int> m) {
  var text = "";
  for k, v in m { text += $"{k}={v} "; }
  return text.Trim();
}

func void CaseMethods() {
  bag["pelt"] += 2; bag["pelt"]++; bag["axe"] = 1; bag["rope"]--;
  Print(bag.Length, bag["pelt"], bag.Get("axe", 9), bag.Get("none", 9), bag.Contains("rope"), bag.Contains("x"));  // expect: 3 3 1 9 true false
  var copy = bag.Copy();
  Print(bag.Remove("pelt"), bag.Remove("pelt"), copy.Length);  // expect: true false 3
  bag["pelt"] = 0; bag["axe"] = 2;
  Print(bag.Keys().Join(" "), copy.Keys().Join(" "));          // expect: axe rope pelt pelt axe rope
  bag.Clear();
  Print(bag.Length, bag.Keys().Length, bag.Copy().Length, bag.Remove("axe"));  // expect: 0 0 0 false
  kPrices.Get("axe", []).Copy().Add(1);
  var prices = kPrices.Get("axe", []);
  prices.Add(1);
  Print(kPrices["axe"].Length, new Npc.bag["gold"]);           // expect: 1 1
}

func void CaseEveryKeyType() {
  var a = new Npc, b = new Npc;
  var owners = [a: "a", b: "b"];
  var wide = [5000000000: 1.5, 705032704: 2.5];
  var map<bool, string> truths = [];
  var map<Mood, long> moods = [Mood.Angry: 1];
  truths[true] += "y"; truths[true] += "es"; moods[Mood.Calm] |= 4;
  Print(owners[b], owners.Contains(NULL), wide[5000000000], wide.Length, truths[1 > 0], moods[Mood.Calm]);  // expect: b false 1.5 2 yes 4
}

func void CaseChangedMeanwhile() {
  var m = [1: 1, 2: 2, 3: 3, 4: 4];
  var seen = "";
  for k in m {
    seen += string(k);
    m.Remove(k);
    if k == 1 { m.Remove(2); }
    if k < 6 { m[k + 4] = 0; }
  }
  Print(seen, m.Length);  // expect: 1345789 0
  m = [1: 1, 2: 2];
  seen = "";
  for k, v in m {
    seen += string(k);
    if k == 1 { m.Clear(); m[7] = 7; m[8] = 8; }
  }
  Print(seen, Shown(m));  // expect: 178 7=7 8=8
}

func void CaseMissing() { Print(bag["pe\nlt"]); }        // error: the map has no key 'pe\x0Alt'
func void CaseMissingEnum() { Print([Mood.Calm: 1][Mood.Angry]); }  // error: the map has no key Angry
func void CaseMissingObject() { Print([new Npc: 1][new Npc]); }     // error: the map has no key for this instance of 'Npc'
func void CaseNullKey() { var map<Npc, int> m; m[NULL] = 1; }       // error: a map's key cannot be null
func void CaseFailedOperator() { bag["new"] /= zero; }              // error: division by zero
func void CaseNoKeyLeft() { Print(bag.Length); }                    // expect: 0
