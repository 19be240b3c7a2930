// API files: what an engine writes, and that the runner's reader makes of it an engine that compiles alike.
#include <filesystem>
#include <limits>

#include "runner/api_reader.h"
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
}  // namespace api

struct Spot {
  float x;
  float y;
};

namespace {

// An engine that has read an API file.
struct Reader : runner::ApiStore, test::Host {
  explicit Reader(std::string_view text) : Host(Backend::Interpreter) {
    runner::ClearGlobals(*this);
    ok = runner::ReadApi(*this, *this, text, "game.api");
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
