// Registered structs and enums in sequences, Element_pi, and the checks of results and null pointers.
#include <cstdio>

#include "sequence/c_library.h"

using namespace scriptengine;
using test::CLibrary;
using test::Has;

TEST_ON_BOTH("a value type's name is an allocator, and a list fills its fields in order") {
  CLibrary host(backend);
  CHECK(host.Output("S [Spot] Print(S.x, S.y)") == "0 0\n");
  CHECK(host.Output("S [Spot] {1, 2} T [Spot] {4} Print(S.x, S.y, T.x, T.y, Sum(S, 1))") == "1 2 4 0 3\n");
  CHECK(host.Output(R"(S [Spot] {5} B [Box] {{1, 2.5}, {3, 4}, "abc", S, Format.Colour}
                       Print(B.corner.y, Element_pi(B.sizes, 1), B.tag, B.next.x, B.format, Width(B)))") ==
        "2.5 4 abc 5 3 8\n");
  CHECK(host.Output("Path [Spot] {{1, 2}, {3, 4}} Print(Sum(Path, 2), Sum(Element_pi(Path, 1), 1))") == "10 7\n");
  CHECK(host.Output("S [Spot] {1, 2, 3}") == Has("'Spot' has only 2 fields"));
  CHECK(host.Output("S [Spot] {1.5}") == Has("would lose its fraction"));
  CHECK(host.Output("B [Box] {1}") == Has("is filled by a list of its own"));
  CHECK(host.Output(R"(B [Box] {{}, {}, "four"})") == Has("needs 5 bytes"));
  CHECK(host.Output("S [Spto]") == Has("did you mean 'Spot'?"));
}

TEST_ON_BOTH("a field stands wherever a variable may") {
  CLibrary host(backend);
  CHECK(host.Output(
            "B [Box] Set_p(B.corner.x, 4) Bump(B.corner.x) Add(1, 2) SaveResult_p(B.corner.y) Set_p(B.tag, \"hi\")"
            "Print(B.corner.x, B.corner.y, B.tag, Sum(B.corner, 1))") == "5 3 hi 8\n");
  CHECK(host.Output("Set_p(Home.x, Add(Home.x, Fixed.x)) Print(Home.x)") == "10\n");
  CHECK(host.Output("P [8] Find(true) SaveResult_p(P) Bump(P.x) Print(P.x, P.y)") == "11 1.5\n");
  CHECK(host.home.x == 11);
  CHECK(host.Output("S [Spot] {6} Declare_pi(\"Across\", S.x) L {S.x} Print(Value_p(Element_pi(L, 0)))") == Has("0x"));
  host.Collect();
  CHECK(host.Output("Print(Across)") == "6\n");
  CHECK(host.Output("S [Spot] {1} S.x {9} Print(S.x)") == "9\n");
  host.Register("Home.y", 42);
  CHECK(host.Output("Print(Home.y)") == "42\n");
}

TEST_ON_BOTH("a field that cannot be used is an error that says why") {
  CLibrary host(backend);
  CHECK(host.Output("P [8] Find(false) SaveResult_p(P)\nPrint(P.x)") ==
        "2: 'P' is a null pointer, so it has no field 'x'");
  CHECK(host.Output("B [Box]\nPrint(B.next.x)") == Has("2: 'B.next' is a null pointer"));
  CHECK(host.Output("B [Box]\nPrint(B.cornr.x)") == "2: 'Box' has no field 'cornr'; did you mean 'corner'?");
  CHECK(host.Output("Print(Home.x.y)") == Has("'Home.x' has no field 'y': it is int"));
  CHECK(host.Output("P [pointer] Print(P.x)") == Has("has no known type"));
  CHECK(host.Output("Set_p(Fixed.x, 1)") == Has("is read-only"));
  CHECK(host.Output("P [8] Peek() SaveResult_p(P) Bump(P.x)") == Has("read-only"));
  CHECK(host.Output("Print(Nobody.x)") == Has("unknown name 'Nobody.x'"));
}

TEST_ON_BOTH("a list for a value type is built at each call") {
  CLibrary host(backend);
  CHECK(host.Output("X {1} <Again> Print(Sum({X, Add(X, 0.5)}, 1)) Bump(X) Less(X, 3) JumpIfNotZero_p(Again)") ==
        "2.5\n4.5\n");
  CHECK(host.Output("X {2} Print(Width({{X}, {0, X}, \"ab\"}), Width({Home}), Sum({{X, 1}, {X, 2}}, 2))") == "6 3 7\n");
  CHECK(host.Output("Print(Deep(3)) <Deep(N [int])> Value_p(N) ReturnIfZero() Sum({N, Deep(Subtract(N, 1))}, 1)") ==
        "6\n");
  CHECK(host.Output("X {70000} Width({{}, {X}})") == Has("70000 does not fit in short"));
}

TEST_ON_BOTH("SaveResult_p and Set_p copy a whole value") {
  CLibrary host(backend);
  CHECK(host.Output("S [Spot] Bare [8] Make(4) SaveResult_p(S) SaveResult_p(Bare) Print(S.x, Bare.x, Bare.y)") ==
        "4 4 0.5\n");
  CHECK(host.Output("S [Spot] B [Box] Set_p(S, Home) Set_p(B.corner, S) Set_p(S, {9}) Print(B.corner.x, S.x, S.y)") ==
        "3 9 0\n");
  CHECK(host.Output("S [Spot] Value_p(Home) Set_p(Home.x, 0) SaveResult_p(S) Print(S.x)") == "3\n");
  CHECK(host.Output("B [Box] Set_p(B, Home)") == Has("expected test::Box"));
}

