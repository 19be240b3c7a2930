// The corners of the calling conventions at which other engines have gone wrong.
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <random>
#include <stdexcept>

#include "conformance/callees.h"
#include "conformance/machine_state.h"
#include "host.h"

namespace conformance {
namespace {

using namespace scriptengine;
using test::Has;

// Under a narrower signature, this returns with junk above the result, as optimised code may.
std::uint64_t Whole(std::uint64_t bits) { return bits; }

TEST_ON_BOTH("junk above a bool result is ignored") {
  test::Host host(backend);
  host.RegisterAddress("Flag", Whole, "bool(uint64)");
  CHECK(host.Output("Flag(0x7FFFFFFFFFFFFF00) JumpIfZero_p(Ok) Print(\"junk\") <Ok>") == "");
  CHECK(host.Output("Print(Add(Flag(0x7FFFFFFFFFFFFF01), 0))") == "1\n");
}

TEST_ON_BOTH("a narrow result is widened by its own type") {
  test::Host host(backend);
  host.Register("N", [](int value) { return static_cast<signed char>(value); });
  CHECK(host.Output("r {0} N(511) SaveResult_p(r) Print(r)") == "-1\n");
  const std::pair<std::string, std::string> widened[] = {{"int8", "-2"},  {"uint8", "254"},
                                                         {"int16", "-2"}, {"uint16", "65534"},
                                                         {"int32", "-2"}, {"uint32", "4294967294"}};
  for (const auto& [type, value] : widened) {
    host.RegisterAddress("Narrow", Whole, type + "(uint64)");
    CHECK(host.Output("r [int64] Narrow(0x12345678FFFFFFFE) SaveResult_p(r) Print(r)") == value + "\n");
  }
}

// Clang's code relies on it.
TEST_ON_BOTH("a narrow argument arrives widened to 32 bits") {
  test::Host host(backend);
  std::int64_t big = 0;
  host.Register("Big", &big);
  const std::pair<std::string, std::string> widened[] = {
      {"bool", "1"}, {"int8", "-2"}, {"uint8", "254"}, {"int16", "-2"}, {"uint16", "65534"}};
  for (const auto& [type, value] : widened) {
    big = type == "bool" ? 0x1234FF00 : std::stoi(value);
    host.RegisterAddress(
        "Seen", +[](int seen) { return seen; }, "int(" + type + ")");
    CHECK(host.Output("Print(Seen(Big))") == value + "\n");
  }
}

TEST_ON_BOTH("a float in '...' goes as a double") {
  test::Host host(backend);
  host.Register("snprintf", std::snprintf);
  host.Register("Half", [](float value) { return value / 2; });
  CHECK(host.Output(R"(snprintf(b [32] "", 32, "%.1f", 1.5) Print(b))") == "1.5\n");
  CHECK(host.Output(R"(f {2.5} snprintf(b [32] "", 32, "%.1f %d %.1f", Half(3), 7, f) Print(b))") == "1.5 7 2.5\n");
}

std::uintptr_t misalignment = 0;
int alignedCalls = 0;

void NoteAlignment(int, ...) {
  misalignment |= reinterpret_cast<std::uintptr_t>(__builtin_dwarf_cfa());
  ++alignedCalls;
}

TEST_ON_BOTH("the stack is aligned for 0 to 16 arguments at label depths 0 to 3") {
  test::Host host(backend);
  std::string calls;
  std::string types;
  std::string arguments;
  for (int count = 0; count <= 16; ++count) {
    const std::string name = "F" + std::to_string(count);
    host.RegisterAddress(name, NoteAlignment, "void(" + types + ")");
    calls.append(name).append("(").append(arguments).append(") ");
    types += count == 0 ? "int" : ", int";
    arguments += count == 0 ? "1" : ", 1";
  }
  misalignment = 0;
  alignedCalls = 0;
  CHECK(host.Output(calls + "A() Return() <A>" + calls + "B() Return() <B>" + calls + "C() Return() <C>" + calls) ==
        "");
  CHECK(alignedCalls == 4 * 17);
  CHECK(misalignment % (backend == Backend::Jit ? 16 : kCompilersStackAlignment) == 0);
}

template <class... A>
std::vector<double> received;

template <class... A>
void Receive(A... arguments) {
  received<A...> = {static_cast<double>(arguments)...};
}

template <class... A>
void CheckArrival(test::Host& host, const std::string& arguments, const std::vector<double>& expected) {
  received<A...> = {};
  host.Register("F", Receive<A...>);
  CHECK(host.Output("F(" + arguments + ")") == "");
  CHECK(received<A...> == expected);
}

TEST_ON_BOTH("arguments that spill to the stack each arrive") {
  test::Host host(backend);
  CheckArrival<long, long, long, long, long, long, long, long, char, char, short, int>(
      host, "1, 2, 3, 4, 5, 6, 7, -8, 9, 10, -11, 12", {1, 2, 3, 4, 5, 6, 7, -8, 9, 10, -11, 12});
  CheckArrival<float, float, float, float, float, float, float, float, float, float, float, float>(
      host, "1, 2, 3, 4, 5, 6, 7, 8, 9.5, 10.5, 11.5, 12.5", {1, 2, 3, 4, 5, 6, 7, 8, 9.5, 10.5, 11.5, 12.5});
}

struct Mixed {
  char letter;
  double number;
};

TEST_ON_BOTH("a struct goes and comes back by value") {
  test::Host host(backend);
  Mixed given = {6, 7.5};
  host.Register("Given", &given);
  host.Register("Doubled", [](Mixed mixed) { return Mixed{mixed.letter, 2 * mixed.number}; });
  host.Register("Digits", [](char a, char b, char c, char d, char e, float f, Mixed mixed) {
    return ((((a * 10 + b) * 10 + c) * 10 + d) * 10 + e) * 10 + mixed.letter + mixed.number / 100 + double{f} * 1e6;
  });
  CHECK(host.Output("Print(Digits(1, 2, 3, 4, 5, 9, Given))") == "9123456.075\n");
  CHECK(host.Output("Print(Digits(1, 2, 3, 4, 5, 9, Doubled(Given)))") == "9123456.15\n");
}

struct Counted {
  ~Counted() { ++destroyed; }
  int& destroyed;
};

int CALLED(stdcall) ThrowAfterMany(int* destroyed, double, std::int64_t, int, int, int, int, int, int, int) {
  const Counted counted{*destroyed};
  throw std::runtime_error("thrown");
}

TEST_ON_BOTH("an exception passes through generated code and leaves the machine as it was") {
  test::Host host(backend);
  int destroyed = 0;
  host.Register("Destroyed", &destroyed);
  host.Register("Two", [] { return 2; });
  host.Register("Typed", ThrowAfterMany);
  host.RegisterAddress("Addressed", ThrowAfterMany,
                       "stdcall int(pointer, double, int64, int, int, int, int, int, int, int)");
  for (const std::string name : {"Typed", "Addressed"}) {
    const std::string call = name + "(Destroyed, 1.5, Two(), Two(), Two(), Two(), Two(), Two(), Two(), Two())";
    std::string output;
    CHECK(RegistersChangedBy([&] { output = host.Output("Print(1)\nL() Return()\n<L>" + call + "\nPrint(2)"); }) == "");
    CHECK(output == Has("1\n3: "));
    CHECK(output == Has("thrown"));
    CHECK(IsX87StackEmpty());
  }
  CHECK(destroyed == 2);
  CHECK(host.Output("Print(3)") == "3\n");
}

TEST_ON_BOTH("all 64 bits of a value go through a script") {
  test::Host host(backend);
  std::uint64_t out = 0;
  host.Register("Out", &out);
  host.Register("Ones", [] { return ~std::uint64_t{0}; });
  host.Register("Whole", Whole);
  CHECK(host.Output("Ones() SaveResult_p(b [8]) Whole(b) SaveResult_p(Out)") == "");
  CHECK(out == ~std::uint64_t{0});
  CHECK(host.Output("Ones() SaveResult_p(b [4])") == Has("fit"));
}

TEST_ON_BOTH("an unsigned result stays positive when it is widened") {
  test::Host host(backend);
  host.Register("High", [] { return std::uint32_t{0x80000000}; });
  host.Register("IsHigh", [](std::int64_t whole, double real) { return whole == 2147483648 && real == 2147483648.0; });
  CHECK(host.Output("Print(IsHigh(High(), High()))") == "true\n");
}

TEST_ON_BOTH("each float operation rounds to its own type") {
  test::Host host(backend);
  float a = 4097;
  float b = 16785408.0F;
  double one = 1;
  double nudge = 0x1.0000000000001p-53;  // Rounded to 64 bits first, the sum would be a tie, and go down.
  host.Register("a", &a);
  host.Register("b", &b);
  host.Register("one", &one);
  host.Register("nudge", &nudge);
  CHECK(host.Output("Print(Subtract(Multiply(a, a), b))") == "0\n");
  CHECK(host.Output("Add(one, nudge) SaveResult_p(one)") == "");
  CHECK(one == 0x1.0000000000001p0);
}

TEST_ON_BOTH("a script loads from a path that is not ASCII") {
  namespace fs = std::filesystem;
  const fs::path root = fs::temp_directory_path() / ("paths" + std::to_string(std::random_device()()));
  fs::create_directories(root / U"Папка");
  std::ofstream(root / U"Папка" / U"сцена.txt") << "Print(\"loaded\")";
  std::ofstream(root / U"начало.seq") << R"(Compile_pp("Папка//сцена.txt", "S") S())";
  test::Host host(backend);
  const auto folder = root.u8string();
  Result<Script> script = host.CompileFile(std::string(folder.begin(), folder.end()) + "/начало.seq");
  CHECK((script && script->Run()));
  CHECK(host.printed == "loaded\n");
  fs::remove_all(root);
}

}  // namespace
}  // namespace conformance
