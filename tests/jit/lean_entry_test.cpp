// Calls from the host whose conversions are compiled with the function, and the shortcuts that need no run. Each call
// is made several times, since only a later one finds the records that the first has made.
#include <memory>

#include "binding/placement.h"
#include "daedalus/program.h"
#include "runtime/typed_function.h"

using namespace scriptengine;
using namespace test;

namespace {

struct Unit {
  int health = 10;
  float speed = 2;
  int bag[3] = {4, 5, 6};
};

struct Shape {
  virtual ~Shape() = default;
  int size = 1;
};
struct Circle : Shape {};

constexpr const char* kUnits = R"(edition 2;
  class Unit { var int health; var float speed; var int bag[3]; var int mood; var Unit target; }
  var int hits;
  func float Stride(Unit unit, float seconds) { return unit.speed * seconds; }
  func float Move(Unit unit, float seconds) { unit.mood++; unit.health -= 1; return Stride(unit, seconds); }
  func int Mood(Unit unit) { return unit == null ? -1 : unit.mood; }
  func void Aim(Unit unit, Unit target) { unit.target = target; }
  func int Hit(Unit unit, int slot) { var damage = unit.bag[slot] + unit.target.health; hits++; return damage; }
  func int Late(Unit unit, int slot) { hits++; return unit.bag[slot]; })";

Module WithUnits(Host& host) {
  Module module = Load(host, kUnits);
  REQUIRE(module.Bind<Unit>("Unit", {{"health", &Unit::health}, {"speed", &Unit::speed}, {"bag", &Unit::bag}}));
  return module;
}

template <class Signature>
Function<Signature> Get(Module& module, const char* name) {
  return Must(module.GetFunction<Signature>(name));
}

// Whether the host's calls of the function, which has been called, try a shortcut.
template <class Signature>
bool HasShortcut(const Function<Signature>& function) {
  return detail::Access::HandleOf(function).template As<detail::TypedFunction>()->shortcut ==
         detail::Shortcut::MayDecline;
}

}  // namespace

TEST_ON_BOTH("lean entry: each of many scattered objects keeps its own instance") {
  Host host(backend);
  Module module = WithUnits(host);
  const auto move = Get<float(Unit&, float)>(module, "Move");
  const auto mood = Get<int(const Unit*)>(module, "Mood");
  std::vector<std::unique_ptr<Unit[]>> units;
  for (std::size_t index = 0; index < 300; ++index) units.push_back(std::make_unique<Unit[]>(1 + index * 7 % 13));
  for (int round = 0; round < 3; ++round) {
    for (std::size_t index = 0; index < units.size(); index += static_cast<std::size_t>(round) + 1)
      CHECK(Must(move(units[index][0], 1.5F)) == 3);
  }
  for (std::size_t index = 0; index < units.size(); ++index) {
    const int moves = 1 + (index % 2 == 0 ? 1 : 0) + (index % 3 == 0 ? 1 : 0);
    CHECK(Must(mood(units[index].get())) == moves);
    CHECK(units[index][0].health == 10 - moves);
  }
  CHECK(Must(mood(nullptr)) == -1);
  module.Forget(units[0].get());
  CHECK(Must(mood(units[0].get())) == 0);
  // On the other processors a leaf may need a frame, or run out of registers.
  if (detail::kAbi == detail::Abi::SysV) CHECK(HasShortcut(move) == (backend == Backend::Jit));
}

TEST_ON_BOTH("lean entry: a failure has its place, and what came before it is done once") {
  Host host(backend);
  Module module = WithUnits(host);
  const auto hit = Get<int(Unit&, int)>(module, "Hit");
  const auto late = Get<int(Unit&, int)>(module, "Late");
  Unit unit;
  Unit other;
  for (int round = 0; round < 2; ++round) CHECK(Why(hit(unit, 0)) == Has("null reference"));
  REQUIRE(Get<void(Unit&, Unit&)>(module, "Aim")(unit, other));
  CHECK(Must(hit(unit, 2)) == 16);
  for (const int slot : {3, -1}) {
    const Result<int> result = hit(unit, slot);
    CHECK(Why(result) == Has("out of range"));
    REQUIRE(result.Error().backtrace.size() == 1);
    CHECK(result.Error().backtrace[0].function == "Hit");
    CHECK(result.Error().line == 8);
  }
  CHECK(Must(module.Get<int>("hits")) == 1);
  for (int round = 0; round < 2; ++round) CHECK(Why(late(unit, 3)) == Has("out of range"));
  CHECK(Must(module.Get<int>("hits")) == 3);
  if (detail::kAbi == detail::Abi::SysV) CHECK(HasShortcut(hit) == (backend == Backend::Jit));
  CHECK_FALSE(HasShortcut(late));
}

