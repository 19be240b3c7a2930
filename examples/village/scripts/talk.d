edition 2;
// Conversations. What is on the screen is in these variables, so a save in the middle of one has all of it.

var string speaker;
var string speech;
var list<string> choices;
var int chosen;

/// Shows a line with answers, and gives the number of the one that the player takes.
task int Ask(string who, string line, list<string> answers) {
  speaker = who;
  speech = line;
  choices = answers;
  chosen = 0;
  Print($"{who}: {line}");
  Yield();
  while !Pressed(Key.Use) {
    if Pressed(Key.Up) { chosen = Max(chosen - 1, 0); }
    if Pressed(Key.Down) { chosen = Max(Min(chosen + 1, choices.Length - 1), 0); }
    Yield();
  }
  if choices.Length > 0 { Print(">", choices[chosen]); }
  speech = "";
  return chosen;
}

task void Say(string who, string line) { Ask(who, line, []); }

// The cut-scene calls these three, and LightFire.

task void Narrate(string line) {
  speaker = "";
  speech = line;
  choices = [];
  Print(line);
  Wait(3);
  speech = "";
}

/// The villager leaves their routine, and starts for that place.
func void Lead(string name, float x, float y) {
  var who = villagers[name];
  who.routine.Stop();
  who.isListening = false;
  who.body.isShown = true;
  who.routine = start who.WalkTo(x, y);
}

task void Linger(float seconds) { Wait(seconds); }
