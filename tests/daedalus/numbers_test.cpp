// Numbers and text that cross between a module and the host: each arrives as it is, or the crossing is an error.
#include <cstdint>
#include <limits>

#include "daedalus/program.h"

using namespace scriptengine;
using namespace test;

namespace {

constexpr int kIntEdges[] = {INT32_MIN, -32769, -32768, -129,  -128,  -1,    0,     127,
                             128,       255,    256,    32767, 32768, 65535, 65536, INT32_MAX};

// Sends an int through every boundary at which it becomes a T.
template <class T>
void CheckIntsTo(Backend backend) {
  Host host(backend);
  T seen = 0;
  host.Register("Seen", &seen);
  host.Register("Take", [&](T value) { seen = value; });
  Module module = Load(host, R"(var int kept; class C { var int n; }; instance one(C) {};
    func void Pass(var int n) { Take(n); }; func void Store(var int n) { Seen = n; }; func int Same(var int n) { return n; };)");
  Instance one = Must(module.Create("one"));
  for (const int value : kIntEdges) {
    CAPTURE(value);
    const auto converted = static_cast<T>(value);
    const bool fits =
        sizeof(T) == 4 || (static_cast<std::int64_t>(converted) == value && (std::is_signed_v<T> || value >= 0));
    const auto check = [&](const Result<T>& result) {
      CHECK((fits ? Must(result) == converted : Why(result) == Has("does not fit")));
    };
    for (const char* name : {"Pass", "Store"}) {
      seen = 1;
      const Result<> done = Call<void>(module, name, value);
      check(done ? Result<T>(seen) : done.Propagate());
      CHECK((done || seen == 1));
    }
    CHECK((module.Set("kept", value) && one.Set("n", value)));
    check(module.Get<T>("kept"));
    check(one.Get<T>("n"));
    check(Call<T>(module, "Same", value));
    for (const char* form : {"Take(K);", "Seen = K;"}) {
      const std::string constant = "const int K = " + std::to_string(static_cast<std::uint32_t>(value)) + ";";
      CHECK(static_cast<bool>(host.CompileDaedalus(constant + "func void F() {" + form + "};")) == fits);
    }
  }
}

// Sends a T through every boundary at which it becomes an int.
template <class T>
void CheckToInt(Backend backend, T value, bool fits) {
  CAPTURE(value);
  Host host(backend);
  host.Register("Held", &value);
  host.Register("Fixed", value);
  host.Register("Give", [&] { return value; });
  host.Register("Refer", [&]() -> T& { return value; });
  host.Register("Push", [&](Stack& stack) { return host.Push(stack, value), 1; });
  Module module = Load(host, R"(var int kept; func int Same(var int n) { return n; }; func void Drop() { Give(); };
    func int A() { return Held; }; func int B() { return Give(); }; func int C() { return Refer(); };
    func int D() { return Push(); }; func int E() { Held += 0; return Held; };)");
  const auto check = [&](const Result<int>& result) {
    CHECK(static_cast<bool>(result) == fits);
    if (result) CHECK(*result == static_cast<int>(value));
  };
  const T original = value;
  for (const char* name : {"A", "B", "C", "D", "E"}) check(Call(module, name));
  CHECK(value == original);
  CHECK(Call<void>(module, "Drop"));
  check(Call(module, "Same", value));
  const Result<> set = module.Set("kept", value);
  check(set ? module.Get<int>("kept") : set.Propagate());
  Result<Module> constant = host.CompileDaedalus("func int F() { return Fixed; };");
  check(constant ? Call(*constant, "F") : constant.Propagate());
}

}  // namespace

TEST_ON_BOTH("Daedalus numbers: an int goes to each integer type that holds it") {
  CheckIntsTo<std::int8_t>(backend), CheckIntsTo<std::uint8_t>(backend);
  CheckIntsTo<std::int16_t>(backend), CheckIntsTo<std::uint16_t>(backend);
  CheckIntsTo<std::uint32_t>(backend);
  CheckIntsTo<std::int64_t>(backend), CheckIntsTo<std::uint64_t>(backend);
}

