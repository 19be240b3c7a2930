// Tasks that each count and yield once a frame, and a game to save: a task for every ten objects.
edition 2;

class Node { var int x, y; var Node next; }
var int steps;
var list<Node> nodes;

task void Step(int by) { while true { steps += by; Yield(); } }
task void Sleep(int n) { var twice = 2 * n; Wait(1000); steps += twice; }

func int StartSteppers(int count) { for i in 0 .. count { start Step(1); } return count; }
func int StartSleepers(int count) { for i in 0 .. count { start Sleep(i); } return count; }
func int TakeSteps(int unused) { var taken = steps; steps = 0; return taken; }

func int MakeGame(int count) {
  var Node last;
  for i in 0 .. count { last = new Node(x: i, y: 2 * i, next: last); nodes.Add(last); }
  return StartSleepers(count / 10);
}
