// API files: what an engine writes, and that the runner's reader makes of it an engine that compiles alike.
#include <filesystem>
#include <limits>
#include <map>

#include "api/api_reader.h"
#include "daedalus/host_types/world.h"
#include "sequence/library.h"
#include "support/files.h"

using namespace scriptengine;
using test::Has;

namespace api {
struct Living {
  int health;
};
struct Hero : Living {
  char name[8];
};
struct Hidden;
enum class Mood : std::int8_t { Sad = -1, Calm };
enum class Side : std::uint64_t { Far = ~std::uint64_t{0} };
enum class Status : int { Fine };
enum class Plain : short {};
}  // namespace api

struct Spot {
  float x;
  float y;
};

struct Path {
  Spot spots[2];
  api::Mood mood;
  Path* next;
};

namespace {

// An engine that has read an API file.
struct Reader : api::ApiStore, test::Host {
  explicit Reader(std::string_view text) : Host(Backend::Interpreter) {
    api::ClearGlobals(*this);
    ok = api::ReadApi(*this, *this, text, "game.api");
  }

  bool ok;
};

std::string Messages(const test::Transcript& transcript) {
  std::string all;
  for (const Diagnostic& diagnostic : transcript.diagnostics) all += diagnostic.ToString() + '\n';
  return all;
}

// It has a line of every kind. Later releases must go on reading this file.
std::string Sample() { return *detail::ReadFromDisk("tests/runner/every_kind.api", 1 << 20); }

// The same for the lines about a C library's types.
std::string LibrarySample() { return *detail::ReadFromDisk("tests/runner/c_library.api", 1 << 20); }

void RegisterCLibrary(test::Host& host) {
  using api::Mood;
  host.NeverNull<api::Hidden>();
  host.RegisterValue<Path>("Way").Field("spots", &Path::spots).Field("next", &Path::next).Field("mood", &Path::mood);
  host.RegisterValue<Spot>("Point").Field("y", &Spot::y).Field("x", &Spot::x);
  host.RegisterEnum<api::Side>("Side", {{"Far", api::Side::Far}});
  host.RegisterEnum<Mood>("Mood", {{"Sad", Mood::Sad}, {"Calm", Mood::Calm}});
  host.FailOn("Open File", [](const void*) {});
  host.FailOn<api::Status>([](api::Status) {});
  host.FailOn("Name", [](int) {});
  host.Register("Draw", [](api::Hidden*, const Spot*, Mood, api::Plain) { return api::Status::Fine; });
  host.Register("Sort", [](int (*)(const void*, const void*)) {});
  host.Register("Name", [] { return "Ada"; });
  host.Register("type", 1);
  Script script = host.Load(R"(Declare_pi("Ray", Ray) Declare_pi("Tick", Tick) Declare_pi("Done", Done) Return()
    <Done> Return()
    <Tick()>
    <Ray(Round [int], At [Point], How [Mood], Why [text], Data [pointer], Mark [char])>)");
  REQUIRE(script.Run());
}

}  // namespace

TEST_ON_BOTH("an API file has a line for all that Register takes") {
  test::Host host(backend);
  int grid[2][3] = {};
  char name[8] = {};
  const double gravity = 9.8;
  std::string title;
  api::Hero hero = {};
  api::Hero* target = nullptr;
  host.RegisterBase<api::Hero, api::Living>();
  host.Register("Grid", &grid);
  host.Register("Name", &name);
  host.Register("Gravity", &gravity);
  host.Register("Title", &title);
  host.Register("Player", &hero);
  host.Register("Target", &target);
  host.Register("Most", std::numeric_limits<std::uint64_t>::max());
  host.Register("Least", std::int8_t{-128});
  host.Register("Tenth", 0.1F);
  host.Register("Endless", -std::numeric_limits<double>::infinity());
  host.Register("Debug", true);
  host.Register("Motto", " say \"hi\"\n# \\ ");
  host.Register("Window", static_cast<void*>(&hero));
  host.Register("class", [] {});
  host.Register("Open Door", [](const char*, void*, char*, const void*) { return true; });
  host.Register("Heal", [](api::Living&, const api::Hero*, api::Hidden**) -> Result<int> { return 0; });
  host.Register("Move", [&](Spot spot, const std::string&, std::string_view) { return name[0] = 0, spot; });
  host.Register("Wait", [](float) { return Pause(); });
  host.Register("Each", [](const std::function<void(int)>&, int (*)(const char*), int(&)[3]) {});
  host.Register("Raw", [](Stack&) { return 0; });
  host.RegisterAddress("Format", &hero, "int(text, ...)");
  host.Register("Intro", host.Load("NewVar_pi(\"Shared\", 16)"));
  host.Run("Intro");
  Stack& stack = host.MainStack();
  stack.NewTable();
  stack.SetGlobal("Config");
  stack.NewUserdata(4);
  stack.SetGlobal("Blob");
  stack.NewThread();
  stack.SetGlobal("Worker");
  CHECK(host.ApiText() == Sample());
}

