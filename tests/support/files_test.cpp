// Paths mean what the system means by them, and a list takes only the real scripts.
#include <sys/stat.h>

#include <filesystem>
#include <fstream>
#include <random>

#include "daedalus/program.h"
#include "support/files.h"
#include "support/folder_listing.h"

namespace {

namespace fs = std::filesystem;
using namespace scriptengine;
using namespace test;

// A fresh working folder, for as long as this lives.
class Scratch {
 public:
  Scratch() {
    fs::create_directories(root_);
    fs::current_path(root_);
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() {
    fs::current_path(before_);
    fs::remove_all(root_);
  }

  void Write(const std::string& path, const std::string& text = "") const {
    fs::create_directories((root_ / path).parent_path());
    std::ofstream(root_ / path, std::ios::binary) << text;
  }

 private:
  fs::path before_ = fs::current_path();
  fs::path root_ = fs::temp_directory_path() / ("files_test_" + std::to_string(std::random_device()()));
};

std::string FilesOf(Host& host, const std::string& list) {
  const Result<Module> module = host.CompileDaedalusFile(list);
  if (!module) return module.Error().message;
  std::string names;
  for (const std::string& name : module->Files()) names += name + "|";
  return names;
}

// It lists what lies directly in a folder, and marks no folder as one.
Options Archive(const Files& files) {
  Options options = ReadingFrom(files);
  options.files.list = [&files](const std::string& folder) -> Result<std::vector<std::string>> {
    std::vector<std::string> names;
    for (const auto& [path, text] : files) {
      if (path.rfind(folder, 0) != 0) continue;
      names.push_back(path.substr(folder.size(), path.find('/', folder.size()) - folder.size()));
    }
    return names;
  };
  return options;
}

TEST_ON_BOTH("files: a wildcard takes neither folders nor hidden files") {
  const Files files = {{"all.src", "*.d\n.h*.d"}, {"a.d", ""}, {"old.d/b.d", "?"}, {"._a.d", "?"}, {".#a.d", "?"},
                       {".hidden.d", ""}};
  Host archive(backend, Archive(files));
  CHECK(FilesOf(archive, "all.src") == "all.src|a.d|.hidden.d|");
  const Scratch scratch;
  for (const auto& [path, text] : files) scratch.Write(path, text);
  fs::create_directory("empty.d");
  Host disk(backend);
  CHECK(FilesOf(disk, "all.src") == "all.src|a.d|.hidden.d|");
  CHECK(FilesOf(disk, "empty.d") == Has("cannot read 'empty.d'"));
}

TEST_ON_BOTH("files: a std::filesystem::path names a file or a folder") {
  const Scratch scratch;
  scratch.Write("in/a.seq", "Print(1)");
  scratch.Write("in/b.d", "const int A = 1;");
  Host host(backend);
  CHECK(host.CompileFile(fs::path("in") / "a.seq"));
  CHECK(host.CompileDaedalusFile(fs::path("in") / "b.d"));
  CHECK(*host.CompileFolder(fs::path("in")) == std::vector<std::string>{"a"});
}

TEST_ON_BOTH("files: two names that differ only in letter case are two files") {
  Files files = {{"all.src", "*.d"}, {"ab.d", "const int A = 1;"}, {"Ab.d", "const int B = 1;"}};
  Host listing(backend, Archive(files));
  Host reading(backend, ReadingFrom(files));
  CHECK(FilesOf(listing, "all.src") == "all.src|Ab.d|ab.d|");
  files["all.src"] = "ab.d\nAb.d";
  CHECK(FilesOf(listing, "all.src") == "all.src|ab.d|Ab.d|");
  files["all.src"] = "ab.d\nAb.d\nAB.D";
  CHECK(FilesOf(reading, "all.src") == "all.src|ab.d|Ab.d|");
  CHECK(FilesOf(listing, "all.src") == Has("'AB.D' could be 'Ab.d' or 'ab.d'"));
}

TEST_ON_BOTH("files: a path to a server keeps its two separators") {
  const Files files = {{"all.src", "\\\\server\\share\\\\a.d"}, {"//server/share/a.d", ""}, {"//server/b.seq", ""}};
  Host host(backend, ReadingFrom(files));
  CHECK(FilesOf(host, "all.src") == "all.src|//server/share/a.d|");
  CHECK(host.Output(R"(Print(Compile_pp("//server/b.seq", "B")))") == "1\n");
}

TEST_ON_BOTH("files: a zero byte in a path is refused") {
  using namespace std::string_literals;
  const Scratch scratch;
  scratch.Write("a.d");
  scratch.Write("named.src", "a.d\0b.d"s);
  scratch.Write("matched.src", "*.d\0b"s);
  Host host(backend);
  CHECK(Why(host.CompileFile("a.d\0.seq"s)) == "cannot read a path with a zero byte after 'a.d'");
  for (const std::string& path : {"a.d\0"s, "named.src"s, "matched.src"s}) {
    CHECK(FilesOf(host, path) == Has("a zero byte"));
  }
}

TEST_ON_BOTH("files: Compile_pp turns to the working folder only if nothing of that name lies beside the script") {
  const Scratch scratch;
  scratch.Write("game/main.seq", R"(Print(Compile_pp("part.seq", "A"), Compile_pp("shared.seq", "B")))");
  fs::create_directory("game/part.seq");
  scratch.Write("part.seq");
  scratch.Write("shared.seq");
  Host host(backend);
  CHECK(Must(host.CompileFile("game/main.seq")).Run());
  CHECK(host.printed == "0 1\n");
  REQUIRE(host.diagnostics.size() == 1);
  CHECK(host.diagnostics[0].message == Has("cannot read 'game/part.seq'"));
}

TEST_ON_BOTH("files: Compile_pp looks beside its script after the working folder has changed") {
  const Scratch scratch;
  scratch.Write("game/main.seq", R"(Compile_pp("part.seq", "Part") Part())");
  scratch.Write("game/part.seq", R"(Compile_pp("last.seq", "Last") Last())");
  scratch.Write("game/last.seq", "Print(1)");
  scratch.Write("elsewhere/game/part.seq", "Print(2)");
  Host host(backend);
  Script script = Must(host.CompileFile("game/main.seq"));
  fs::current_path("elsewhere");
  CHECK(script.Run());
  CHECK(host.printed == "1\n");
}

TEST_ON_BOTH("files: a reload reads the same files after the working folder has changed") {
  const Scratch scratch;
  scratch.Write("game/a.seq", "Print(1)");
  scratch.Write("game/all.src", "*.d");
  scratch.Write("game/a.d", "const int N = 1;");
  scratch.Write("elsewhere/game/a.seq", "Print(0)");
  Host host(backend);
  Script script = Must(host.CompileFile("game/a.seq"));
  Module module = Must(host.CompileDaedalusFile("game/all.src"));
  fs::current_path("elsewhere");
  for (const int version : {2, 3}) {
    scratch.Write("game/a.seq", "Print(" + std::to_string(version) + ")");
    scratch.Write("game/a.d", "const int N = " + std::to_string(version) + ";");
    CHECK((script.Reload() && script.Run() && module.Reload()));
    CHECK(Must(module.Get<int>("N")) == version);
  }
  CHECK(host.printed == "2\n3\n");
  scratch.Write("game/a.seq", "Unknown()");
  CHECK(script.Reload().Error().file == "game/a.seq");
  CHECK(module.Files() == std::vector<std::string>{"game/all.src", "game/a.d"});
}

#ifndef _WIN32
TEST_ON_BOTH("files: a wildcard passes over a pipe, and two dots after a link lead above its target") {
  const Scratch scratch;
  scratch.Write("game/all.src", "*.d\nlink\\..\\b.d\nlink\\c.d\n..\\mods\\inner\\c.d");
  scratch.Write("game/b.d", "const int A = 1;");
  scratch.Write("mods/b.d", "const int B = 1;");
  scratch.Write("mods/inner/c.d", "const int C = 1;");
  fs::create_directory_symlink("../mods/inner", "game/link");
  REQUIRE(mkfifo("game/pipe.d", 0600) == 0);
  Host host(backend);
  CHECK(FilesOf(host, "game/all.src") == "game/all.src|game/b.d|game/link/../b.d|game/link/c.d|");
}
#endif

TEST_CASE("files: many patterns over a large folder compare a linear number of names") {
  constexpr std::size_t kCount = 2000;
  std::vector<std::string> names;
  for (std::size_t index = 0; index < kCount; ++index) names.push_back("f_" + std::to_string(index) + "_x.d");
  detail::FolderListing listing(names);
  std::size_t right = 0;
  for (std::size_t index = 0; index < kCount; ++index) {
    const std::string middle = "_" + std::to_string(index) + "_";
    for (const std::string& pattern : {"F" + middle + "*", "*" + middle + "X.D", "f*" + middle + "**.d"}) {
      const auto found = listing.Match(pattern);
      right += found.size() == 1 && found[0]->name == names[index];
    }
  }
  CHECK(right == 3 * kCount);
  CHECK(listing.NamesCompared() < 70 * kCount);
  CHECK(listing.Match("*").size() == kCount);
  CHECK(listing.Match("f_1_x.d*d").empty());
}

}  // namespace
