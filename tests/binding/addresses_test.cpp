// An address into the engine's own memory stays good for as long as a script, or the host's variable, holds it.
#include <cstdint>
#include <cstring>
#include <string>

#include "host.h"
#include "overwriting_allocator.h"

using namespace scriptengine;
using test::Has;

namespace {

const std::string kTitle = "A title that is too long to be stored inline, number ";

struct Badge {
  int rank;
  char text[12];
};

struct Label {
  const char* text;
};

struct alignas(64) Wide {
  float lanes[16];
};

class Texts : public test::Host {
 public:
  explicit Texts(Backend backend) : Host(backend, test::Overwriting()) {
    Register("Title", [](int number) { return kTitle + std::to_string(number); });
    Register("Same", [](const char* text) { return text; });
    Register("Badge", [] { return Badge{3, "captain"}; });
    Register("Text Of", [](const Badge& badge) { return +badge.text; });
    Register("Label", [](const char* text) { return Label{text}; });
    Register("Find Digit", [](const char* text, const char** found) { *found = std::strpbrk(text, "0123456789"); });
    Register("Say", [this](const char* text) { said = text; });
    Register("Say Label", [this](Label label) { said = label.text; });
    Register("Collect", [this] { Collect(); });
    Register("Name", &name);
    Register("Names", &names);
    Register("Sign", &sign);
    Register("Owned", &owned);
  }

  // Runs the first source, drops its code, collects, and runs the second on the same buffers.
  std::string SaidAfter(const std::string& buffers, const std::string& first, const std::string& second) {
    Script script = Load(buffers + first + " Not(0)");
    REQUIRE(script.Run());
    REQUIRE(script.Reload(buffers + second));
    Output("Title(8) Title(9)");
    Collect();
    REQUIRE(script.Run());
    return said;
  }

  const char* name = nullptr;
  const char* names[2] = {};
  Label sign = {};
  std::string owned = kTitle;
  std::string said;
};

}  // namespace

TEST_ON_BOTH("a result may point into the function's own argument") {
  Texts host(backend);
  host.Register("Chars", [](const std::string& key) { return key.c_str(); });
  host.Register("Tail", [](int skip, const std::string& key) -> Result<const char*> { return key.c_str() + skip; });
  host.Register("Place", [](const int& number) { return &number; });
  CHECK(host.Output("Print(Chars(Title(1)), Tail(53, Title(2)), Chars(\"short\"))") == kTitle + "1 2 short\n");
  CHECK(host.Output("Say(Chars(Title(1))) Print(Value_p(Place(7)))") == "7\n");
  CHECK(host.said == kTitle + "1");
  CHECK(host.SaidAfter("P [8] ", "Chars(Title(4)) SaveResult_p(P)", "Say(P)") == kTitle + "4");
  auto module = host.CompileDaedalus("func string F() { return Chars(Title(5)); };");
  CHECK(*(*module->GetFunction<std::string()>("F"))() == kTitle + "5");
}

TEST_ON_BOTH("the host's pointer keeps the text that a script has stored in it") {
  Texts host(backend);
  CHECK(host.SaidAfter("", "Set_p(Name, Title(1))", "Say(Name)") == kTitle + "1");
  CHECK(host.SaidAfter("", "Title(2) SaveResult_p(Name)", "Say(Name)") == kTitle + "2");
  CHECK(host.SaidAfter("", "Set_p(Name, \"literal\")", "Say(Name)") == "literal");
  CHECK(host.SaidAfter("", "Set_p(Name, Owned) Set_p(Owned, \"other\")", "Say(Name)") == kTitle);
  CHECK(host.SaidAfter("", "Set_p(Offset_pi(Names, 0), Title(3))", "Say(Value_p(Offset_pi(Names, 0)))") ==
        kTitle + "3");
  CHECK(host.SaidAfter("", "Set_p(Sign, Label(Title(4)))", "Say Label(Sign)") == kTitle + "4");
  CHECK(host.SaidAfter("", "Copy_ppi(Sign, {\"copied\"}, " + std::to_string(sizeof(Label)) + ")", "Say Label(Sign)") ==
        "copied");
}

TEST_ON_BOTH("a buffer's pointer keeps what it points into") {
  Texts host(backend);
  const std::string pointer = "P [8] Q [8] ";
  CHECK(host.SaidAfter("P [pointer] ", "Offset_pi(\"oh hello\", 3) SaveResult_p(P)", "Say(P)") == "hello");
  CHECK(host.SaidAfter(pointer, "Text Of(Badge()) SaveResult_p(P)", "Say(P)") == "captain");
  CHECK(host.SaidAfter(pointer, "Same(Title(1)) Collect() SaveResult_p(P)", "Say(P)") == kTitle + "1");
  CHECK(host.SaidAfter(pointer, "Set_p(P, Same(Title(2))) Set_p(Q, P) Set_p(P, 0)", "Say(Q)") == kTitle + "2");
  CHECK(host.SaidAfter(pointer, "Find Digit(Title(3), P)", "Say(P)") == "3");
  CHECK(host.SaidAfter("L [16] ", "Label(Title(4)) SaveResult_p(L)", "Say Label(L)") == kTitle + "4");
  CHECK(host.SaidAfter("", "Declare_pi(\"Tail\", Offset_pi(\"declared\", 2))", "Say(Tail)") == "clared");

  Script script = host.Load("Same(Title(5))");
  CHECK(script.Run());
  host.Output("Title(6)");
  host.Collect();
  CHECK(*script.LastResult<std::string>() == kTitle + "5");
}

