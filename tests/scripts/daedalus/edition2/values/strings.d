edition 2;

enum Mood { Calm, Angry = 5 }
const kGreeting = "a" + "b" + string(1);
const kLine = $"{kGreeting}:{2.5:5.2}";
var Mood unnamed;
func string Same(string text) { return text; }

func void CaseBasics() {
  var text = "ab" + Same("c");
  text += "d";
  Print(text, text == "abcd", text != Same("abcd"), text + "-" + text, kLine);  // expect: abcd true false abcd-abcd ab1: 2.50
  Print("a" < "b", "ab" < "a", "a" <= "a", "b" > "ab", "\xFF" > "a", "" >= "a");  // expect: true false true true true false
  Print(text[0], "\xFF"[0], text.Length, "".Length);  // expect: 97 255 4 0
}

func void CaseEscapes() {
  var all = "\n\r\t\0\"\\\x41";
  Print(all.Length, all[0], all[1], all[2], all[3], all[4], all[5], all[6]);  // expect: 7 10 13 9 0 34 92 65
  Print("\u{41}" == "A", "\u{E4}" == "\xC3\xA4", "\u{20AC}" == "\xE2\x82\xAC", "\u{1F600}" == "\xF0\x9F\x98\x80");  // expect: true true true true
}

func void CaseHoles() {
  var n = 42;
  var x = 3.14159;
  var m = ["a:b": 1];
  Print($"a {n} b {x:08.2}|{-x:08.2}|{n:5}|{-n:05}|{n:x}|{-1:x}|{255:04x}|{n:.1}|{x:.0}");  // expect: a 42 b 00003.14|-0003.14|   42|-0042|2a|ffffffff|00ff|42.0|3
  Print($"{{{n}}} {true} {Mood.Angry:7} {"s":3} {Same("}")} {m["a:b"]} {(n > 0 ? "y" : "n")}");  // expect: {42} true   Angry   s } 1 y
  Print($"{$"<{n + 1}>"}\u{41}{{\"\\", $"".Length, $"{5000000000:x}", $"{1 / (x - x):09.2}");  // expect: <43>A{"\ 0 12a05f200  Infinity
}

func void CaseSlices() {
  var text = "hello world";
  Print(text.Slice(0, 5), text.Slice(11, 11).Length, text.Find("o"), text.Find("z"), text.Find(""), "".Find("a"));  // expect: hello 0 4 -1 0 -1
  Print(text.Contains("o w"), text.Contains("hello world!"), text.StartsWith("he"), text.StartsWith("e"), text.EndsWith("ld"), "d".EndsWith("ld"));  // expect: true false true false true false
  Print("aaa".Replace("aa", "b"), "a.b.c".Replace(".", "::"), "abc".Replace("abc", "").Length, "aab".Find("ab"));  // expect: ba a::b::c 0 1
  Print("a,,b,".Split(",").Join("|"), "".Split(",").Length, "a--b".Split("--")[1], "ab".Split("").Length);  // expect: a||b| 1 b 1
  Print("[" + " \t a b\r\n".Trim() + "]", "  ".Trim().Length, "aZ`{@[\xE4".Upper() == "AZ`{@[\xE4", "Az@[".Lower());  // expect: [a b] 0 true az@[
}

func void CaseNumbers() {
  Print("12".ToInt(0), " -3 ".ToInt(0), "+4".ToInt(0), "1x".ToInt(-1), "".ToInt(-1), "2147483648".ToInt(-1), "+-1".ToInt(7), "1.5".ToInt(7));  // expect: 12 -3 4 -1 -1 -1 7 7
  Print("2.5".ToFloat(0), "-1e3".ToFloat(0), "x".ToFloat(0.5), "1e99".ToFloat(1), "nan".ToFloat(2));  // expect: 2.5 -1000 0.5 1 2
  Print("5000000000".ToInt(long(0)), "0.1234567890123".ToFloat(double(0)));  // expect: 5000000000 0.1234567890123
}

func void CaseIndex() { Print("ab"[2]); }                 // error: index 2 is out of range
func void CaseNegativeIndex() { Print(Same("ab")[-1]); }  // error: index -1 is out of range
func void CaseSlicePast() { "ab".Slice(1, 3); }           // error: Slice(1, 3) is out of range for a string of 2
func void CaseSliceBackwards() { "ab".Slice(2, 1); }      // error: Slice(2, 1) is out of range
func void CaseReplaceNothing() { "ab".Replace("", "x"); } // error: the text to replace is empty
