// What a reload does with the values in buffers: nothing that was changed is lost unless the host accepts that.
#include <string>

#include "host.h"
#include "overwriting_allocator.h"

using namespace scriptengine;
using test::Has;

namespace {

// Runs the first source, reloads the second and runs that. Gives what it printed, or why the reload failed.
std::string AfterReload(Backend backend, const char* before, const char* after) {
  test::Host host(backend, test::Overwriting());
  host.Register("Fill", [](const void* list) { **static_cast<char* const*>(list) = 'x'; });
  host.Register("First", [](const void* list) { return *static_cast<const char* const*>(list); });
  host.Register("Fill Raw", [](void* bytes) { static_cast<char*>(bytes)[5] = 1; });
  host.Register("Table", [](Stack& stack) { return stack.NewTable(), 1; });
  Script script = host.Load(before);
  REQUIRE(script.Run());
  const Result<> reloaded = script.Reload(after);
  host.Collect();
  if (!reloaded) return reloaded.Error().message;
  CHECK(script.Run());
  return host.printed;
}

}  // namespace

TEST_ON_BOTH("what nobody has changed takes its new initialiser") {
  CHECK(AfterReload(backend, "Speed {5}", "Speed {9} Print(Speed)") == "9\n");
  CHECK(AfterReload(backend, "Speed {5}", "Speed {0.5} Print(Speed)") == "0.5\n");
  CHECK(AfterReload(backend, R"(D {7, "hi"})", R"(D {"hi", 7} Print(First(D)))") == "hi\n");
  CHECK(AfterReload(backend, R"(D {"old"})", R"(D {"new"} Print(First(D)))") == "new\n");
  CHECK(AfterReload(backend, R"(T [8] "longer")", R"(T [8] "ab" Print(T))") == "ab\n");
  CHECK(AfterReload(backend, "Gone {1} Bare [8]", "Print(1)") == "1\n");
}

TEST_ON_BOTH("a changed value is carried over if the new type holds it") {
  const char* gold = "Gold {0} Set_p(Gold, 70)";
  for (const char* after : {"Gold {5} Print(Gold)", "Gold [int64] Print(Gold)", "Gold [uint8] Print(Gold)",
                            "Gold {0.5} Print(Gold)", "Gold [8] Print(Gold)", "Gold {1, 2} Print(Value_p(Gold))"}) {
    CAPTURE(after);
    CHECK(AfterReload(backend, gold, after) == "70\n");
  }
  const char* row = "Row {1, 2, 3} Set_p(Offset_pi(Row, 4), 20)";
  CHECK(AfterReload(backend, row, "Row {7, 8, 9} Print(Value_p(Row), Value_p(Offset_pi(Row, 4)))") == "7 20\n");
  CHECK(AfterReload(backend, row, "Row [double] {7, 8} Print(Value_p(Offset_pi(Row, 8)))") == "20\n");
  CHECK(AfterReload(backend, R"(T [9] "a" Set_p(T, "mine"))", R"(T [5] "b" Print(T))") == "mine\n");
  CHECK(AfterReload(backend, "M {[4]} Fill(M)", "M {[8], 1} Print(First(M))") == "x\n");
  CHECK(AfterReload(backend, "B [8] Fill Raw(B)", "B [6] Print(Value_p(Offset_pi(B, 2)))") == "16777216\n");
  CHECK(AfterReload(backend, "T [8] Table() SaveResult_p(T)", "T [16] Print(Not(T))") == "0\n");
}

TEST_ON_BOTH("a reload that would lose a changed value is refused") {
  const char* gold = "Gold {0} Set_p(Gold, 700)";
  CHECK(AfterReload(backend, gold, "") == Has("'Gold' (it is no longer declared)"));
  CHECK(AfterReload(backend, gold, "Gold [uint8]") == Has("'Gold' (700 does not fit in uint8)"));
  CHECK(AfterReload(backend, gold, "Gold [bool]") == Has("'Gold'"));
  CHECK(AfterReload(backend, gold, "Gold \"text\"") == Has("'Gold' (it is now text)"));
  CHECK(AfterReload(backend, "X {0.0} Set_p(X, 1.5)", "X {0}") == Has("would lose its fraction"));
  CHECK(AfterReload(backend, "R {1, 2} Set_p(Offset_pi(R, 4), 5)", "R {1}") == Has("only 1 element"));
  CHECK(AfterReload(backend, R"(D {7, "hi"} Set_p(D, 8))", R"(D {"hi", 7})") == Has("'D'"));
  CHECK(AfterReload(backend, R"(T [9] "a" Set_p(T, "mine"))", R"(T "b")") == Has("only 2 bytes"));
  CHECK(AfterReload(backend, "M {[4]} Fill(M)", "M {1}") == Has("'M[0]'"));
  CHECK(AfterReload(backend, "B [8] Fill Raw(B)", "B [5]") == Has("only 5 bytes"));
  CHECK(AfterReload(backend, "T [8] Table() SaveResult_p(T)", "T {0}") == Has("'T'"));
}

