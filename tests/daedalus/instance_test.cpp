// Instances, in the engine's memory and in the host's structs.
#include <array>
#include <memory>

#include "daedalus/program.h"

using namespace scriptengine;
using namespace test;

namespace {

enum class Guild { None, Thief };

struct Named {
  std::string name;
};

struct Npc : Named {
  virtual ~Npc() = default;

  Guild guild = Guild::None;
  float speed = 9;
  int move[6] = {};
  std::array<std::string, 2> lines;
  int onDeath = 0;
  short small = 0;
};

constexpr const char* kSource = R"(
  class C_Npc { var string name; var int guild; var float speed; var int move[6]; var string lines[2]; var func on_death;
                var int unbound; var C_Npc enemy; };
  instance self(C_Npc);
  instance Thief(C_Npc) { name = "Diego"; guild = 1; move[5] = 7; lines[1] = name; on_death = Die; unbound = 3; };
  instance Broken(C_Npc) { guild = 1 / guild; };
  func int Die(var C_Npc npc) { npc.speed += 0.5; npc.unbound += 1; npc.move[0] = npc.unbound; return npc.name == "Diego"; };
  func C_Npc Enemy(var C_Npc npc) { return npc.enemy; };
)";

void BindNpc(Module& module) {
  REQUIRE(module.Bind<Npc>("C_Npc", {{"name", &Npc::name},
                                     {"GUILD", &Npc::guild},
                                     {"speed", &Npc::speed},
                                     {"move", &Npc::move},
                                     {"lines", &Npc::lines},
                                     {"on_death", &Npc::onDeath}}));
}

}  // namespace

TEST_ON_BOTH("Daedalus: an instance in the engine's memory") {
  Host host(backend);
  Module module = Load(host, kSource);
  CHECK_FALSE(Must(module.Get<Instance>("Thief")));
  Instance thief = Must(module.Create("thief"));
  CHECK(thief.Number() == module.FindSymbol("Thief")->number);
  CHECK(thief.As<Npc>() == nullptr);
  CHECK(Must(thief.Get<std::string>("lines", 1)) == "Diego");
  CHECK(thief.Set("speed", 2));
  CHECK(thief.Set("enemy", Must(module.Create("Thief"))));
  CHECK(Must(Must(module.GetFunction<int(RawInstance*)>(Must(thief.Get<int>("on_death"))))(thief.Raw())) == 1);
  host.Collect();
  CHECK(Must(thief.Get<float>("speed")) == 2.5);
  CHECK(Must(Call<RawInstance*>(module, "Enemy", thief.Raw())) == Must(module.Get<Instance>("Thief")).Raw());
  CHECK(thief.Set("enemy", nullptr));
  CHECK_FALSE(Must(thief.Get<Instance>("enemy")));

  CHECK(Why(thief.Get<int>("gild")) == "the class 'C_Npc' has no member 'gild'; did you mean 'guild'?");
  CHECK(Why(thief.Get<int>("move", 6)) == "'move' has no element 6; it is int[6]");
  CHECK(Why(thief.Set("name", 1)) == "'name' is of type string, not int");
  CHECK(Why(module.Create("Die")) == "'Die' is a function, not an instance");
  CHECK(Why(Load(host, kSource).Set("self", thief)) == "the instance belongs to another module");
}

TEST_ON_BOTH("Daedalus: scripts work on a bound struct in place") {
  Host host(backend);
  Module module = Load(host, kSource);
  CHECK(module.TranslateAll());
  BindNpc(module);
  Npc npc;
  const Instance thief = Must(module.Create("Thief", &npc));
  CHECK((npc.name == "Diego" && npc.guild == Guild::Thief && npc.move[5] == 7 && npc.lines[1] == "Diego"));
  CHECK(npc.speed == 0);
  CHECK(Must(Must(module.GetFunction<int(Npc&)>(npc.onDeath))(npc)) == 1);
  CHECK((npc.speed == 0.5 && npc.move[0] == 4));
  npc.name = "Other";
  CHECK(Must(Call(module, "Die", &npc)) == 0);
  CHECK(Must(thief.Get<int>("unbound")) == 5);
  CHECK((thief.As<Npc>() == &npc && Must(module.Get<Npc*>("Thief")) == &npc));

  CHECK(Must(module.Create("Thief", &npc)).Raw() == thief.Raw());
  CHECK((npc.move[0] == 0 && Must(thief.Get<int>("unbound")) == 3));
  CHECK(Why(module.Create("Thief")) == Has("without a struct: its class is bound to"));
  CHECK(Why(module.Create("Thief", &npc.name)) == Has("cannot create 'Thief' in a std::string"));
  CHECK(Why(module.Create("Thief", static_cast<Npc*>(nullptr))) == Has("in a null"));
}

