edition 2;
// What lies over the picture: the night, the clock, the inventory, notices and speech.

const kWhite = 0xF4EEE0;
const kGold = 0xFFD84A;
const kInk = 0x1C1830;

var string notice;
var double noticeUntil;

func void Notify(string text) {
  Print($"({text})");
  notice = text;
  noticeUntil = Time() + 4;
}

func string Goal() {
  switch stage {
    case Stage.Unknown { return "Meet the villagers"; }
    case Stage.Accepted { return $"Bring Berta {kApplesWanted} apples"; }
    case Stage.Done { return "Enjoy the evening"; }
  }
}

func void DrawPanels() {
  var hoursFromNoon = Abs(Minutes() - 13 * 60) / 60.0;
  Fill(0, 0, 400, 240, 0x101048, Clamp((hoursFromNoon - 5) / 6, 0, 0.55));
  Fill(0, 0, 400, 11, kInk, 0.85);
  Write(4, 3, kGold, $"{Minutes() / 60:02}:{Minutes() % 60:02}   {Goal()}");
  var list<string> carried;
  for item, count in inventory { carried.Add($"{item} {count}"); }
  var text = carried.Join(", ");
  Write(397 - 4 * text.Length, 3, kWhite, text);
  if Time() < noticeUntil {
    Fill(0, 11, 4 * notice.Length + 7, 9, kInk, 0.6);
    Write(4, 13, kWhite, notice);
  }
  if speech != "" { DrawSpeech(); }
}

func void DrawSpeech() {
  var top = 218 - 8 * choices.Length;
  Fill(70, top, 260, 235 - top, kInk, 0.9);
  Write(76, top + 6, kWhite, speaker == "" ? speech : $"{speaker}: {speech}");
  for i, choice in choices { Write(80, top + 15 + 8 * i, i == chosen ? kGold : kWhite, $"{(i == chosen ? ">" : " ")} {choice}"); }
}
