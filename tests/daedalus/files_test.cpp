// Lists of files, and files as people save them.
#include <filesystem>
#include <fstream>
#include <random>
#include <set>

#include "daedalus/program.h"

using namespace scriptengine;
using namespace test;

namespace {

Options ListingFrom(const Files& files) {
  Options options = ReadingFrom(files);
  options.files.list = [&files](const std::string& folder) -> Result<std::vector<std::string>> {
    std::set<std::string> names;
    for (const auto& [path, text] : files) {
      if (path.rfind(folder, 0) == 0)
        names.insert(path.substr(folder.size(), path.find('/', folder.size()) - folder.size()));
    }
    return std::vector<std::string>(names.rbegin(), names.rend());
  };
  return options;
}

std::string FilesOf(Backend backend, const Files& files, const char* first = "game/Main.src") {
  Host host(backend, ListingFrom(files));
  const Result<Module> module = host.CompileDaedalusFile(first);
  if (!module) return module.Error().file + ":" + std::to_string(module.Error().line) + ": " + module.Error().message;
  std::string names;
  for (const std::string& name : module->Files()) names += name + "|";
  return names;
}

}  // namespace

TEST_ON_BOTH("Daedalus: a list takes backslashes, any letter case, spaces, blank lines and comments") {
  const Files files = {
      {"game/Main.src", "\xEF\xBB\xBF// first\r\n\r\nSTORY\\my FILE.D \t\r\n  .\\b.d // second\r\n..\\Top.d"},
      {"game/Story/My file.d", ""},
      {"game/B.d", ""},
      {"top.d", ""}};
  CHECK(FilesOf(backend, files) == "game/Main.src|game/Story/My file.d|game/B.d|top.d|");
}

TEST_ON_BOTH("Daedalus: lists nest, each relative to itself, and a file reached twice is skipped") {
  const Files files = {{"game/Main.src", "ai\\Ai.SRC\nai\\A.D\nmain.src\nz.d"},
                       {"game/ai/ai.src", "a.d\n..\\z.d\n..\\Main.src"},
                       {"game/ai/a.d", "const int A = 1;"},
                       {"game/z.d", "const int Z = A;"}};
  CHECK(FilesOf(backend, files) == "game/Main.src|game/ai/ai.src|game/ai/a.d|game/z.d|");
}

TEST_ON_BOTH("Daedalus: wildcard matches are sorted by upper-cased name") {
  const Files files = {{"game/Main.src", "b_*x*.d\n*.D\nnone*.d"},
                       {"game/_a.d", ""},
                       {"game/B_1X2.d", ""},
                       {"game/a.d", ""},
                       {"game/B.d", ""},
                       {"game/c.d.bak", "?"}};
  CHECK(FilesOf(backend, files) == "game/Main.src|game/B_1X2.d|game/a.d|game/B.d|game/_a.d|");
}

TEST_ON_BOTH("Daedalus: a file that is missing or UTF-16 is named with the cause") {
  CHECK(FilesOf(backend, {{"game/Main.src", "\nabsent.d"}}) ==
        "game/Main.src:2: cannot read 'game/absent.d': not in the archive (the option 'lenient' would accept this)");
  const std::string wide("\xFF\xFEv\0a\0r\0", 8);
  CHECK(FilesOf(backend, {{"game/Main.src", "a.d"}, {"game/a.d", wide}}) ==
        Has("game/a.d:0: the file is saved as UTF-16"));
  CHECK(FilesOf(backend, {{"game/Main.src", wide}}) == Has("UTF-16"));
}

TEST_ON_BOTH("Daedalus: bytes of any code page pass through names and strings") {
  Host host(backend);
  Module module = Load(host, "const string \xE8\xEC\xFF = \"\xCF\xF0\xE8\xFF\x85\r\n\";\x1A");
  CHECK(Must(module.Get<std::string>("\xE8\xEC\xFF")) == "\xCF\xF0\xE8\xFF\x85\r\n");
  CHECK(Load(host, "").Symbols().empty());
}

TEST_ON_BOTH("Daedalus: one missing semicolon in 1,200 files gives one error") {
  Files files = {{"all.src", "*.d"}};
  for (int index = 0; index < 1200; ++index) {
    const std::string name = std::to_string(index);
    files[name + ".d"] =
        "func int F" + name + "() {\nvar int n" + (index == 700 ? "" : ";") + "\nn = F700(); return n; };";
  }
  Host host(backend, ListingFrom(files));
  CHECK(host.CompileDaedalusFile("all.src").Error().ToString() ==
        "700.d:2:10: error: expected ';'\nvar int n\n         ^");
  CHECK(host.diagnostics.size() == 1);
}

TEST_ON_BOTH("Daedalus: a list on disk, in a folder whose name is not ASCII") {
  namespace fs = std::filesystem;
  const std::string root = "daedalus_test_" + std::to_string(std::random_device()());
  const fs::path folder = fs::temp_directory_path() / root;
  fs::create_directories(folder / fs::u8path("Папка"));
  std::ofstream(folder / "main.src") << "Папка\\*.D\n";
  std::ofstream(folder / fs::u8path("Папка/сцена.d")) << "const int N = 3;";
  Host host(backend);
  const Result<Module> module = host.CompileDaedalusFile((folder / "main.src").generic_u8string());
  fs::remove_all(folder);
  CHECK(Must(Must(module).Get<int>("N")) == 3);
}
