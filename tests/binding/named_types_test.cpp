// What RegisterValue, RegisterEnum, FailOn and NeverNull record, and what they refuse.
#include <cstddef>
#include <cstdint>

#include "daedalus/program.h"
#include "runtime/runtime.h"
#include "values/stack_access.h"

using namespace scriptengine;
using detail::TypeOf;
using test::Has;
using test::Why;

namespace {

enum class Mood : std::int8_t { Sad = -1, Calm, Angry };
enum Code : int { kFine, kBroken };

struct Point {
  int x;
  int y;
};
struct Tagged {
  char tag;
};
struct Shape : Tagged {
  explicit Shape(int) : Tagged() {}
  Point corners[2] = {};
  Mood mood = {};
  const char* label = nullptr;
};
struct Window;

const detail::NamedTypes& NamesOf(Engine& engine) {
  return detail::Runtime::Of(detail::StackAccess::HeapOf(engine.MainStack())).names;
}

Result<> Refuse(int code) { return code == 0 ? Result<>() : Fail("code " + std::to_string(code)); }

}  // namespace

TEST_ON_BOTH("a value type has its fields in their registered order, whatever is registered first") {
  test::Host host(backend);
  const Result<> shape = host.RegisterValue<Shape>(std::string("Shape"))
                             .Field("mood", &Shape::mood)
                             .Field(std::string("corners"), &Shape::corners)
                             .Field("tag", &Shape::tag);
  REQUIRE(shape);
  REQUIRE(host.RegisterValue<Point>("Point").Field("y", &Point::y));
  REQUIRE(host.RegisterEnum<Mood>("Mood", {{"Sad", Mood::Sad}, {"Calm", Mood::Calm}}));
  REQUIRE(host.RegisterValue<Shape>("Shape").Field("label", &Shape::label));
  host.Collect();

  const detail::NamedTypes& names = NamesOf(host);
  const detail::NamedType* named = names.Find("Shape");
  REQUIRE(named == names.Find(*TypeOf<Shape>()));
  REQUIRE(named->fields.size() == 4);
  const Shape sample(0);
  const auto offsetOf = [&](const void* part) { return detail::ToSlot(part) - detail::ToSlot(&sample); };
  CHECK(named->fields[0].offset == offsetOf(&sample.mood));
  CHECK(names.Find(*named->fields[0].type) == names.Find("Mood"));
  CHECK(named->fields[1].name == "corners");
  CHECK(named->fields[1].offset == offsetOf(sample.corners));
  CHECK(names.Find(*named->fields[1].type->element) == names.Find("Point"));
  CHECK(named->fields[2].offset == offsetOf(&sample.tag));
  CHECK(named->fields[3].type->IsCharPointer());
  CHECK(detail::FromSlot<Mood>(names.Find("Mood")->constants[0].bits) == Mood::Sad);
  CHECK_FALSE(names.Find(*TypeOf<std::int8_t>()));
  CHECK_FALSE(names.Find(*TypeOf<Code>()));
  CHECK_FALSE(names.Find(*TypeOf<Tagged>()));
}

TEST_ON_BOTH("each wrong use of a builder is one reported error") {
  test::Host host(backend);
  const auto once = [&](const Result<>& result) {
    CHECK(std::exchange(host.diagnostics, {}).size() == 1);
    CHECK(result.Error().kind == ErrorKind::Usage);
    return Why(result);
  };
  CHECK(once(host.RegisterValue<Point>("Point").Field("x", &Point::x).Field("x", &Point::y).Field("y", &Point::y)) ==
        "cannot register the field 'x' of 'Point': it already has a field of that name");
  CHECK(NamesOf(host).Find("Point")->fields.size() == 2);
  CHECK(once(host.RegisterValue<Point>("Point").Field("a.b", &Point::x)) == Has("only letters, digits and '_'"));
  CHECK(once(host.RegisterValue<Point>("Point").Field("z", static_cast<int Point::*>(nullptr))) == Has("it is null"));
  CHECK(once(host.RegisterValue<Point>("Spot").Field("x", &Point::x)) == Has("is already registered as 'Point'"));
  CHECK(once(host.RegisterValue<Tagged>("Point")) == Has("cannot register 'Point': that is already the name of"));
  CHECK(once(host.RegisterValue<Tagged>("").Field("", &Tagged::tag)) == Has("the name is empty"));
  CHECK(once(host.RegisterValue<Tagged>("int")) == Has("a built-in type has that name"));
  CHECK(once(host.RegisterValue<Tagged>("2D")) == Has("cannot start with a digit"));
  CHECK(once(host.RegisterEnum<Mood>("Mood", {{"A", Mood::Sad}, {"A", Mood::Calm}})) ==
        "cannot register the value 'A' of 'Mood': it already has a value of that name");
  CHECK(once(host.FailOn("", Refuse)) == Has("the name is empty"));
  CHECK(once(host.FailOn("Open", std::function<Result<>(int)>())) ==
        "cannot register the check for 'Open': it is null");
  CHECK(once(host.FailOn<int>(static_cast<Result<> (*)(int)>(nullptr))) == Has("it is null"));

  auto builder = host.RegisterValue<Tagged>("Tagged");
  host.Close();
  CHECK_FALSE(builder.Field("tag", &Tagged::tag));
  CHECK_FALSE(NamesOf(host).Find("Tagged"));
}