TEST_ON_BOTH("an API file holds value types, enums, checks, handles and routines") {
  test::Host host(backend);
  RegisterCLibrary(host);
  CHECK(Messages(host) == "");
  // The stored file gives no alignments, which count as 1 then.
  const auto aligned = [](const std::string& path, const std::string& spot) {
    std::string text = LibrarySample();
    text.insert(text.find("\nfield Way."), ", align " + path);
    return text.insert(text.find("\nfield Point."), ", align " + spot);
  };
  CHECK(host.ApiText() == aligned("8", "4"));
  Reader reader(LibrarySample());
  CHECK(Messages(reader) == "");
  CHECK(reader.ApiText() == aligned("1", "1"));
}

TEST_ON_BOTH("scripts for a C library get the same diagnostics from the API file as from the host") {
  const struct {
    const char* source;
    const char* error;
  } cases[] = {
      {"W [Way] H [pointer] Draw(H, {1, 2}, W.mood, 0) Draw(H, Element_pi(W.spots, 1), Mood.Sad, 1)", ""},
      {"P [Point] Ray(1, P, Mood.Calm, \"why\", 0, 65) Tick() Done()", ""},
      {"Sort(Compare) <Compare(A [pointer], B [pointer])>", ""},
      {"Sort(Compare) <Compare(A [int])>", "Compare"},
      {"P [Point] Print(P.z)", "'z'"},
      {"H [pointer] Draw(H, 0, Side.Far, 0)", "'Side'"},
      {"Ray(1)", "6 arguments"},
      {"Name()", "Name"},
  };
  for (const auto& one : cases) {
    CAPTURE(std::string(one.source));
    test::Host host(backend);
    RegisterCLibrary(host);
    Reader reader(LibrarySample());
    CHECK(static_cast<bool>(host.Compile(one.source)) == (*one.error == '\0'));
    reader.Compile(one.source);
    CHECK(Messages(host) == Has(one.error));
    CHECK(Messages(reader) == Messages(host));
  }
}

TEST_CASE("each wrong line about a type gets one error, at its cause") {
  const struct {
    const char* line;
    int column;
    const char* part;
  } cases[] = {
      {"enum Odd: float", 11, "an integer type"},
      {"enum Pair: int", 1, "listed twice"},
      {"class Kind: size 4", 1, "listed twice"},
      {"class Odd: size 4, base Kind", 29, "an enum cannot be a base"},
      {"type Pair: Kind", 1, "listed twice"},
      {"type Twin: Pair", 1, "already registered as 'Pair'"},
      {"type Heavy: Big", 1, "neither a trivial class nor an enum"},
      {"type Odd: Missing", 11, "unknown type"},
      {"field Kind.x: int at 0", 7, "gives to a class"},
      {"field Pair x: int at 0", 12, "expected '.'"},
      {"field Pair.x: int", 18, "expected 'at'"},
      {"field Pair.x: int at 5", 1, "outside the struct"},
      {"field Pair.x: string at 0", 1, "cannot be std::string"},
      {"field Pair.first: int at 4", 1, "already has a field"},
      {"value Pair.A: 1", 7, "gives to an enum"},
      {"value Kind.A: 256", 15, "does not fit uint8"},
      {"failon Open int", 13, "expected ':'"},
      {"failon *: void", 1, "cannot take void"},
      {"nevernull Missing", 11, "unknown type"},
      {"F: routine(string)", 11, "cannot take std::string"},
      {"F: routine(int, ...)", 11, "cannot take '...'"},
  };
  const std::string known =
      "class Pair: size 8, trivial\nclass Big: size 64\nenum Kind: uint8\n"
      "type Pair: Pair\ntype Kind: Kind\nfield Pair.first: int at 0\n";
  for (const auto& wrong : cases) {
    CAPTURE(std::string(wrong.line));
    const Reader reader(known + wrong.line);
    REQUIRE(reader.diagnostics.size() == 1);
    CHECK(reader.diagnostics[0].line == 7);
    CHECK(reader.diagnostics[0].column == wrong.column);
    CHECK(reader.diagnostics[0].message == Has(wrong.part));
  }
}