TEST_ON_BOTH("lean entry: an object that was given only as const cannot be written") {
  Host host(backend);
  Module module = WithUnits(host);
  const auto move = Get<float(const Unit&, float)>(module, "Move");
  Unit unit;
  for (int round = 0; round < 2; ++round) CHECK(Why(move(unit, 1)) == Has("as const"));
  CHECK(Must(Get<float(Unit&, float)>(module, "Move")(unit, 1)) == 2);
  CHECK(Must(move(unit, 1)) == 2);
  CHECK(unit.health == 8);
}

TEST_ON_BOTH("lean entry: inlined calls still count against the budget and the depth") {
  const char* source = R"(edition 2; func int C(int n) { return n + 1; } func int B(int n) { return C(n); }
    func int A(int n) { return B(n); } func int Outer() { return Middle(); } func int Middle() { return Again(); })";
  const auto outcome = [&](std::uint64_t budget, int depth, const char* name) {
    Options options;
    options.budget = budget;
    options.limits.callDepth = depth;
    Host host(backend, options);
    Function<int(int)> a;
    host.Register("Again", [&] { return a(1); });
    Module module = Load(host, source);
    a = Get<int(int)>(module, "A");
    const Result<int> first = a(1);
    const Result<int> result = name[0] == 'A' ? a(1) : Call(module, name);
    CHECK((name[0] == 'A' ? static_cast<bool>(first) == static_cast<bool>(result) : static_cast<bool>(first)));
    return result ? std::to_string(*result) : Why(result);
  };
  CHECK(outcome(0, 2, "A") == "2");
  CHECK(outcome(0, 1, "A") == Has("too deeply"));
  CHECK(outcome(2, 9, "A") == "2");
  CHECK(outcome(1, 9, "A") == Has("budget"));
  CHECK(outcome(0, 3, "Outer") == "2");
  CHECK(outcome(0, 2, "Outer") == Has("too deeply"));
}

TEST_ON_BOTH("lean entry: numbers of other types are converted both ways") {
  Host host(backend);
  Module module =
      Load(host, R"(edition 2; func double Mix(int a, long b, double c, bool d) { return d ? a + b + c : 0; }
    func int Half(int n) { return n / 2; } func int Quarter(int n) { return Half(Half(n)); })");
  for (int round = 0; round < 2; ++round) {
    CHECK(Must(Get<double(std::int8_t, std::uint16_t, float, int)>(module, "Mix")(-3, 65535, 0.5F, 256)) == 65532.5);
    CHECK(Must(Get<double(bool, int, int, bool)>(module, "Mix")(true, -7, 2, true)) == -4);
    CHECK(Must(Get<std::int64_t(short)>(module, "Quarter")(-8)) == -2);
    CHECK(Must(Get<double(int)>(module, "Half")(-8)) == -4);
    CHECK(Must(Get<bool(int)>(module, "Quarter")(1024)));
    CHECK(Get<void(int)>(module, "Quarter")(8));
    CHECK(Why(Get<std::int8_t(int)>(module, "Half")(1000)) == Has("'Half'"));
  }
}

TEST_ON_BOTH("lean entry: strings outlast each other's making, and the function's collections") {
  Host host(backend);
  host.Register("Collect", [&] { host.Collect(); });
  Module module = Load(host, R"(edition 2; var string last;
    func int Note(string a, int n, string b, string c) { Collect(); last = a + b + c; return last.Length + n; })");
  const auto note = Get<int(const std::string&, int, const char*, std::string_view)>(module, "Note");
  for (int round = 0; round < 3; ++round) {
    const std::string text = "one" + std::to_string(round);
    CHECK(Must(note(text, 100, round == 1 ? nullptr : "two", {"a\0bc", 3})) == (round == 1 ? 107 : 110));
    CHECK(Must(module.Get<std::string>("last")) == text + (round == 1 ? "" : "two") + std::string("a\0b", 3));
  }
}

TEST_ON_BOTH("lean entry: an object of the host's class is seen as what it is now") {
  Host host(backend);
  host.RegisterType<Shape>("Shape").Field("size", &Shape::size);
  host.RegisterType<Circle>("Circle");
  host.RegisterBase<Circle, Shape>();
  Module module = Load(host, R"(edition 2; var Shape kept;
    func bool IsCircle(Shape shape) { kept = shape; return (shape as Circle) != null; }
    func int Grow(Shape shape) { shape.size += 1; return shape.size; })");
  const auto isCircle = Get<bool(Shape&)>(module, "IsCircle");
  const auto grow = Get<int(Shape*)>(module, "Grow");
  alignas(Circle) unsigned char place[sizeof(Circle)];
  for (int round = 0; round < 6; ++round) {
    Shape* shape = round % 2 == 0 ? new (place) Circle : new (place) Shape;
    for (int call = 0; call < 2; ++call) {
      CHECK(Must(grow(shape)) == 2 + call);
      CHECK(Must(isCircle(*shape)) == (round % 2 == 0));
    }
    REQUIRE(module.Set("kept", static_cast<Shape*>(nullptr)));
    if (round > 2) host.Collect();
    shape->~Shape();
  }
  CHECK(Why(grow(nullptr)) == Has("null reference"));
}

