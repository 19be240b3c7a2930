// Each construct is a pattern, in which @ and a letter stands for a part that is chosen in turn.
#include "daedalus/tasks/generator.h"

#include <algorithm>
#include <initializer_list>
#include <random>
#include <string_view>
#include <vector>

namespace test::tasks {
namespace {

constexpr int kTasks = 4;

constexpr const char* kCommon = R"(
var int g = 3; var long big; var double real = 0.5; var text = "t"; var Mood mood; var int row[3]; var list<int> xs = [1, 2];
var list<list<int>> nest; var map<string, int> counts = ["a": 1]; var map<Node, Mood> moods; var Node root; var func(int) int call = Twice;
var list<Task> started; instance first(Node) { n = 5; }
func int Twice(int n) { return 2 * n; } func int Noted(int n) { Note(string(n)); g += 1; return n; }
func int At(list<int> items, int i) { return items.Length == 0 ? 0 : items[(i & 255) % items.Length]; }
func Node Some(Node node) { return node ? node : first; }
func void Show() {
  Note($"{g} {big} {real} {text} {mood} {row[0]} {row[2]} {xs.Join(",")} {nest.Length} {call(1)} {first.n} {Random(0, 99)}");
  for key, n in counts { Note($"{key}={n}"); } for node, m in moods { Note($"{node.n}{m}{node.bag.Length}{node.next == root}"); }
  for items in nest { Note(items.Join("+")); } for one in started { Note(string(one.Done())); }
}
)";

class Generator {
 public:
  Generator(std::uint32_t seed, bool isAlone, Variant variant) : random_(seed), isAlone_(isAlone), variant_(variant) {}

  std::string Program() {
    const bool isPatched = variant_ == Variant::Patched;
    std::string source = std::string("edition 2;\n") +
                         (isPatched ? "var int added; enum Mood { New = 7, Calm = 0, Wild, Angry }"
                                    : "enum Mood { Calm, Angry, Wild }") +
                         "\nclass Node { " +
                         (isPatched ? "var list<string> extra; var Node next; var int cells[2]; var int n;"
                                    : "var int n; var int cells[2]; var Node next;");
    source += Expand(
        " var list<int> bag; func int Plus(int by) { return n + by; } @K int Act(int by) { @W n += by; return n; } }\n"
        "class Fancy(Node) { var word = \"f\"; override @K int Act(int by) { word += \"+\"; @W return super.Act(by) + "
        "word.Length; } }\n");
    source += kCommon + Expand(
                            "@K int Pass(int n) { @W return n; } @K string PassText(string s) { @W return s; }\n"
                            "@K list<int> PassList(list<int> items) { @W return items; } @K Node PassNode(Node node) { "
                            "@W return node; }\n");
    for (; task_ < kTasks; ++task_) {
      locals_ = {{'i', "a", true}, {'s', "b", true}, {'l', "c", true}};
      source += Expand("@K int T" + std::to_string(task_) + "(int a, string b, list<int> c) {\n@B@Breturn @i; }\n");
    }
    locals_.clear();
    return source + Expand(isAlone_ ? "@K void Main() {\n@B@B}\n" : "@K void Main() {\n@A@A@B@A@B}\n");
  }

 private:
  struct Local {
    char type;
    std::string name;
    bool mayChange;
  };

  std::size_t Below(std::size_t count) { return random_() % count; }
  std::string OneOf(std::initializer_list<const char*> patterns) {
    return Expand(patterns.begin()[Below(patterns.size())]);
  }

  // @1 and @2 are new names, and @+ followed by a type and one of those digits declares that for the rest of the
  // pattern. With @= in place of @+, it is the variable of a loop.
  std::string Expand(std::string_view pattern) {
    const std::size_t outer = locals_.size();
    const std::string names[] = {"v" + std::to_string(++names_), "w" + std::to_string(names_)};
    std::string text;
    ++depth_;
    for (std::size_t at = 0; at < pattern.size(); ++at) {
      const char code = pattern[at] == '@' ? pattern[++at] : '\0';
      if (code == '+' || code == '=') {
        locals_.push_back({pattern[at + 1], names[pattern[at + 2] - '1'], code == '+'});
        at += 2;
      } else {
        text += code == '\0'                 ? std::string(1, pattern[at])
                : code == '1' || code == '2' ? names[code - '1']
                                             : Part(code);
      }
    }
    --depth_;
    locals_.resize(outer, {});
    return text;
  }

  std::string Variable(char type, const char* global, bool changes = false) {
    std::vector<std::string> names = {global};
    for (const Local& local : locals_) {
      if (local.type == type && (local.mayChange || !changes)) names.push_back(local.name);
    }
    return names[Below(names.size())];
  }