TEST_CASE("an API file that is read is written again unchanged, however it was saved") {
  std::string windows = "\xEF\xBB\xBF";
  for (const char character : Sample()) windows += character == '\n' ? "\t# \xE4\r\n\r\n" : std::string(1, character);
  for (const std::string& text : {Sample(), windows, Sample().substr(0, Sample().size() - 1)}) {
    Reader reader(text);
    CHECK(Messages(reader) == "");
    CHECK(reader.ApiText() == Sample());
  }
}

TEST_ON_BOTH("every test script gets the same diagnostics from the API file as from the host") {
  int files = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator("tests/scripts")) {
    if (entry.path().extension() != ".seq") continue;
    const std::string path = entry.path().generic_string();
    test::Host host(backend);
    const test::Library library(host);
    Reader reader(host.ApiText());
    REQUIRE(Messages(reader) == "");
    const bool readerAccepts = static_cast<bool>(reader.CompileFile(path));
    const bool hostAccepts = static_cast<bool>(host.CompileFile(path));
    // An API file cannot show which functions take a format, nor a struct's fields, so the host finds more in these.
    if (path == "tests/scripts/calls/wrong_formats.seq" || path == "tests/scripts/buffers/wrong_types.seq") {
      for (const Diagnostic& diagnostic : reader.diagnostics) CHECK(Messages(host) == Has(diagnostic.ToString()));
    } else {
      CHECK(readerAccepts == hostAccepts);
      CHECK(Messages(reader) == Messages(host));
    }
    ++files;
  }
  CHECK(files > 0);
}

TEST_CASE("an API file decides which names there are") {
  Reader reader("Hit: void(const Foe*)\nFind: Boss*()\nclass Boss: size 8, base Foe\nclass Foe: size 4\n");
  CHECK(reader.Compile("Hit(Find())"));
  CHECK(reader.Compile("Hit(1.5)").Error().message == Has("expected const Foe*"));
  CHECK(reader.Compile("Print(1)").Error().message == Has("OpenStandard"));
  CHECK_FALSE(reader.Compile("NewVar_pi(\"x\", 4)"));
}

TEST_CASE("each wrong line of an API file gets one error, at its cause") {
  const struct {
    std::string line;
    int column;
    const char* part;
  } cases[] = {
      {"F int()", 3, "expected ':'"},
      {"F: itn()", 4, "did you mean 'int'"},
      {"F: void(Weapon*)", 9, "class Name"},
      {"F: void(int", 12, "expected ',' or ')'"},
      {"F: void() x", 11, "the end of the line"},
      {"F: void(Big)", 4, "Big cannot be passed by value"},
      {"F: void(string, ...)", 4, "cannot be passed by value"},
      {"F: void(pause)", 4, "cannot be passed by value"},
      {"\"F: void()", 11, "closing quote"},
      {"\"\\n\": void()", 2, "two hex digits"},
      {"F: constant uint8 256", 19, "does not fit uint8"},
      {"F: constant int x", 17, "a number"},
      {"F: constant bool 1", 18, "true or false"},
      {"F: variable void", 17, "cannot be void"},
      {"F: variable void[2]", 20, "need a size"},
      {"F: buffer 999999999", 11, "limits.bufferBytes"},
      {"F: builtin Yield", 12, "built-in"},
      {"F: variable int" + test::Repeated("*", 300), 215, "nests too deeply"},
      {"F: void(" + test::Repeated("function<void(", 10000), 2794, "nests too deeply"},
      {"Known: table", 1, "listed twice"},
      {"class Big: size 4", 1, "listed twice"},
      {"class Loop: size 4, base Loop", 30, "its own base"},
      {"class Odd", 10, "expected ':'"},
  };
  for (const auto& wrong : cases) {
    CAPTURE(wrong.line.substr(0, 40));
    const Reader reader("class Big: size 64\nKnown: int()\n" + wrong.line + "\nFine: int()\n");
    CHECK_FALSE(reader.ok);
    REQUIRE(reader.diagnostics.size() == 1);
    CHECK(reader.diagnostics[0].line == 3);
    CHECK(reader.diagnostics[0].column == wrong.column);
    CHECK(reader.diagnostics[0].message == Has(wrong.part));
  }
}

