// RegisterAddress: signatures in text, and what is said about wrong ones.
#include <cstdio>
#include <cstring>

#include "host.h"

using namespace scriptengine;
using test::Has;

namespace {

double Scaled(double value, int factor) { return value * factor; }
int SCRIPTENGINE_STDCALL Difference(int left, int right) { return left - right; }
int Answer() { return 42; }

}  // namespace

TEST_ON_BOTH("RegisterAddress calls by a signature in text") {
  test::Host host(backend);
  CHECK(host.RegisterAddress("Scaled", reinterpret_cast<void*>(Scaled), "double(double, int)"));
  CHECK(host.RegisterAddress("Difference", Difference, " stdcall\tint ( int32,int )\n"));
  CHECK(host.RegisterAddress("Answer", Answer, "cdecl int(void)"));
  CHECK(host.RegisterAddress("Length", std::strlen, "size_t(text)"));
  CHECK(host.RegisterAddress("Format", std::snprintf, "int(pointer, size_t, text, ...)"));
  CHECK(host.Output(R"(Print(Scaled(1.5, 3), Difference(5, 7), Answer(), Length("four")))") == "4.5 -2 42 4\n");
  CHECK(host.Output(R"(B [16] "" Format(B, 16, "%d %.1f", 1, 2.5) Print(B))") == "1 2.5\n");
  CHECK(host.Output("Scaled(1)") == Has("the function is double Scaled(double, int)"));
}

TEST_CASE("a malformed signature gets an error that points at the word") {
  struct Case {
    const char* signature;
    int column;
    const char* message;
  };
  const Case cases[] = {
      {"int(flaot)", 5, "unknown type 'flaot'; did you mean 'float'?"},
      {"stdcal int()", 1, "did you mean 'stdcall'?"},
      {"int(const char*)", 5, "'text' for const char*"},
      {"int(char*)", 9, "'text' for const char*"},
      {"int(void*)", 9, "'pointer'"},
      {"int(int, void)", 10, "a parameter cannot be void"},
      {"int(int,)", 9, "expected a type, but found ')'"},
      {"int(int x)", 9, "expected ',' or ')', but found 'x'"},
      {"int(..., int)", 8, "expected ')'"},
      {"int(int", 8, "the signature ends"},
      {"int", 4, "expected '('"},
      {"int() const", 7, "expected nothing more"},
      {"", 1, "expected a type"},
  };
  test::Host host(Backend::Interpreter);
  for (const Case& wrong : cases) {
    CAPTURE(std::string(wrong.signature));
    const Result<> result = host.RegisterAddress("F", Answer, wrong.signature);
    CHECK(result.Error().message == Has(wrong.message));
    CHECK(result.Error().column == wrong.column);
  }
  CHECK(host.RegisterAddress("F", static_cast<void*>(nullptr), "int()").Error().message == Has("null"));
  CHECK(host.Output("F()") == Has("unknown function"));
}
