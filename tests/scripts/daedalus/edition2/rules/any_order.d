// Declarations may come in any order, and letter case matters.
edition 2;

func void CaseOrder() {
  var Wolf wolf = new Wolf;
  Print(kArea, wolf.legs, wolf.marks.Length, Mood.Angry, Alpha.legs, Twice());  // expect: 12 4 3 Angry 5 24
}
func int Twice(int n = kArea) { return 2 * n; }
instance Alpha(Leader) { legs += 1; }
prototype Leader(Wolf) { }
class Wolf(Animal) { var int marks[kWidth]; var Mood mood = Mood.Angry; }
class Animal { var legs = kHeight; }
const kArea = kWidth * kHeight;
const kWidth = int(Mood.Angry);
const int kHeight = 4;
enum Mood { Calm = 2, Angry }

var func() int think;
func int Think() { return 7; }
class Pair { var int a; var int A; }
func void CaseLetters() {
  think = Think;
  var pair = new Pair(a: 1, A: 2);
  var If = 3, While = 4;
  Print(think(), pair.a, pair.A, If + While, nUlL == NULL);  // expect: 7 1 2 7 true
}

class Words { var int for_; var int list; var int map; func int as() { return 5; } };
func void CaseSoftWords() {
  var start = 0, in = 1, as = 2, enum = 3, task = 4, override = 5, private = 6, was = 7, list = 8, map = 9, long = 10;
  var words = new Words(list: list, map: map);
  for i in 0 .. in { start += as; };
  Print(start + enum + task + override + private + was + words.list + words.map + long + words.as());  // expect: 59
}
