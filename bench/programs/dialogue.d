// A conversation that compares, keeps, returns and joins strings, and has the host say them. Counts repeats.
const string TOPICS[7] = {"greeting", "trade", "rumours", "trade", "quest", "weather", "farewell"};
const string NAMES[3] = {"Brenna", "Osric", "Tam"};
var string heard[3];

func string Answer(var string topic, var string name) {
  if topic == "greeting" { return ConcatStrings("Well met, ", name); };
  if topic == "trade" { return "Have a look at my wares."; };
  if topic == "rumours" { return "They say the old mine is haunted."; };
  if topic == "quest" { return "Bring me ten wolf skins."; };
  if topic == "farewell" { return "Safe travels."; };
  return "I know nothing about that.";
};

func int Dialogue(var int lines) {
  heard[0] = ""; heard[1] = ""; heard[2] = "";
  var int repeats; repeats = 0;
  var int line; line = 0;
  while line < lines {
    var int speaker; speaker = line % 3;
    var string topic; topic = TOPICS[(line + line % 5 * speaker) % 7];
    if topic == heard[speaker] {
      Say(speaker, "You have asked me that before.");
      repeats += 1;
    } else {
      Say(speaker, Answer(topic, NAMES[speaker]));
    };
    heard[speaker] = topic;
    line += 1;
  };
  return repeats;
};
