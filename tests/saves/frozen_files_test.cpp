// Saves as players have stored them. Each was written on x64, must load for good, and is never edited.
#include "daedalus/program.h"
#include "saves/world.h"

using namespace scriptengine;
using namespace test;

namespace {

constexpr const char* kRestOfTheGame =
    "Gone 1 3 1.75\nDiego 0 1.5 2.5\nDiego 1 3 3.25\npaid -4999999906\nMud 0 1.5 4\nMud 1 3 4.75\n"
    "2 -4999999906 NaN false true true Right 4 tired é 2\nWild true 0.1 4 true true 828\n";

}  // namespace

TEST_ON_BOTH("saves: one of format version 1 loads, and the game goes on") {
  for (const char* added : {"", "class Late { } var int late;"}) {
    saves::World world;
    Host host(backend);
    std::string source = saves::ReadFile("world.d");
    REQUIRE(world.Open(host, source.insert(source.find("enum Mood"), added)));
    REQUIRE(world.module.Load(saves::ReadFile("version1.save")));
    world.Finish();
    CHECK(host.printed == kRestOfTheGame);
    CHECK(host.diagnostics.empty());
  }
}

TEST_ON_BOTH("saves: every platform writes the bytes of the newest frozen save") {
  saves::World world;
  Host host(backend);
  REQUIRE(world.Open(host, saves::ReadFile("world.d")));
  world.Begin();
  CHECK(Must(world.module.Save()) == saves::ReadFile("version1.save"));
  host.printed.clear();
  world.Finish();
  CHECK(host.printed == kRestOfTheGame);
}
