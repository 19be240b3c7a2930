// What a module is using stays alive, whatever the host's finalisers and callbacks do meanwhile. The allocator
// overwrites what it frees, so that a dangling read shows without a sanitizer.
#include <cstdlib>
#include <memory>

#include "daedalus/program.h"
#include "daedalus/runtime/class_binding.h"
#include "daedalus/runtime/instances.h"
#include "overwriting_allocator.h"

using namespace scriptengine;
using namespace test;

namespace test {
struct FromLibrary {
  int value = 0;
};
}  // namespace test

namespace {

// Leaves an object whose finaliser does this, and has the collector run it at the engine's next step.
void AtNextStep(Host& host, std::function<void()> action) {
  Stack& stack = host.MainStack();
  stack.Collect(CollectOp::SetPause, 0);
  stack.Collect(CollectOp::SetStepMultiplier, 1000000);
  stack.Collect();
  stack.NewTable(), stack.NewTable();
  host.Push(stack, [action = std::move(action)](Stack& inner) { return action(), inner.Collect(), 0; });
  stack.SetField(-2, "__gc"), stack.SetMetatable(-2), stack.SetTop(0);
  stack.Collect(CollectOp::Restart);
}

}  // namespace

TEST_ON_BOTH("Daedalus lifetime: a result may be any argument of the next call") {
  Host host(backend, Overwriting());
  host.Register("Make", [](int number) { return "name " + std::to_string(number); });
  Module module = Load(host, R"(class C { var int n; }; instance one(C) { n = 7; };
    func string Name(var int n) { return Make(n); }; func string Second(var string a, var string b) { return b; };
    func C Take() { var C taken; taken = one; one = NULL; return taken; };
    func int N(var string a, var string b, var C c) { return c.n; };)");
  const auto name = Must(module.GetFunction<std::string_view(int)>("Name"));
  const auto second = Must(module.GetFunction<std::string(std::string_view, std::string_view)>("Second"));
  const auto take = Must(module.GetFunction<RawInstance*()>("Take"));
  const auto number = Must(module.GetFunction<int(std::string_view, std::string_view, RawInstance*)>("N"));
  host.MainStack().Collect(CollectOp::SetStepMultiplier, 1000000);
  for (int round = 0; round < 200; ++round) {
    const std::string large = std::string(100000, 'x') + std::to_string(round);
    REQUIRE(*second(large, *name(round)) == "name " + std::to_string(round));
    REQUIRE(module.Create("one"));
    REQUIRE(*number(large + "!", "b", *take()) == 7);
  }
}

TEST_ON_BOTH("Daedalus lifetime: text is good for as long as its Result lives") {
  Host host(backend, Overwriting());
  Module module = Load(host, R"(class C { var string s; }; instance one(C) {}; var string kept;
    func string Same(var string s) { return s; };)");
  Instance one = Must(module.Create("one"));
  CHECK((module.Set("kept", "global") && one.Set("s", "member")));
  const Result<std::string_view> returned = Call<std::string_view>(module, "Same", "returned");
  const Result<const char*> global = module.Get<const char*>("kept");
  const Result<std::string_view> member = one.Get<std::string_view>("s");
  host.Close();
  CHECK((*returned == "returned" && std::string(*global) == "global" && *member == "member"));
}

TEST_ON_BOTH("Daedalus lifetime: a finaliser may destroy the only handle in the middle of its call") {
  const char* source =
      "class C { var int n; }; instance one(C) { n = 4; }; func string Same(var string s) { return s; };";
  Host host(backend, Overwriting());
  auto module = std::make_unique<Module>(Load(host, source));
  AtNextStep(host, [&] { module.reset(); });
  CHECK(Must(Must(module->Create("one")).Get<int>("n")) == 4);
  CHECK_FALSE(module);

  module = std::make_unique<Module>(Load(host, source));
  AtNextStep(host, [&] { module.reset(); });
  CHECK(module->Reload(source));
  CHECK_FALSE(module);

  using Same = Function<std::string_view(const char*)>;
  module = std::make_unique<Module>(Load(host, source));
  auto same = std::make_unique<Same>(Must(module->GetFunction<std::string_view(const char*)>("Same")));
  AtNextStep(host, [&] { CHECK(module->Reload("")), module.reset(), same.reset(); });
  CHECK(*(*same)("text") == "text");
  CHECK_FALSE(same);
}

