// The profile, coverage, the perf map and help texts.
#include <filesystem>
#include <fstream>
#include <sstream>

#include "host.h"

#ifdef __linux__
#include <unistd.h>
#endif

namespace {

using namespace scriptengine;
using test::Has;

Options Reporting() {
  Options options;
  options.profile = true;
  options.coverage = true;
  return options;
}

// "name=calls", sorted by name.
std::string CallsIn(const ProfileReport& profile) {
  std::map<std::string, std::uint64_t> calls;
  for (const ProfileReport::Function& function : profile.functions) calls[function.name] = function.calls;
  std::string text;
  for (const auto& [name, count] : calls) text += name + "=" + std::to_string(count) + " ";
  return text;
}

struct Door {
  void Open() {}
};

constexpr const char* kProgram = R"(edition 2;
var unused = 5;
func int Fib(int n) {
  const kSmall = 2;
  if n < kSmall {
    return n;
  } else if n > 100 {
    return 0;
  }
  return Fib(n - 1) + Fib(n - 2);
}
func void Never() { Print(0); }
task void Rest() { Yield(); Yield(); }
task void main() {
  for i in 0 .. 2 {
    Print(Fib(5));
  }
  Rest();
  Gate().Open();
  Print(1 / Fib(0));
  Print(2);
})";

TEST_ON_BOTH("profile and coverage: Daedalus, also after a failure") {
  test::Host host(backend, Reporting());
  Door door;
  host.RegisterType<Door>("Door").Method("Open", &Door::Open);
  host.Register("Gate", [&] { return &door; });
  Module module = *host.CompileDaedalus(kProgram);
  CHECK(module.Start("main"));
  CHECK(module.Update(1));
  CHECK(module.Update(1));
  CHECK(module.Update(1).Error().message == "division by zero");
  const ProfileReport profile = *host.GetProfile();
  CHECK(CallsIn(profile) == "Door.Open=1 Fib=31 Gate=1 Print=2 Rest=1 main=1 ");
  double own = 0;
  double drawn = 0;
  for (const ProfileReport::Function& function : profile.functions) own += function.ownSeconds;
  for (const ProfileReport::Call& call : profile.calls) drawn += call.ownSeconds;
  CHECK(drawn == doctest::Approx(own).scale(0));
  for (const ProfileReport::Function& function : profile.functions) {
    if (function.name == "main") CHECK(function.totalSeconds == doctest::Approx(own).scale(0));
    if (function.name == "Fib") CHECK(function.totalSeconds == doctest::Approx(function.ownSeconds).scale(0));
  }
  CHECK(*host.CoverageText() ==
        "TN:\nSF:script\nDA:5,31\nDA:6,17\nDA:7,14\nDA:8,0\nDA:10,14\nDA:12,0\nDA:13,1\nDA:15,3\nDA:16,2\nDA:18,1\nDA:"
        "19,1\n"
        "DA:20,1\nDA:21,0\nLF:13\nLH:10\nend_of_record\n");
  host.ClearProfile();
  CHECK(CallsIn(*host.GetProfile()).empty());
  CHECK(*(*module.GetFunction<int(int)>("Fib"))(2) == 1);
  CHECK(CallsIn(*host.GetProfile()) == "Fib=3 ");
}

TEST_ON_BOTH("profile and coverage: a sequence script") {
  test::Host host(backend, Reporting());
  CHECK(
      host.Output("Total {0}\nRepeat(3, Step)\nLast()\nReturn()\nPrint(0)\n<Last>\nPrint(Total)\n<Step(Round [int])>\n"
                  "Set_p(Total, Add(Total, Round))\n") == "3\n");
  CHECK(CallsIn(*host.GetProfile()) == "Last=1 Print=1 Step=3 script=1 ");
  CHECK(*host.CoverageText() == Has("DA:2,1\nDA:3,1\nDA:4,1\nDA:5,0\nDA:7,1\nDA:9,3\nLF:6\n"));
  test::Host plain(backend);
  CHECK(plain.GetProfile().Error().message == Has("Options::profile"));
  CHECK(plain.CoverageText().Error().message == Has("Options::coverage"));
}

TEST_ON_BOTH("coverage: a reload that is refused leaves the counts of the running code") {
  test::Host host(backend, Reporting());
  Script script = *host.Compile("Total {0}\nSet_p(Total, 5)\n");
  Module module = *host.CompileDaedalus("edition 2; var n = 0;\nfunc void Bump() {\nn++; }");
  CHECK(script.Run());
  CHECK((*module.GetFunction<void()>("Bump"))());
  const std::string before = *host.CoverageText();
  CHECK(before == Has("DA:3,1"));
  CHECK(!script.Reload("Print(1)\n"));
  CHECK(!module.Reload("edition 2; func void Bump() { Print(1); }"));
  CHECK(*host.CoverageText() == before);
}

#ifdef __linux__
TEST_ON_BOTH("perf map: machine code is named only if the host asks") {
  const std::string path = "/tmp/perf-" + std::to_string(getpid()) + ".map";
  for (const bool isOn : {false, true}) {
    Options options;
    options.perfMap = isOn;
    test::Host host(backend, options);
    CHECK(*(*host.CompileDaedalus("func int Answer() { return 42; };")->GetFunction<int()>("Answer"))() == 42);
    std::stringstream text;
    text << std::ifstream(path).rdbuf();
    CHECK((text.str() == Has(" script:Answer\n")) == (isOn && backend == Backend::Jit));
  }
  std::filesystem::remove(path);
}
#endif

struct Entity {
  void Hurt(int) {}
};

TEST_ON_BOTH("Describe: errors name the parameter, and API files carry the help") {
  test::Host host(backend);
  host.RegisterType<Entity>("Entity").Method("Hurt", &Entity::Hurt);
  host.Register("Give", [](const std::string&, int) {});
  CHECK(host.Describe("Entity.Hurt", "Takes \"health\"\naway.", {"points"}));
  CHECK(host.Describe("Give", "", {"item", "how many"}));
  CHECK(host.Describe("Entity.Hurts", "").Error().message == Has("did you mean 'Entity.Hurt'?"));
  CHECK(host.Describe("Entity.Hurt", "", {"a", "b"}).Error().message == Has("only 1 parameter"));
  CHECK(host.Compile("Give(\"a\", Give)").Error().message == Has("argument 2 of 'Give' (how many)"));
  CHECK(host.CompileDaedalus("func void F() { GIVE(1, 1); };").Error().message == Has("argument 1 of 'GIVE' (item)"));
  CHECK(host.CompileDaedalus("edition 2; func void F(Entity e) { e.Hurt(\"a\"); }").Error().message ==
        Has("argument 1 of 'Hurt' (points)"));
  CHECK(host.ApiText() == Has("describe \"Entity.Hurt\": \"Takes \\22health\\22\\0Aaway.\", points\ndescribe Give: "
                              "\"\", item, \"how many\"\n"));
}

}  // namespace