TEST_ON_BOTH("a refused reload changes nothing, and an accepted one warns once for each name") {
  test::Host host(backend);
  Script script =
      host.Load("Speed {5} Gold {0} Keys {0} Set_p(Gold, 70) Set_p(Keys, 300) Return() <Show> Print(Speed)");
  CHECK(script.Run());
  const char* edited = "Speed {9} Keys [uint8] {1} <Show> Print(Speed, Keys)";
  CHECK(script.Reload(edited).Error().message == Has("'Gold' (it is no longer declared), 'Keys' (300 does"));
  CHECK(script.Run("Show"));
  host.diagnostics.clear();
  CHECK((script.Reload(edited, Losses::Accept) && script.Run("Show")));
  CHECK(host.printed == "5\n9 1\n");
  REQUIRE(host.diagnostics.size() == 2);
  CHECK(host.diagnostics[0].ToString() == Has("warning: the changed value of 'Gold' is lost"));
  CHECK(host.diagnostics[1].ToString() == Has("warning: the changed value of 'Keys' is lost"));
}

TEST_ON_BOTH("a new initialiser reaches everything that refers to the buffer") {
  test::Host host(backend);
  Script script = host.Load(R"(Speed {5} Declare_pi("Pace", Speed) Yield() Print(Speed))");
  Coroutine waiting = *script.Start();
  CHECK(waiting.Resume());
  Script other = host.Load("Print(Pace)");
  const int* found = script.Find<int>("Speed");
  CHECK(script.Reload("Speed {9}"));
  CHECK((waiting.Resume() && other.Run()));
  CHECK(host.printed == "9\n9\n");
  CHECK(*found == 9);
}

TEST_ON_BOTH("an address from Find outlasts a reload that replaces its buffer") {
  test::Host host(backend, test::Overwriting());
  Script script = host.Load("Gold {3}");
  int* gold = script.Find<int>("Gold");
  *gold = 70;
  CHECK(script.Reload("Gold [int64]"));
  host.Collect();
  CHECK(*gold == 70);
  CHECK(*script.Find<std::int64_t>("Gold") == 70);
}

TEST_ON_BOTH("Find gives null for a type that the buffer is known not to hold") {
  struct Pair {
    float x, y;
  };
  test::Host host(backend);
  Script script = host.Load(R"(N {5} Reals {1.5, 2.5} Ints {1, 2} T "text" Raw [8] Bare [8] Set_p(Bare, 1.5))");
  CHECK(script.Find<float>("N") == nullptr);
  CHECK(script.Find<short>("N") == nullptr);
  CHECK(*script.Find<unsigned>("N") == 5);
  CHECK(script.Find<Pair>("Reals")->y == 2.5F);
  CHECK(script.Find<Pair>("Ints") == nullptr);
  CHECK(script.Find<int>("T") == nullptr);
  CHECK(script.Find<int>("Bare") == nullptr);
  CHECK(script.Find<double>("Raw") != nullptr);
}

TEST_ON_BOTH("a handler cannot reload a script in the middle of its reload") {
  test::Host host(backend);
  Script script = host.Load("Print(1)");
  std::string inner;
  host.OnDiagnostic([&](const Diagnostic& diagnostic) {
    if (diagnostic.severity == Severity::Warning) inner = script.Reload("Print(3)").Error().message;
  });
  CHECK((script.Reload("Print(0x10b)") && script.Run()));
  CHECK(inner == Has("in the middle of its own reload"));
  CHECK(host.printed == "2\n");
}