TEST_ON_BOTH("Daedalus: a class that does not match its struct is refused, by the member's name") {
  Host host(backend);
  Module module = Load(host, "class C {\nvar int move[7]; var int speed; var int small; var C name; }; class D {};");
  const Result<> wrong = module.Bind<Npc>("C", {{"move", &Npc::move}});
  CHECK(Why(wrong) == "the member 'move' of 'C' is int[7], but the host's is int[6]");
  CHECK(wrong.Error().line == 2);
  CHECK(Why(module.Bind<Npc>("C", {{"speed", &Npc::speed}})) == Has("is int, but the host's is float"));
  CHECK(Why(module.Bind<Npc>("C", {{"small", &Npc::small}})) == Has("the host's is short"));
  CHECK(Why(module.Bind<Npc>("C", {{"name", &Npc::name}})) == Has("is instance"));
  CHECK(Why(module.Bind<Npc>("C", {{"absent", &Npc::guild}})) == Has("has no member 'absent'"));
  CHECK(Why(module.Bind<Npc>("C", {{"speed", &Npc::guild}, {"speed", &Npc::guild}})) == Has("bound twice"));
  CHECK(module.Bind<Npc>("C", {{"speed", &Npc::guild}}));
  CHECK(Why(module.Bind<Named>("C", {})) == Has("it is already bound"));
  CHECK(Why(module.Bind<Npc>("D", {})) == Has("'C' is already bound"));
}

TEST_ON_BOTH("Daedalus: a class is bound only while it has no instances and the module is idle") {
  Host host(backend);
  Module module;
  host.Register("Bind", [&] { return module.Bind<Npc>("C", {}); });
  module = Load(host, "class C {}; instance one(C) {}; func void F() { Bind(); };");
  CHECK(Why(Call<void>(module, "F")) == Has("the module is in use"));
  CHECK(module.Create("one"));
  CHECK(Why(module.Bind<Npc>("C", {})) == Has("it already has instances"));
  CHECK(module.Set("one", nullptr));
  CHECK(module.Bind<Npc>("C", {}));
}

TEST_ON_BOTH("Daedalus: host functions take and return pointers to bound structs") {
  Host host(backend);
  std::vector<Npc> crowd(600);
  host.RegisterBase<Npc, Named>();
  host.Register("At", [&](int index) { return index < 0 ? nullptr : &crowd.at(static_cast<std::size_t>(index)); });
  host.Register("NameOf", [](const Named& named) { return named.name; });
  host.Register("IsNull", [](Npc* npc) { return npc == nullptr; });
  Module module = Load(host, std::string(kSource) + R"(
    func void Count() { var int i; i = 0; while i < 600 { self = At(i); self.unbound += i; self.guild = self.unbound; i += 1; }; };
    func string Name(var int index) { Print(IsNull(At(index))); return NameOf(At(index)); };)");
  CHECK(Why(Call<void>(module, "Count")) == Has("no class of this module is bound to"));
  BindNpc(module);
  for (int round = 0; round < 3; ++round) CHECK(Call<void>(module, "Count"));
  for (int index = 0; index < 600; ++index) REQUIRE(crowd[static_cast<std::size_t>(index)].guild == Guild{3 * index});
  module.Forget(&crowd[599]);
  CHECK(Call<void>(module, "Count"));
  CHECK(crowd[599].guild == Guild{599});
  crowd[2].name = "two";
  CHECK(Must(Call<std::string>(module, "Name", 2)) == "two");
  CHECK(Why(Call<std::string>(module, "Name", -1)) == Has("the reference is null"));
  CHECK(host.printed == "0\n1\n");
}