TEST_CASE("an API file says what a std::vector or a map holds") {
  // Later releases must go on reading this file.
  Reader reader(*detail::ReadFromDisk("tests/runner/containers.api", 1 << 20));
  REQUIRE_MESSAGE(reader.ok, Messages(reader));
  CHECK(reader.CompileDaedalus("edition 2; func int F() { return Stock([1])[\"a\"][0] + Near(1).Length; }"));
  CHECK(reader.CompileDaedalus("edition 2; func void F() { Stock([\"a\"]); }").Error().message ==
        Has("expected int, but got string"));
  CHECK(reader.CompileDaedalus("edition 2; func void F() { Grow([1]); }").Error().message == Has("crosses by copy"));

  test::Host host(Backend::Interpreter);
  host.Register("Stock", [](const std::vector<std::vector<Spot*>>&) { return std::map<std::string, double>(); });
  const std::string text = host.ApiText();
  CHECK(text == Has(", keys string, items double\n"));
  CHECK(Reader(text).ApiText() == text);
  CHECK(Messages(Reader("class A: size 8, items A")) == Has("a container or trivial class of an earlier line"));
  CHECK(Messages(Reader("class A: size 8, keys float, items int")) == Has("a key is an integer"));
}

TEST_CASE("an API file holds the host's classes, values, overloads and smart pointers") {
  world::Game game(Backend::Interpreter);
  game.RegisterOverload("Spawn", [](const world::Vec3&) { return std::shared_ptr<world::Entity>(); });
  game.RegisterOverload("Spawn", [](const std::vector<world::Vec3>&, int) { return std::weak_ptr<world::Boss>(); });
  const std::string text = game.ApiText();
  CHECK(Reader(text).ApiText() == text);
  // Later releases must go on reading this file.
  for (const std::string& file : {text, *detail::ReadFromDisk("tests/runner/host_types.api", 1 << 20)}) {
    Reader reader(file);
    REQUIRE_MESSAGE(reader.ok, Messages(reader));
    const auto check = [&](const std::string& body) {
      return reader.CompileDaedalus("edition 2; func void F() {" + body + "}").Error().message;
    };
    CHECK(check("var boss = Spawn(Vec3() * 2) as Boss; boss.health += Spawn([Vec3()], 1).rage; Assert(Box() == Box());")
              .empty());
    CHECK(check("Hero.id = 1;") == Has("the host's field is const"));
    CHECK(check("Hero.Hurt(\"a\");") == Has("no 'Hurt' takes"));
    CHECK(reader.Compile("Entity.Hurt(Hero, 1, \"why\")"));
  }
  CHECK(Messages(Reader("class A: size 8\nobject A: A\nmethod A.F: int()")) == Has("wrong number of parameters"));
  CHECK(Messages(Reader("class A: size 8, trivial\ntype A: A, align 3")) == Has("a power of two"));
  CHECK(Messages(Reader("class A: size 8, shared int")) == Has("a pointer to a class"));
}

TEST_CASE("an API file carries help texts and the names of parameters") {
  // Later releases must go on reading this file.
  const std::string text = *detail::ReadFromDisk("tests/runner/described.api", 1 << 20);
  Reader reader(text);
  REQUIRE_MESSAGE(reader.ok, Messages(reader));
  CHECK(reader.ApiText() == text);
  CHECK(reader.Compile("Give(\"a\", Give)").Error().message == Has("(how many)"));
  CHECK(Messages(Reader("describe Nobody: \"\"")) == Has("no such name"));
  CHECK(Messages(Reader("F: int()\ndescribe F: \"\", extra")) == Has("only 0 parameters"));
}
