// The first message for each common mistake says what to do. Those that C++ finds are in package/mistakes.py.
#include <utility>

#include "host.h"

TEST_ON_BOTH("the first message for a common mistake says what to do") {
  const std::pair<const char*, const char*> mistakes[] = {
      {"Set_p(Width, 800)", "a variable is registered by its address, with &"},
      {"Height = 5", "write Set_p(variable, value)"},
      {"Height {5}", "write Set_p(Height, value)"},
      {"Height = Roll()", "SaveResult_p(variable)"},
      {"Roll", "to call it, add ()"},
      {"roll()", "did you mean 'Roll'?"},
      {"Fanfare()", "have the host register it before the script compiles"},
      {"Roll(6)", "the function is int Roll()"},
      {"// Greeting", "a comment starts with '#'"},
      {"/* Greeting */ Roll()", "a comment starts with '#'"},
      {"Print('hi')", "plain double quotes"},
      {"Print(\xE2\x80\x9Chi\xE2\x80\x9D)", "plain double quotes"},
      {R"(Print("a \"b\" c"))", "a quote inside text is written twice"},
      {"Print(Height + 1)", "call Add"},
      {"Print(Height > 1)", "Less"},
      {"Print(&Height)", "leave out the '&'"},
      {"Print(1 2)", "is a ',' missing"},
      {"Print(Height Width)", "is a ',' missing"},
      {"Print(-Height)", "Subtract(0, value)"},
      {"Print(#ff0000)\nRoll()", "write this number as 0xff0000"},
      {"Print(\"open)\nPrint(\"next\")", "no closing '\"'"},
      {"Text \"open\nPrint(\"next\")", "no closing '\"'"},
      {"if (Height) Roll()", "JumpIfZero_p"},
      {"Start: Roll()", "a label is written <Name>"},
      {"<Start> Jump_p(\"Start\")", "without quotes"},
  };
  for (const auto& [source, advice] : mistakes) {
    test::Host host(backend);
    int width = 640;
    int height = 480;
    host.Register("Width", width);
    host.Register("Height", &height);
    host.Register("Roll", [] { return 4; });
    host.Compile(source);
    REQUIRE_FALSE(host.diagnostics.empty());
    CHECK(host.diagnostics[0].message == test::Has(advice));
    CHECK(host.diagnostics[0].line == 1);
  }
}
