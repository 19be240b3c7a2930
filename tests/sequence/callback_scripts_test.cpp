// Labels and routines as the function pointers of a C library.
#include <cstdlib>
#include <string>

#include "sequence/c_library.h"

using namespace scriptengine;
using test::CLibrary;
using test::Has;

namespace {

using Visitor = int(SCRIPTENGINE_STDCALL*)(const char* name, double weight);

// Stops when the visitor gives 0, as EnumWindows does.
int VisitAll(Visitor visit) {
  int visited = 0;
  for (const char* name : {"oak", "elm", "ash"}) {
    if (++visited, visit(name, visited / 2.0) == 0) break;
  }
  return visited;
}

}  // namespace

TEST_ON_BOTH("a C library calls a routine back") {
  CLibrary host(backend);
  host.Register("Sort", [](void* items, int count, int (*compare)(const void*, const void*)) {
    std::qsort(items, static_cast<std::size_t>(count), sizeof(int), compare);
  });
  host.Register("Visit All", VisitAll);
  CHECK(host.Output(R"(A {0} B {0} Sort(Row, 3, Down) Print(Element_pi(Row, 0), Element_pi(Row, 2))
    <Down(Left [pointer], Right [pointer])> Copy_ppi(A, Value_p(Left), 4) Copy_ppi(B, Value_p(Right), 4) Subtract(B, A))") ==
        "30 10\n");
  CHECK(host.Output("Print(Visit All(See)) <See(Name [text], Weight [double])> Print(Name, Weight) Less(Weight, 1)") ==
        "oak 0.5\nelm 1\n2\n");
  CHECK(host.Output("Print(Visit All(Plain)) Return() <Plain> Add(1, 1)") == "3\n");
  CHECK(host.Output("Declare_pi(\"Shared\", See) <See(Name [text], Weight [float])> Print(Name)").empty());
  CHECK(host.Output("Visit All(Shared)") == "oak\n");
}

TEST_ON_BOTH("a callback that does not fit is a compile error") {
  CLibrary host(backend);
  host.Register("Visit All", VisitAll);
  CHECK(host.Output("Print(1)\nVisit All(See) <See(Name [text])>") == Has("2: argument 1 of 'Visit All': expected"));
  CHECK(host.Output("Visit All(See) <See(Name [int], Weight [double])>") ==
        Has("but got the routine See(int, double)"));
  CHECK(host.Output("Visit All(See) <See(Name [text], Weight [int])>") == Has("but got the routine"));
}

TEST_ON_BOTH("a failure in a callback gives zero, and fails the script when the library returns") {
  CLibrary host(backend);
  int visited = 0;
  host.Register("Visit All", [&](Visitor visit) { visited = VisitAll(visit); });
  CHECK(host.Output("Defer(Print(\"tidy\")) Visit All(See) Print(\"on\")\n<See(Name [text], Weight [double])> "
                    "Divide(1, Not(1))") == "tidy\n2: division by zero");
  CHECK(visited == 1);
  CHECK(host.diagnostics.size() == 1);
}

TEST_ON_BOTH("a label has one address, which follows reloads") {
  CLibrary host(backend);
  int (*kept)(int) = nullptr;
  host.Register("Keep", [&](int (*function)(int)) { kept = function; });
  Script script = host.Load("Keep(Step) <Step(N [int])> Add(N, 1)");
  CHECK(script.Run());
  int (*const first)(int) = kept;
  CHECK(first(1) == 2);
  for (int round = 0; round < 100; ++round)
    REQUIRE((script.Reload("Keep(Step) <Step(N [int64])> Add(N, 10)") && script.Run()));
  CHECK((kept == first));
  CHECK((*script.GetLabel<int(int)>("Step")->AsCallback() == first));
  script = {};
  host.Collect();
  CHECK(first(1) == 11);
}
