// On x64 no test follows a call of a plain host function. A callback that fails inside one changes where it returns to,
// and that must look just as the test does on the interpreter and the other processors.
#include <stdexcept>

#include "daedalus/program.h"

using namespace scriptengine;
using namespace test;

namespace {

// Step(n) notes its number. In the one that is chosen, it calls `before`, a callback that fails, and `after`.
class Stepper : public Host {
 public:
  explicit Stepper(Backend backend) : Host(backend) {
    Register("Step", [this](int number) { return Step(number); });
    Register("Keep", [this](std::function<void()> given) { callback_ = std::move(given); });
    Register("Refuse", []() -> Result<> { return Fail("refused"); });
    Register("Pass", [] {});
    helper = Load("Keep(Bad) Return() <Bad> Pass() Refuse() <Good> Pass() Pass()", "helper");
    REQUIRE(helper.Run());
  }

  void FailCallback() const { callback_(); }

  int chosen = -1;
  std::function<void()> before = [] {};
  std::function<void()> after = [] {};
  std::string steps;
  Script helper;

 private:
  double Step(int number) {
    steps += std::to_string(number);
    if (number != chosen) return number;
    before();
    FailCallback();
    after();
    return number;
  }

  std::function<void()> callback_;
};

constexpr const char* kSteps = "Step(1)\nStep(2)\nStep(3)\nStep(4)";

std::string PlacesOf(const std::vector<BacktraceFrame>& frames, const std::string& file) {
  std::string places;
  for (const BacktraceFrame& frame : frames) {
    if (frame.file == file) places += frame.function + ":" + std::to_string(frame.line) + " ";
  }
  return places;
}

// Each step in turn is the one that fails, and then none.
void CheckEachStep(Stepper& host) {
  Script script = host.Load(kSteps);
  for (host.chosen = 1; host.chosen <= 4; ++host.chosen) {
    host.steps.clear();
    const Result<> result = script.Run();
    CHECK(Why(result) == "refused");
    CHECK(PlacesOf(result.Error().backtrace, "script") == ":" + std::to_string(host.chosen) + " ");
    CHECK(host.steps == std::string("1234").substr(0, static_cast<std::size_t>(host.chosen)));
  }
  host.steps.clear();
  CHECK(script.Run());
  CHECK(host.steps == "1234");
}

}  // namespace

TEST_ON_BOTH("unchecked calls: the script ends at the call in which a callback has failed") {
  Stepper host(backend);
  CheckEachStep(host);
}

TEST_ON_BOTH("unchecked calls: the host function may first run scripts that succeed, fail or throw") {
  Stepper host(backend);
  host.Register("Throw", [] { throw std::runtime_error("thrown"); });
  Script throwing = host.Load("Pass() Throw()", "throwing");
  SUBCASE("succeed") {
    host.before = [&] { CHECK(host.helper.Run("Good")); };
  }
  SUBCASE("fail") {
    host.before = [&] { CHECK(Why(host.helper.Run("Bad")) == "refused"); };
  }
  SUBCASE("throw") {
    host.before = [&] { CHECK(Why(throwing.Run()) == "thrown"); };
  }
  CheckEachStep(host);
}

TEST_ON_BOTH("unchecked calls: the host function may go on to fail again, throw, or ask for a backtrace") {
  Stepper host(backend);
  SUBCASE("fail") {
    host.after = [&] { host.FailCallback(); };
  }
  SUBCASE("throw") {
    host.after = [] { throw std::runtime_error("thrown"); };
  }
  SUBCASE("backtrace") {
    host.after = [&] { CHECK(PlacesOf(host.Backtrace(), "script") == ":" + std::to_string(host.chosen) + " "); };
  }
  CheckEachStep(host);
}

TEST_ON_BOTH("unchecked calls: a callback fails only the innermost run") {
  Stepper host(backend);
  host.chosen = 2;
  Script inner = host.Load(kSteps, "inner");
  host.Register("Nest", [&] { CHECK(Why(inner.Run()) == "refused"); });
  // This one has no machine code of its own between the callback and the outer script.
  Function<double(int)> step;
  host.Register("Take", [&](Function<double(int)> given) { step = std::move(given); });
  host.Register("Direct", [&] { CHECK(Why(step(2)) == "refused"); });
  CHECK(host.Load("Take(Step) Step(5) Nest() Step(6) Direct() Step(7)").Run());
  CHECK(host.steps == "512627");
}

TEST_ON_BOTH("unchecked calls: a Daedalus function that has returned or failed is not taken for a running one") {
  Stepper host(backend);
  Module module = Load(host, R"(edition 2;
    func void Inner(int first) { for n in first .. first + 2 {
      Step(n); } }
    func void Outer(int depth) {
      if depth > 0 { Outer(depth - 1); return; }
      Inner(1);
      Step(3);
      Inner(4); })");
  SUBCASE("inlined") {}
  SUBCASE("called") { StopOptimising(module); }
  const std::string places[] = {"Inner:3 Outer:6 ", "Inner:3 Outer:6 ", "Outer:7 ", "Inner:3 Outer:8 ",
                                "Inner:3 Outer:8 "};
  for (const int chosen : {1, 3, 2, 3, 5, 4}) {
    host.chosen = chosen;
    host.steps.clear();
    const Result<> result = Call<void>(module, "Outer", 1);
    CHECK(Why(result) == "refused");
    CHECK(PlacesOf(result.Error().backtrace, "module") == places[chosen - 1] + "Outer:5 ");
    CHECK(host.steps == std::string("12345").substr(0, static_cast<std::size_t>(chosen)));
  }
  host.chosen = 1;
  CHECK(Why(Call<void>(module, "Inner", 1)) == "refused");
  host.FailCallback();
  CHECK(Call<void>(module, "Inner", 2));
}
