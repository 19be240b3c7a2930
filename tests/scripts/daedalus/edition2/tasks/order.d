// When tasks run, and what their handles do.
edition 2;

var double zero;
task void Say(string text, double seconds) { Wait(seconds); Print(text, Time() - zero); }

func void CaseByTimeAndThenByOrder() {
  zero = Time() + 0.25;
  start Say("late", 0.5);
  start Say("second", 0.25);
  start Say("third", 0.25);
  start Say("first", 0.125);
  start Say("at once", -1);
  start Say("no number", Sqrt(-1.0));
  Print("none has run");
}
// expect: none has run
// expect: at once 0.25
// expect: no number 0.25
// expect: first 0.25
// expect: second 0.25
// expect: third 0.25
// expect: late 0.5

task void Join(string text, Task other) { Wait(other); Print(text, other.Done(), Time() - zero); }
task void CaseWaitingForTasks() {
  zero = Time();
  var worker = start Say("worked", 0.5);
  start Join("one", worker);
  start Join("two", worker);
  start Join("null", NULL);
  Print(worker.Done(), worker == NULL, worker != NULL ? "is" : "is not");
}
// expect: false false is
// expect: null true 0.5
// expect: worked 0.75
// expect: one true 1
// expect: two true 1

var Task own;
task void Quit() { own.Stop(); Print("goes on", own.Done()); Yield(); Print("never"); }
task void CaseStopping() {
  var Task none;
  none.Stop();
  if !none { Print(none.Done()); }  // expect: true
  var unborn = start Say("never", 0);
  unborn.Stop();
  own = start Quit();
  Wait(own);  // expect: goes on false
  var list<Task> all = [start Say("never", 9), start Say("never", 9)];
  Yield();
  for one in all { one.Stop(); }
  Print(unborn.Done(), own.Done(), all[0].Done(), all.IndexOf(all[1]));  // expect: true true true 1
}

task void Fail() { Yield(); Error("broken"); }  // error: broken
func void CaseOthersGoOn() { start Fail(); start Say("unharmed", 0); zero = Time(); }  // expect: unharmed 0.5

// The new words are no keywords.
var int start = 1, was = 2, task = 3;
func void CaseOldNames() { start += was; task = start; for i in start .. 4 { Print(i, task); } }  // expect: 3 3