TEST_ON_BOTH("FailOn checks the results that a Daedalus program ignores, by their exact type") {
  test::Host host(backend);
  host.Register("Save", [](int code) { return static_cast<Code>(code); });
  host.Register("Count", [] { return 5; });
  const char* source = R"(
    func int Used() { if Save(1) { return Save(1) + 1; }; return 0; };
    func void Others() { Count(); Save(0); Used(); };
    func void Ignores() {
      Save(1);
      Print("after");
    };)";
  Module earlier = test::Load(host, source);
  REQUIRE(host.FailOn<Code>([](Code) -> Result<> { return Fail("replaced"); }));
  REQUIRE(host.FailOn<Code>(Refuse));
  host.Collect();
  Module module = test::Load(host, source);
  CHECK(test::Must(test::Call(module, "Used")) == 2);
  CHECK(test::Call<void>(module, "Others"));
  const auto failed = test::Call<void>(module, "Ignores");
  CHECK(Why(failed) == "code 1");
  CHECK(failed.Error().line == 5);
  CHECK(host.printed == "");
  CHECK(test::Call<void>(earlier, "Ignores"));

  Module declared = test::Load(host, "extern func void Save(var int code); func void Main() { Save(2); };");
  CHECK(Why(test::Call<void>(declared, "Main")) == "code 2");
}

TEST_ON_BOTH("a check for a name goes before one for a type, and gets the result converted") {
  test::Host host(backend);
  int cell = 4;
  const std::string word = "kept";
  host.Register("Narrow", [] { return std::int8_t{-3}; });
  host.Register("Cell", [&]() -> int& { return cell; });
  host.Register("Text", [] { return std::string("made"); });
  host.Register("Word", [&]() -> const std::string& { return word; });
  host.Register("Where", [] { return Point{1, 2}; });
  host.Register("Open", []() -> void* { return nullptr; });
  host.Register("Raw", [](Stack& stack) { return stack.GetTop(); });
  host.Register("Quiet", [] {});
  host.FailOn<std::int8_t>([](std::int8_t) -> Result<> { return Fail("by type"); });
  for (const char* name : {"Narrow", "Cell", "Raw", "Quiet"}) host.FailOn(name, Refuse);
  host.FailOn<std::string>([](const auto& text) -> Result<> { return Fail(text); });
  host.FailOn<Point>([](const Point& point) { return Refuse(point.y); });
  host.FailOn("Open", [](const void* file) { return file ? Result<>() : Fail("no file"); });
  const auto outcome = [&](const std::string& body) {
    Module module = test::Load(host, "func void Main() { " + body + " };");
    return test::Call<void>(module, "Main").Error().message;
  };
  CHECK(outcome("NARROW();") == "code -3");
  CHECK(outcome("Cell();") == "code 4");
  CHECK(outcome("Text();") == "made");
  CHECK(outcome("Word();") == "kept");
  CHECK(outcome("Where();") == "code 2");
  CHECK(outcome("Open();") == "no file");
  CHECK(outcome("Raw(9);") == "code 9");
  CHECK(outcome("Raw(); Raw(0); Quiet();") == "");

  host.FailOn("Text", Refuse);
  const auto misfit = host.CompileDaedalus("func void Main() {\nText(); };");
  CHECK(Why(misfit) == "the host's FailOn check for 'Text' takes int, but the function gives std::string");
  CHECK(misfit.Error().line == 2);
}

TEST_ON_BOTH("NeverNull refuses null in Daedalus and through the stack") {
  test::Host host(backend);
  int calls = 0;
  host.Register("Open", [&](bool works) { return works ? reinterpret_cast<Window*>(&calls) : nullptr; });
  host.Register("Show", [&](Point*, const Window*) { ++calls; });
  const char* source = "func void Main(var int works) {\nShow(NULL, Open(works)); };";
  Module earlier = test::Load(host, source);
  REQUIRE(host.NeverNull<Window>());
  Module module = test::Load(host, source);
  const auto failed = test::Call<void>(module, "Main", 0);
  CHECK(Why(failed) == Has("argument 2 of 'Show': expected const "));
  CHECK(Why(failed) == Has("Window*, but got null"));
  CHECK(failed.Error().line == 2);

  Stack& stack = host.MainStack();
  stack.GetGlobal("Show");
  stack.PushNil();
  stack.PushNil();
  const Result<> called = stack.Call(2, 0);
  CHECK(Why(called) == Has("argument 2: "));
  CHECK(Why(called) == Has("but got null in a call of void Show("));
  CHECK(calls == 0);
  CHECK(test::Call<void>(earlier, "Main", 0));
  CHECK(calls == 1);
}