TEST_ON_BOTH("Daedalus: a reference does not go to a pointer of another type") {
  Host host(backend);
  host.Register("Take", [](Named*) {});
  Module module = Load(
      host,
      "class C {}; class D {}; instance one(D) {};\nfunc void F(var C c, var instance any) { Take(any); Take(c); };");
  const Result<> bound = module.Bind<Npc>("C", {});
  CHECK(Why(bound) == Has("this function takes a"));
  CHECK(bound.Error().line == 2);
  const Instance other = Must(module.Create("one"));
  CHECK(Why(Call<void>(module, "F", Instance().Raw(), other.Raw())) == Has("'D', which is not bound to a struct"));
}

TEST_ON_BOTH("Daedalus: a forgotten struct reads as null, and a failed Create leaves no reference") {
  Host host(backend);
  Module module = Load(host, std::string(kSource) + "func int Guild() { return Thief.guild; };");
  BindNpc(module);
  auto npc = std::make_unique<Npc>();
  const Instance thief = Must(module.Create("Thief", npc.get()));
  CHECK(Must(Call(module, "Guild")) == 1);
  module.Forget(npc.get());
  npc = std::make_unique<Npc>();
  CHECK_FALSE(thief);
  CHECK(Must(Call(module, "Guild")) == 0);
  CHECK(Why(thief.Get<int>("guild")) == "the instance no longer exists");

  const Result<Instance> broken = module.Create("Broken", npc.get());
  CHECK(Why(broken) == "division by zero");
  CHECK(broken.Error().backtrace.at(0).function == "Broken");
  CHECK_FALSE(Must(module.Get<Instance>("Broken")));
  CHECK_FALSE(Must(module.Get<Instance>("self")));
}

TEST_ON_BOTH("Daedalus: `self` may be the host's own pointer") {
  Host host(backend);
  Npc outer;
  Npc* self = &outer;
  host.Register("self", &self);
  Module module = Load(host, R"(class C { var int guild; }; extern var C self;
    func void Join() { self.guild = 1; }; instance one(C) { Join(); };)");
  CHECK(module.Bind<Npc>("C", {{"guild", &Npc::guild}}));
  Npc npc;
  CHECK(module.Create("one", &npc));
  CHECK((npc.guild == Guild::Thief && outer.guild == Guild::None && self == &outer));
}

TEST_ON_BOTH("Daedalus: an instance is userdata whose fields are its members") {
  Host host(backend);
  Module module = Load(host, kSource);
  Stack& stack = host.MainStack();
  CHECK(host.Push(stack, Must(module.Create("Thief"))));
  module = {};
  host.Collect();
  CHECK(stack.IsUserdata(1));
  CHECK((stack.GetField(1, "NAME") && stack.ToString(-1) == "Diego"));
  CHECK((stack.GetField(1, "move[5]") && stack.ToInteger(-1) == 7));
  CHECK(stack.SetField(1, "speed"));
  CHECK((stack.GetField(1, "enemy") && stack.TypeOf(-1) == ValueType::Nil));
  stack.PushValue(1);
  CHECK(stack.SetField(1, "enemy"));
  CHECK((stack.GetField(1, "enemy") && stack.RawEqual(1, -1)));
  CHECK((stack.GetField(-1, "speed") && stack.ToNumber(-1) == 7));
  stack.PushNumber(1.5);
  CHECK(Why(stack.SetField(1, "guild")) == Has("'guild': expected int"));
  CHECK(Why(stack.GetField(1, "move[6]")) == Has("has no element 6"));
  CHECK(Why(stack.GetField(1, "move[]")) == Has("has no member"));
}

TEST_ON_BOTH("Daedalus: instances and strings that nothing refers to are freed") {
  Host host(backend);
  host.Register("Make", [](int number) { return std::string(100, 'x') + std::to_string(number); });
  Module module = Load(host, std::string(kSource) + R"(
    func void Churn() { var int i; i = 0; while i < 20000 { Thief.name = Make(i); i += 1; }; };)");
  for (int round = 0; round < 5000; ++round) REQUIRE(module.Create("Thief"));
  CHECK(host.BytesInUse() < 300000);
  CHECK(Call<void>(module, "Churn"));
  CHECK(host.BytesInUse() < 300000);
}
