edition 2;

enum Mood { Calm, Angry = 5, Wild, Same = Mood.Calm, }
enum Flags { A = 1, B = 1 << 1 };
var Mood mood;
var Flags flags;

func void CaseValues() {
  Print(mood, Mood.Wild, int(Mood.Wild), Mood(5), Mood.Same, flags, string(Mood.Angry));  // expect: Calm Wild 6 Angry Calm 0 Angry
  Print(mood == Mood.Calm, Mood.Angry < Mood.Wild, Flags.A | Flags.B, (Flags.A | Flags.B) & Flags.B);  // expect: true true 3 B
  var counts = [Mood.Wild: 1];
  counts[mood]++;
  Print(counts.Keys().Join(","), Trace(Mood.Wild));
  // expect: 6
  // expect: Wild,Calm 6
}

func void CaseNoSuchValue() { var n = 4; mood = Mood(n); }       // error: the enum 'Mood' has no value 4
func void CaseNoSuchLong() { mood = Mood(4294967296); }          // error: the enum 'Mood' has no value 4294967296