TEST_ON_BOTH("Daedalus lifetime: a finaliser may reload the module inside Create") {
  Host host(backend, Overwriting());
  Module module = Load(host, "class C { var int n; }; instance one(C) { n = 4; };");
  AtNextStep(host, [&] { CHECK(module.Reload("class C { var int n; }; instance one(C) { n = 5; };")); });
  CHECK(Must(Must(module.Create("one")).Get<int>("n")) == 4);
  CHECK(Must(Must(module.Create("one")).Get<int>("n")) == 5);
}

TEST_ON_BOTH("Daedalus lifetime: Create leaves alone an object that a finaliser has made it forget") {
  struct Item {
    int n = 0;
  };
  Item item;
  Host host(backend, Overwriting());
  Module module = Load(host, "class C { var int n; }; instance one(C) { n = 4; };");
  REQUIRE(module.Bind<Item>("C", {{"n", &Item::n}}));
  AtNextStep(host, [&] { module.Forget(&item), item.n = -1; });
  CHECK(module.Create("one", &item));
  CHECK(item.n == -1);
}

TEST_ON_BOTH("Daedalus: a function that fails inside a std::function fails the script that called the host") {
  Host host(backend);
  std::string given = "unset";
  host.Register("Ask", [&](const std::function<const char*()>& callback) { given = callback(); });
  Module module = Load(host, R"(var int zero; func string Broken() { zero = 1 / zero; return "text"; };
    func void F() { Ask(Broken); Print("went on"); };)");
  CHECK(Why(Call<void>(module, "F")) == "division by zero");
  CHECK((given.empty() && host.printed.empty() && host.diagnostics.size() == 1));
}

TEST_ON_BOTH("Daedalus lifetime: an instance that a script has stored in the host's variable stays alive") {
  Host host(backend, Overwriting());
  RawInstance* held = nullptr;
  host.Register("Held", &held);
  Module module = Load(host, R"(class C { var int n; }; instance one(C) { n = 4; };
    func void Store() { Held = one; one = NULL; }; func int N() { var C c; c = Held; return c.n; };)");
  CHECK((module.Create("one") && Call<void>(module, "Store") && module.Get<Instance>("one")));
  host.Collect();
  CHECK(Must(Call(module, "N")) == 4);
}

TEST_ON_BOTH("Daedalus lifetime: a module keeps no descriptor of a library that binds, creates and looks up") {
  using namespace detail;
  Host host(backend, Overwriting());
  Module module = Load(
      host, "class C { var int value; }; instance one(C) { value = 4; }; func int F(var C c) { return c.value; };");
  daedalus::Unit& unit = daedalus::Unit::Current(*Access::HandleOf(module).As<daedalus::State>());
  FromLibrary object;

  // A library has descriptors of its own, which are gone once it is unloaded.
  struct Library {
    Type number = *TypeOf<int>();
    Type structure = *TypeOf<FromLibrary>();
    Type pointer = *TypeOf<FromLibrary*>();
    const Type* parameters[1] = {&pointer};
    Signature signature = {&number, parameters, 1};
  };
  auto* library = new (std::malloc(sizeof(Library))) Library;
  library->structure.binary = library;
  library->pointer.element = &library->structure;
  const HostMember members[] = {{"value", &library->number, 0}};
  REQUIRE(daedalus::BindClass(unit, *unit.symbols.Global("C"), library->structure, false, members));
  REQUIRE(daedalus::CreateInstance(unit, *unit.symbols.Global("one"), HostObject(&object, library->structure)));
  daedalus::Entry* entry = daedalus::Entry::For(unit, *unit.symbols.Global("F"), library->signature);
  REQUIRE(entry);
  const auto function = Access::Make<Function<int(FromLibrary*)>>(unit.runtime.heap.Hold(entry->AsValue()), entry);
  OverwriteAndFree(nullptr, library, sizeof(Library));

  CHECK(Must(function(&object)) == 4);
  const Instance one = Must(module.Get<Instance>("one"));
  module.Forget(&object);
  CHECK_FALSE(one);
  CHECK(module.Reload("class C { var int other, value; }; func int F(var C c) { return c.value + 1; };"));
  CHECK(Must(function(&object)) == 5);
}
