// Random scripts for the host scenarios. Any two of one language are versions of each other, fit for a reload.
// They call Act, by which the host does something in the middle of a statement, and hand every text to Check.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <random>
#include <string>

namespace test {

class Dice {
 public:
  explicit Dice(std::uint32_t seed) : generator_(seed) {}

  int Below(int count) { return static_cast<int>(generator_() % static_cast<std::uint32_t>(count)); }
  bool OneIn(int count) { return Below(count) == 0; }
  const char* Pick(std::initializer_list<const char*> choices) {
    return choices.begin()[Below(static_cast<int>(choices.size()))];
  }

 private:
  std::mt19937 generator_;
};

inline std::string RandomSequence(Dice& dice) {
  std::string source = dice.Pick({"N {0} ", "N {5} ", "N [int64] ", "N [uint8] ", "N [8] "});
  source += dice.Pick({R"(T [90] "text a" )", R"(T [99] "text b" )"});
  source += dice.Pick({R"(L {"text c", 1} )", R"(L {"text d", 2.5, [4]} )"});
  source += "P [8] Any [16] Jump_p(Start) Set_p(N, 0) Set_p(P, Same(T)) On Stack() SaveResult_p(Any)\n<Start> ";
  for (const char* label : {"", "<Middle> ", "<Hook> "}) {
    source += label;
    for (int count = dice.Below(4); count > 0; --count) {
      source += dice.Pick({
          "Act()",
          "Note(Add(Act(), N))",
          "Set_p(N, Add(N, 90))",
          "Check(Text(Act()), Text(N))",
          "Set_p(T, Text(N))",
          "Check(T, Text(Act()))",
          "Same(Text(N)) Act Quietly() SaveResult_p(P)",
          "Check(P, Text(Act()))",
          "Set_p(Name, Text(Act()))",
          "Check(Name, First(L))",
          "Set_p(P, Same(First(L)))",
          "Print(N, Text(Act()), T)",
          "On Stack(Text(N), Act()) SaveResult_p(Any)",
          "Note(Not(Any))",
          "Keep(Hook)",
          "Fire()",
          "Yield()",
          "Check(Text(N), Text(Yield()))",
          "Note(Tick(2))",
          "Check(Echo(Text(1), Text(Act())), T)",
          "Other()",
          "Declare_pi(\"Other\", Middle)",
          "Compile_pp(\"a.seq\", \"Other\")",
          "Note(Divide(7, Act()))",
          "Act() JumpIfNotZero_p(Start)",
          "Middle()",
          "Note(0x10b)",
          "Defer(Check(T, Text(Act())))",
          "Defer(Act Quietly())",
          "Note(Step(1, Text(Act())))",
          "Repeat(2, Step, T)",
      });
      source += '\n';
    }
  }
  source += "<Step(Round [int], Own [text])> ";
  source += dice.Pick({"Act()", "Defer(Check(Own, T)) Act()", "Yield()", "Set_p(Own, Text(Act()))"});
  source += " Check(Own, T) Value_p(Round)";
  return dice.OneIn(20) ? source + "Nope(" : source;
}

inline std::string RandomDaedalus(Dice& dice) {
  std::string source = "class Item { var string name; var int value; ";
  source += dice.OneIn(8) ? "var int extra; };\n" : "};\n";
  source += dice.Pick({"const int LEVEL = 1;", "const int LEVEL = 2;"});
  source += dice.Pick({"var int row[2];", "var int row[3];", "var float row[3];"});
  source += R"(
    var int gold; var string last; var Item held;
    instance Sword(Item) { name = Text(Act()); value = LEVEL + Act(); };
    func string Echo(var string a, var string b) { Act(); Check(a, b); last = b; return a; };
    func void Hook() { gold += 1; Note(7 / Act()); };
    func int Weigh(var Item item) { Act(); Check(item.name, last); return item.value; };
    func int )";
  source += dice.OneIn(10) ? "Tock" : "Tick";
  source += "(var int n) { var int calls; var string own; calls += 1;\n";
  for (int count = dice.Below(5); count > 0; --count) {
    source += dice.Pick({
        "gold += Act() + n;",
        "row[1] = gold;",
        "own = Text(gold);",
        "Check(own, Text(Act()));",
        "last = own;",
        "held = Pick();",
        "held.value = Act() + held.value;",
        "held.name = Text(Act());",
        "Note(Weigh(held));",
        "Check(held.name, Echo(Text(n), last));",
        "Note(Weigh(Sword));",
        "Keep(Hook);",
        "Fire();",
        "Hook();",
        "if (n > 0) { Note(Tick(n - 1)); };",
        "while (Act()) { Note(LEVEL); };",
        "gold == 1;",
    });
    source += '\n';
  }
  return source + (dice.OneIn(20) ? "Nope(" : "return LEVEL + calls; };");
}

// A program of edition 2 that works on the host's registered types. It has the same entry points.
inline std::string RandomHostTypes(Dice& dice) {
  std::string source = R"(edition 2;
    class Item { var string name; var int value; var Spot spot; }
    const int LEVEL = 1; var int gold; var int row[2]; var string last; var Item held;
    var Beast pet; var list<Beast> herd; var map<Beast, int> scores; var Den den;
    instance Sword(Item) { name = Text(Act()); }
    func string Echo(string a, string b) { Act(); Check(a, b); last = b; return a; }
    func void Hook() { pet = Borrow(); Note(pet.Poke(Act())); }
    func Spot Shifted(Spot spot) { spot.Nudge(); return spot + Spot(Act(), 1); }
    func int Tick(int n) { var own = Spot(n, 2); var beast = )";
  source += dice.Pick({"Borrow();", "Share();", "Watch();"});
  for (int count = 1 + dice.Below(6); count > 0; --count) {
    source += dice.Pick({
        "pet = beast;",
        "pet = Share();",
        "pet = Watch();",
        "den = beast.den;",
        "if den { den.depth += Act(); Note(den.depth); }",
        "if pet { Check(pet.name, Text(Act())); }",
        "beast.name = Text(Act());",
        "beast.spot.x = Act() + beast.spot.y;",
        "beast.spot += Shifted(own);",
        "beast.spot.Nudge();",
        "own = Shifted(own) + beast.spot; Note(own.x);",
        "Note(beast.Poke(Act()));",
        "herd.Add(beast);",
        "herd = Flock();",
        "for other in herd { if other { Note(other.Poke(1)); } }",
        "if beast { scores[beast] += 1; }",
        "Note(int((beast as Alpha) != NULL));",
        "Hook();",
        "Keep(Hook);",
        "if n > 0 { Note(Tick(n - 1) + own.y); }",
    });
    source += '\n';
  }
  return source + "return LEVEL + own.x; }";
}

inline std::string RandomModule(Dice& dice) { return dice.OneIn(2) ? RandomDaedalus(dice) : RandomHostTypes(dice); }

}  // namespace test