TEST_ON_BOTH("text that no pointer holds any more is freed") {
  Texts host(backend);
  Script script = host.Load("N {0} P [8] Set_p(N, Add(N, 1)) Set_p(Name, Title(N)) Set_p(P, Same(Title(Add(N, 1))))");
  const auto run = [&](int times) {
    while (times-- > 0) REQUIRE(script.Run());
    return host.Collect();
  };
  const std::size_t early = run(100);
  CHECK(run(5000) <= early + 4096);
}

TEST_ON_BOTH("a struct keeps its alignment, however strict") {
  test::Host host(backend);
  host.Register("Make", [] { return Wide{{1, 2}}; });
  host.Register("Offset", [](const Wide& wide) { return reinterpret_cast<std::uintptr_t>(&wide) % 64; });
  CHECK(host.Output("Saved [64] Raw [100] Make() SaveResult_p(Saved) Print(Offset(Make()), Offset(Make()), "
                    "Offset(Make()), Offset(Saved), Offset(Raw), Offset([64]))") == "0 0 0 0 0 0\n");
}

TEST_ON_BOTH("a reference result is its value, except where a reference is wanted") {
  test::Host host(backend);
  bool flag = false;
  int count = 4;
  std::string name = "Ada";
  const char* motto = "Onward";
  host.Register("Flag", [&]() -> bool& { return flag; });
  host.Register("Count", [&]() -> int& { return count; });
  host.Register("Name", [&]() -> std::string& { return name; });
  host.Register("Motto", [&]() -> const char*& { return motto; });
  host.Register("Bump", [](int& value) { ++value; });
  host.Register("Length", [](const char* text) { return std::strlen(text); });
  CHECK(
      host.Output("Flag() JumpIfZero_p(Off) Print(\"on\") <Off> Print(Count(), Equal(Count(), 4), Name(), Motto())") ==
      "4 1 Ada Onward\n");
  CHECK(host.Output("Bump(Count()) Set_p(Name(), \"Grace\") Print(Add(Count(), 1), Length(Name()), Length(Motto()))") ==
        "6 5 6\n");
  Stack& stack = host.MainStack();
  stack.GetGlobal("Count");
  CHECK(stack.PCall(0, 1));
  CHECK(stack.ToInteger(-1) == 5);
}

TEST_ON_BOTH("two classes are two types, whatever they are called") {
  struct {
    int gold;
  } purse = {1};
  struct {
    int keys;
  } ring = {2};
  test::Host host(backend);
  host.Register("Purse", &purse);
  host.Register("Ring", &ring);
  host.Register("Gold", [](decltype(purse)* which) { return which->gold; });
  {
    struct Local {
      int first;
    };
    host.Register("Make", [] { return Local{3}; });
  }
  {
    struct Local {
      int second;
    };
    host.Register("Take", [](const Local& local) { return local.second; });
  }
  CHECK(host.Output("Print(Gold(Purse))") == "1\n");
  CHECK(host.Output("Gold(Ring)") == Has("argument 1 of 'Gold': expected"));
  CHECK(host.Output("Take(Make())") == Has("argument 1 of 'Take': expected"));
}

TEST_ON_BOTH("a struct of one number type counts as an array of it") {
  struct Vector {
    float x;
    float rest[2];
  };
  struct Mixed {
    int count;
    float weight;
  };
  test::Host host(backend);
  host.Register("Sum", [](const Vector* vector) { return vector->x + vector->rest[0] + vector->rest[1]; });
  host.Register("Total", [](Mixed mixed) { return static_cast<float>(mixed.count) * mixed.weight; });
  CHECK(host.Output("V [float] {1, 2, 3} Print(Sum({1, 2.5, 3}), Sum(V), Total({2, 1.5}))") == "6.5 6 3\n");
  CHECK(host.Output("V {1, 2.5, 3} Sum(V)") == Has("declare it as V [float]"));
  CHECK(host.Output("Sum({1, 2})") == Has("expected const"));
}

TEST_ON_BOTH("text ends where the host's does") {
  struct {
    const char tag[4];
    char open[4];
    char after[4];
  } header = {{'R', 'I', 'F', 'F'}, {'W', 'A', 'V', 'E'}, "xyz"};
  std::string zeroed("a\0b", 3);
  test::Host host(backend);
  host.Register("Tag", header.tag);
  host.Register("Open", &header.open);
  host.Register("Zeroed", &zeroed);
  host.Register("Constant", zeroed);
  host.Register("Made", [&] { return zeroed; });
  host.Register("Length", [](const char* text) { return std::strlen(text); });
  host.Register("Size", [](std::string_view text) { return text.size(); });
  CHECK(host.Output("Print(Tag, Length(Tag), Open, Length(Open))") == "RIFF 4 WAVE 4\n");
  CHECK(host.Output("Print(Size(Zeroed), Size(Constant), Size(Made()))") == "3 3 3\n");
  for (const char* source : {"Length(Zeroed)", "Length(Constant)", "Length(Made())", "T [9] \"\" Set_p(T, Made())",
                             "B [8] Made() L() <L> SaveResult_p(B) Length(B)"}) {
    CAPTURE(source);
    CHECK(host.Output(source) == Has("zero byte inside"));
  }
}

TEST_ON_BOTH("wide text is an address that scripts can pass on") {
  test::Host host(backend);
  host.Register("Wide", L"hi");
  host.Register("Narrow", u8"hi");
  host.Register("Second", [](const wchar_t* text) { return static_cast<int>(text[1]); });
  CHECK(host.Output("Print(Second(Wide), Narrow)") == "105 hi\n");
  CHECK(host.Output("Print(Wide)") == Has("0x"));
  CHECK(host.Output("Add(Wide, 1)") == Has("expected a number"));
}
