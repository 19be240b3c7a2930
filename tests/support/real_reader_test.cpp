// Numerals are read as the nearest float or double, whatever modes the host has set.
#include <cfenv>
#include <cmath>
#include <cstdlib>
#include <random>

#include "binding/scalar.h"
#include "daedalus/program.h"
#include "support/real_reader.h"

namespace {

using namespace scriptengine;
using detail::Radix;
using detail::ReadReal;
using detail::ToSlot;
using test::Has;

TEST_CASE("numerals: short and long ones agree with the C library") {
  std::mt19937_64 random(1);
  int differences = 0;
  for (int round = 0; round < 50000; ++round) {
    const std::uint64_t digits = random();
    std::string text = std::to_string(digits >> random() % 64);
    text.insert(static_cast<std::size_t>(random()) % (text.size() + 1), ".");
    if (round % 4 == 0) text += "e" + std::to_string(static_cast<int>(random() % 700) - 350);
    differences += ToSlot(*ReadReal<double>(text)) != ToSlot(std::strtod(text.c_str(), nullptr));
    differences += ToSlot(*ReadReal<float>(text)) != ToSlot(std::strtof(text.c_str(), nullptr));
  }
  CHECK(differences == 0);
}

TEST_CASE("numerals: a tie goes to the even neighbour, and any later digit breaks it") {
  CHECK(ReadReal<float>("16777217.0") == 16777216.0F);
  CHECK(ReadReal<float>("16777219.0") == 16777220.0F);
  CHECK(ReadReal<float>("16777217.0000000001") == 16777218.0F);
  CHECK(ReadReal<float>("16777215.5") == 16777216.0F);
  CHECK(ReadReal<double>("9007199254740993.0") == 9007199254740992.0);
  CHECK(ReadReal<double>("9007199254740993." + std::string(5000, '0')) == 9007199254740992.0);
  CHECK(ReadReal<double>("9007199254740993." + std::string(5000, '0') + "1") == 9007199254740994.0);
}

TEST_CASE("numerals: too large is infinity and too small is 0, whatever the exponent's sign") {
  CHECK(std::isinf(*ReadReal<float>(std::string(45, '9') + ".0e-1")));
  CHECK(ReadReal<float>("0." + std::string(60, '0') + "1e+1") == 0.0F);
  CHECK(ReadReal<double>("0." + std::string(20000, '0') + "1e20001") == 1.0);
  CHECK(ReadReal<double>("1" + std::string(20000, '0') + "e-20000") == 1.0);
  CHECK(std::isinf(*ReadReal<double>("1e" + std::string(40, '9'))));
  CHECK(ReadReal<double>("1e-" + std::string(40, '9')) == 0.0);
  CHECK(ReadReal<double>("0e999999") == 0.0);
  CHECK(ReadReal<double>("1.8p1", Radix::Hexadecimal) == 3.0);
}

TEST_CASE("numerals: anything else is not read") {
  for (const char* text : {"", ".", "e1", "1e", "1e+", "1e+-1", "-1", "+1", "1.2.3", "1 ", "0x1", "inf", "1f", "1,5"}) {
    CHECK_MESSAGE(!ReadReal<double>(text), text);
  }
}

TEST_ON_BOTH("numerals: both languages refuse what is too large, and round what is too small") {
  test::Host host(backend);
  const auto module = host.CompileDaedalus("const float f = " + std::string(45, '9') + ".0e-1;");
  CHECK(module.Error().message == Has("too large for a float"));
  CHECK(host.CompileDaedalus("const float f = 0." + std::string(60, '0') + "1e+1;"));
  CHECK(host.Output("Print(1e999)") == Has("out of range"));
  CHECK(host.Output("Print(1e39f)") == Has("out of range"));
  CHECK(host.Output("Print(1e-999, 1e-50f)") == "0 0\n");
}

TEST_ON_BOTH("numerals: the host's rounding mode reaches neither literals nor folding, and is kept") {
  test::Host host(backend);
  std::vector<detail::Slot> seen;
  int modeInHandler = 0;
  host.Register("TakeDouble", [&](double real) { seen.push_back(ToSlot(real)); });
  host.Register("TakeFloat", [&](float real) { seen.push_back(ToSlot(real)); });
  host.OnDiagnostic([&](const Diagnostic&) { modeInHandler = std::fegetround(); });

  std::fesetround(FE_DOWNWARD);
  std::feclearexcept(FE_ALL_EXCEPT);
  const std::string output = host.Output("TakeDouble(0.1) TakeDouble(0.1000000000000000000000001) TakeFloat(0.1)");
  auto module = host.CompileDaedalus(
      "func void main() { TakeFloat(0.1); TakeFloat(1.0 / 10.0); if 0 { TakeFloat(1.0 / 0.0); }; };");
  const bool ran = module && test::Call<void>(*module, "main");
  const bool refused = !host.Compile("Unknown()");
  const int raised = std::fetestexcept(FE_DIVBYZERO);
  const int modeAfter = std::fegetround();
  std::fesetround(FE_TONEAREST);

  CHECK(output == "");
  CHECK(ran);
  CHECK(refused);
  CHECK(seen == std::vector{ToSlot(0.1), ToSlot(0.1), ToSlot(0.1F), ToSlot(0.1F), ToSlot(0.1F)});
  CHECK(raised == 0);
  CHECK(modeInHandler == FE_DOWNWARD);
  CHECK(modeAfter == FE_DOWNWARD);
}

}  // namespace