  std::string Part(char code) {
    const bool isLeaf = depth_ > 10 || Below(3) == 0;
    switch (code) {
      case 'K': return variant_ == Variant::WithoutWaits ? "func" : "task";
      case 'W': return Wait();
      case 'B': return Expand("@X@X");
      case 'X': return Statement();
      case 'A': return task_ == 0 ? "" : Expand("started.Add(start @T(@i, @s, @l));\n");
      case 'T': return "T" + std::to_string(Below(static_cast<std::size_t>(task_)));
      case 'I': return Variable('i', "g", true);
      case 'S': return Variable('s', "text", true);
      case 'L': return Variable('l', "xs", true);
      case 'i': return isLeaf ? Below(2) ? Variable('i', "g") : std::to_string(Below(9)) : Number();
      case 's':
        return isLeaf ? Below(2) ? Variable('s', "text") : OneOf({"\"a\"", "\"b\"", "\"\""})
                      : OneOf({"PassText(@s)", "(@s + @s).Slice(0, 0) + \"c\"", "$\"{(@i):02}\"", "string(@i)",
                               "(@c ? @s : @s)", "string(mood)"});
      case 'l': return isLeaf ? Variable('l', "xs") : OneOf({"[int(@i), @i]", "PassList(@l)", "@o.bag", "@l.Copy()"});
      case 'o':
        return isLeaf ? "Some(" + Variable('o', "root") + ")"
                      : OneOf({"PassNode(@o)", "Some(new Node(n: @i, next: @o))", "Some(new Fancy(bag: @l))",
                               "Some(@o.next)"});
      default:
        return OneOf({"(@i < @i)", "(@i > 3 && @i != 2)", "(@i == 1 || @s == \"a\" || @i > 4)", "!(@i > 2)",
                      "counts.Contains(@s)"});
    }
  }

  // All variants draw the same numbers.
  std::string Wait() {
    const std::string wait = OneOf({"Yield();", "Yield();", "Wait(0.3);", "Wait(1);", ""});
    return variant_ == Variant::WithoutWaits ? "" : wait;
  }

  std::string Number() {
    if (Below(14) == 0 && task_ > 0 && depth_ < 8) return Expand("@T(@i, @s, @l)");
    if (Below(14) == 0 && !isAlone_) return "int(Time() * 4)";
    return OneOf({"Pass(@i)", "Pass(@i)", "int(Ask(@i))", "Noted(@i)", "(@i + @i - @i)", "(@i * @i % 97)",
                  "(@c ? @i : @i)", "At(@l, @i)", "@o.Act(@i)", "@o.n", "@o.cells[@i & 1]", "row[@i & 1]", "call(@i)",
                  "counts.Get(@s, @i)", "Max(@i, @i)", "(@s).Length", "Random(0, 9)", "-(@i)", "int(@c)"});
  }

  std::string Statement() {
    if (depth_ < 7 && Below(5) < 2) {
      return OneOf({"if @c {\n@B} else if @c {\n@B}\n",
                    "{ var int @1 = @i; var @2 = @s;@+i1@+s2\n@B@W Note($\"{@1}{@2}\"); }\n",
                    "{ var @1 = @l; var Node @2 = @o;@+l1@+o2\n@B}\n",
                    "{ var int @1[2] = [@i, @i]; @B @1[@i & 1] += @i; Noted(@1[0] + @1[1]); }\n",
                    "for @1 in @i & 1 .. (@i & 3) {@=i1\n@B if @c { continue; } @W }\n",
                    "for @1, @2 in @l {@=i1@=i2 if @1 > 2 { break; }\n@B}\n",
                    "for @1, @2 in counts {@=s1@=i2\n@W Note(@1); if @c { counts.Remove(@s); } }\n",
                    "for @1 in @o.cells {@=i1\n@B}\n",
                    "for @1, @2 in moods { @W Note(string(@2)); if @c { moods.Remove(@1); } }\n",
                    "{ var @1 = 0; while @1 < (@i & 3) { @1++;\n@B} }\n",
                    "switch @i & 3 { case 0 {\n@B} case 1, 2 { @W } default {\n@B} }\n"});
    }
    if (!isAlone_ && Below(8) == 0)
      return OneOf({"@A", "if started.Length > 0 { Wait(started[@i & 0]); }\n",
                    "if started.Length > 1 { started[1].Stop(); }\n"});
    return OneOf({"@W\n",
                  "@I = @i;\n",
                  "@I += @i;\n",
                  "@S = @s;\n",
                  "@L = @l;\n",
                  "Noted(@i);\n",
                  "Note(@s);\n",
                  "PassList(@l).Add(@i);\n",
                  "row[@i & 1] -= @i;\n",
                  "counts[@s] += @i;\n",
                  "counts.Remove(@s);\n",
                  "root = @o;\n",
                  "@o.next = @o;\n",
                  "@o.cells[@i & 1] = @i;\n",
                  "moods[@o] = mood;\n",
                  "mood = @c ? Mood.Wild : Mood.Angry;\n",
                  "nest.Add(@l);\n",
                  "call = @o.Plus;\n",
                  "big = big * 1000003 + @i;\n",
                  "real = real / 3 + @i;\n"});
  }

  std::mt19937 random_;
  bool isAlone_;
  Variant variant_;
  std::vector<Local> locals_;
  int task_ = 0;  // A task calls only those before it.
  int depth_ = 0;
  int names_ = 0;
};

}  // namespace

std::string Generate(std::uint32_t seed, bool isAlone, Variant variant) {
  return Generator(seed, isAlone, variant).Program();
}

}  // namespace test::tasks