TEST_ON_BOTH("Daedalus numbers: an integer becomes an int if it fits, or has 32 bits") {
  CheckToInt<std::uint32_t>(backend, UINT32_MAX, true);
  CheckToInt<std::int8_t>(backend, -128, true);
  CheckToInt(backend, true, true);
  for (const std::int64_t value : {std::int64_t{INT32_MIN}, std::int64_t{INT32_MAX}}) {
    CheckToInt(backend, value, true);
    CheckToInt(backend, value + (value < 0 ? -1 : 1), false);
  }
  CheckToInt<std::uint64_t>(backend, INT32_MAX, true);
  for (const std::uint64_t value : {std::uint64_t{1} << 31, std::uint64_t{1} << 32, ~std::uint64_t{0}})
    CheckToInt(backend, value, false);
}

TEST_ON_BOTH("Daedalus numbers: a double is rounded to a float, but does not overflow") {
  Host host(backend);
  double real = 0.1;
  host.Register("Real", &real);
  host.Register("Give", [&] { return real; });
  host.Register("Large", std::int64_t{5000000000});
  Module module = Load(host, R"(var float kept; extern const float Large; func float Same(var float x) { return x; };
    func float A() { return Real; }; func float B() { return Give(); };)");
  CHECK((Must(Call<float>(module, "A")) == 0.1F && Must(module.Get<float>("Large")) == 5e9F));
  real = -1e300;
  CHECK(Why(Call<float>(module, "A")) == "'Real': -1e+300 does not fit in float");
  CHECK(Why(Call<float>(module, "B")) == "the result of 'Give': -1e+300 does not fit in float");
  CHECK(Why(Call<float>(module, "Same", real)) == "'x': -1e+300 does not fit in float");
  CHECK(Why(module.Set("kept", real)) == Has("does not fit"));
  real = std::numeric_limits<double>::infinity();
  CHECK(Must(Call<double>(module, "B")) == real);
}

TEST_ON_BOTH("Daedalus numbers: a constant that does not fit is refused at its place, unless it is assigned to") {
  Host host(backend);
  host.Register("Take", [](int, std::uint8_t) {});
  const auto refused = host.CompileDaedalus("func void F() {\nTake(1, 100 * 3); };");
  CHECK(Why(refused) == "argument 2 of 'Take': 300 does not fit in uint8");
  CHECK((refused.Error().line == 2 && refused.Error().column == 9));
  Module module = Load(host, "const int K = 300; func void F() {\nTake(1, K); }; func void Mend() { K = 3; };");
  const Result<> failed = Call<void>(module, "F");
  CHECK((Why(failed) == "argument 2 of 'Take': 300 does not fit in uint8" && failed.Error().line == 2));
  CHECK((Call<void>(module, "Mend") && Call<void>(module, "F")));
}

TEST_ON_BOTH("Daedalus: a host function that returns a reference gives its value") {
  Host host(backend);
  bool flag = false;
  double real = 1.5;
  std::string text = "text";
  host.Register("Flag", [&]() -> bool& { return flag; });
  host.Register("Real", [&]() -> double& { return real; });
  host.Register("Text", [&]() -> std::string& { return text; });
  Module module = Load(host, "extern func float Real(); func void F() { if !Flag() { Print(Real(), Text()); }; };");
  CHECK(Call<void>(module, "F"));
  CHECK(host.printed == "1.5 text\n");
}

TEST_ON_BOTH("Daedalus text: a zero byte is kept, or refused where C text is wanted") {
  Host host(backend);
  const std::string text("a\0b", 3);
  host.Register("Length", [](std::string_view given) { return static_cast<int>(given.size()); });
  host.Register("Say", [](const char*) {});
  Module module = Load(host,
                       "var string kept; func string Same(var string s) { return s; };"
                       "func int Count() { return Length(kept); }; func void Variable() { Say(kept); };"
                       "func void Literal() { Say(\"" +
                           text + "\"); };");
  CHECK(Call<void>(module, "Variable"));
  CHECK(module.Set("kept", text));
  CHECK(Must(Call(module, "Count")) == 3);
  CHECK(Why(Call<void>(module, "Variable")) == "'Say': the string holds a zero byte, where a const char* would end");
  CHECK(Why(Call<void>(module, "Literal")) == Has("zero byte"));
  CHECK(Why(module.Get<const char*>("kept")) == Has("zero byte"));
  CHECK(Why(Call<const char*>(module, "Same", text)) == Has("zero byte"));

  const struct {
    char tag[4];
    char rest[4];
  } header = {{'R', 'I', 'F', 'F'}, "ab"};
  CHECK((module.Set("kept", header.tag) && Must(module.Get<std::string>("kept")) == "RIFF"));
  CHECK((module.Set("kept", header.rest) && Must(module.Get<std::string>("kept")) == "ab"));
}