TEST_ON_BOTH("a reload renews the fields that nobody has changed") {
  CLibrary host(backend);
  Script script = host.Load("S [Spot] {1, 2} Set_p(S.x, 5)");
  CHECK((script.Run() && script.Reload("S [Spot] {7, 8} Print(S.x, S.y)") && script.Run()));
  CHECK(host.printed == "5 8\n");
}

TEST_ON_BOTH("an enum's values are named, and another enum's are refused") {
  CLibrary host(backend);
  CHECK(host.Output("F [Format] {Format.Grey} Print(Channels(Format.Colour), Channels(F), Channels(2))") == "3 1 2\n");
  CHECK(host.Output("Print(Equal(Try(1), Status.Broken), Add(Format.Colour, 1))") == "1 4\n");
  const std::string other = "expected a value of the enum 'Format', but got one of 'Status'";
  for (const char* source :
       {"Channels(Status.Fine)", "Channels(Try(0))", "S [Status] Channels(S)", "F [Format] {Status.Fine}",
        "B [4] Try(0) SaveResult_p(B) Channels(B)", "R(Status.Fine) <R(F [Format])>"}) {
    CAPTURE(source);
    CHECK(host.Output(source) == Has(other));
  }
  CHECK(host.Output("Channels(Format.Gray)") == Has("did you mean 'Grey'?"));
}

TEST_ON_BOTH("Element_pi is an element wherever a variable may stand, checked where the size is known") {
  CLibrary host(backend);
  const char* names[] = {"first", "second"};
  host.Register("Names", [&] { return static_cast<void*>(names); });
  host.Register("Numbers", [&] { return +host.row; });
  host.Register("Size", [](std::string_view text) { return text.size(); });
  host.Register("Same", [](const char* text) { return text; });
  CHECK(host.Output("I {1} Set_p(Element_pi(Row, I), 5) Bump(Element_pi(Row, 2)) Print(Element_pi(Row, 1), "
                    "Element_pi(Row, 2))") == "5 31\n");
  CHECK(host.Output(
            "V [double] {1.5, 2.5} I {1} Element_pi(V, I) SaveResult_p(Element_pi(V, 0)) Print(Element_pi(V, 0))") ==
        "2.5\n");
  CHECK(host.Output("P [8] Numbers() SaveResult_p(P) Print(Element_pi(P, 2), Element_pi(Numbers(), 0))") == "31 10\n");
  CHECK(host.Output("Print(Same(Element_pi(Names(), 1)), Size(Element_pi(Names(), 0)))") == "second 5\n");
  CHECK(host.Output("Element_pi(Row, 3)") == "1: index 3 is out of range for an array of 3");
  CHECK(host.Output("I {3} Print(1)\nElement_pi(Row, I)") == "1\n2: index 3 is out of range for an array of 3");
  CHECK(host.Output("I {-1} Element_pi(Numbers(), I)") == "1: index -1 is negative");
  CHECK(host.Output("I {4} Element_pi(Offset_pi(Row, I), 2)") == "1: index 2 is out of range for an array of 2");
  CHECK(host.Output("Element_pi(Find(false), 0)") == Has("is a null pointer"));
  CHECK(host.Output("B [16] Element_pi(B, 0)") == Has("elements have one known type"));
}

TEST_ON_BOTH("FailOn checks the results that a script ignores") {
  CLibrary host(backend);
  Script earlier = host.Load("Try(1)");
  host.Register("Format Into", std::snprintf);
  host.FailOn<test::Status>(
      [](test::Status status) -> Result<> { return status == test::kFine ? Result<>() : Fail("broken"); });
  host.FailOn("Channels", [](int count) -> Result<> { return count > 0 ? Result<>() : Fail("no channels"); });
  host.FailOn("Format Into", [](int count) -> Result<> { return count < 4 ? Result<>() : Fail("cut short"); });
  CHECK(earlier.Run());
  CHECK(host.Output("Try(0) Print(1)\nTry(1) Print(2)") == "1\n2: broken");
  CHECK(host.Output("Channels(0)") == "1: no channels");
  CHECK(host.Output("Format Into([4], 4, \"%d\", 1234)") == "1: cut short");
  CHECK(host.Output("Width({}) Print(Try(1))") == "1\n");
  CHECK(
      host.Output("Try(1) S [Status] SaveResult_p(S) Try(1) JumpIfZero_p(End) Try(1) ReturnIfZero() Print(S) <End>") ==
      "1\n");
  CHECK(host.Output("Try(1) Return()") == "1: broken");
  CHECK(host.Output("Defer(Try(1))\nPrint(1)") == "1\n1: broken");
}

TEST_ON_BOTH("NeverNull refuses null, and names the function and the argument") {
  CLibrary host(backend);
  CHECK(host.Output("Sum(0, 0) Print(1)") == "1\n");
  host.NeverNull<test::Spot>();
  CHECK(host.Output("Print(Sum(Find(true), 1))\nSum(Find(false), 0)") == Has("4.5\n2: argument 1 of 'Sum' is null"));
  CHECK(host.Output("Print(1) Sum(0, 0)") == Has("1: argument 1 of 'Sum': a const test::Spot* must not be null"));
  CHECK(host.Output("P [8] Find(false) L() <L> SaveResult_p(P) Sum(P, 0)") == Has("argument 1 of 'Sum' is null"));
  CHECK(host.Output("P [pointer] Defer(Sum(P, 0)) Print(1)") == Has("1: argument 1 of 'Sum' is null"));
}