TEST_ON_BOTH("lean entry: a shortcut follows a reload") {
  Host host(backend);
  const auto source = [](int step) {
    return "edition 2; func int Step() { return " + std::to_string(step) +
           "; } func int F(int n) { return n + Step(); }";
  };
  Module module = Load(host, source(1));
  const auto function = Get<int(int)>(module, "F");
  for (int step = 1; step < 4; ++step) {
    for (int call = 0; call < 2; ++call) CHECK(Must(function(10)) == 10 + step);
    REQUIRE(module.Reload(source(step + 1)));
    host.Collect();
  }
}

TEST_ON_BOTH("lean entry: floats and integers in any order reach a function that has no code yet") {
  Host host(backend);
  // The recursion keeps the calls from being inlined away.
  Module module = Load(host, R"(edition 2;
    func double Mix(int n, float a, double b, int c, float d, double e, long f, float g) {
      return n > 0 ? Other(g, n - 1, a, b, c, d, e, f) : a + 10 * b + 100 * c + 1000 * d + 10000 * e + 100000 * f + g; }
    func double Other(float g, int n, float a, double b, int c, float d, double e, long f) {
      if n < 0 { return g; }
      return Mix(n, a, b, c, d, e, f, g); })");
  const auto mix = Get<double(int, float, double, int, float, double, std::int64_t, float)>(module, "Mix");
  for (const int depth : {9, 0, 10}) CHECK(Must(mix(depth, 1, 2, 3, 4, 5, 6, 0.5F)) == 654321.5);
}

TEST_ON_BOTH("lean entry: each count of arguments arrives whole") {
  Host host(backend);
  host.Register("Same", [](double value) { return value; });
  std::string source = "edition 2; func double F0() { return Same(0); }";
  std::string parameters;
  std::string sum = "0";
  for (int count = 1; count <= 8; ++count) {
    const std::string name = "p" + std::to_string(count);
    parameters += std::string(count > 1 ? ", " : "") + (count % 2 == 0 ? "double " : "int ") + name;
    sum.insert(0, "10 * (").append(") + ").append(name);
    source.append("func double F").append(std::to_string(count)).append("(").append(parameters);
    source.append(") { return Same(").append(sum).append("); }");
  }
  Module module = Load(host, source);
  for (int round = 0; round < 2; ++round) {
    CHECK(Must(Call<double>(module, "F0")) == 0);
    CHECK(Must(Call<double>(module, "F1", 1)) == 1);
    CHECK(Must(Call<double>(module, "F2", 1, 2.0)) == 12);
    CHECK(Must(Call<double>(module, "F3", 1, 2.0, 3)) == 123);
    CHECK(Must(Call<double>(module, "F4", 1, 2.0, 3, 4.0)) == 1234);
    CHECK(Must(Call<double>(module, "F5", 1, 2.0, 3, 4.0, 5)) == 12345);
    CHECK(Must(Call<double>(module, "F6", 1, 2.0, 3, 4.0, 5, 6.0)) == 123456);
    CHECK(Must(Call<double>(module, "F7", 1, 2.0, 3, 4.0, 5, 6.0, 7)) == 1234567);
    CHECK(Must(Call<double>(module, "F8", 1, 2.0, 3, 4.0, 5, 6.0, 7, 8.0)) == 12345678);
  }
}

TEST_ON_BOTH("lean entry: a function that only calls the host leaves the whole depth to what that calls") {
  Options options;
  options.limits.callDepth = 5;
  Host host(backend, options);
  Function<int(int)> down;
  host.Register("Down", [&](int depth) { return static_cast<bool>(down(depth)); });
  Module module = Load(host, R"(edition 2;
    func int Sink(int n) { return n > 0 ? 1 + Sink(n - 1) : 0; }
    func int Deepest(int a, int b, int c) {
      var n = 0;
      while Down(n + 1) { n++; a += b; b += c; c += n; }
      return 1000 * n + a + b + c; })");
  down = Get<int(int)>(module, "Sink");
  const auto deepest = Get<int(int, int, int)>(module, "Deepest");
  for (int round = 0; round < 3; ++round) CHECK(Must(deepest(0, 0, 0)) == 5000 + 15 + 20 + 15);
}

TEST_ON_BOTH("TranslateAll: every routine of a large program is ready, whichever way its calls go") {
  constexpr int kCount = 300;
  std::string source = "var int depth;";
  for (int index = 0; index < kCount; ++index) {
    const int other = index % 3 == 0 ? index + 1 : index % 3 == 1 ? (index + 151) % kCount : index - 2;
    source += "func int F" + std::to_string(index) + "(var int n) { if n == 0 { return " + std::to_string(index) +
              "; }; return F" + std::to_string(other) + "(n - 1); };";
  }
  Host host(backend);
  Module module = Load(host, source);
  REQUIRE(module.TranslateAll());
  for (int index = 0; index < kCount; index += 3)
    CHECK(Must(Call(module, ("F" + std::to_string(index)).c_str(), 3)) == (index + 150) % kCount);
}
