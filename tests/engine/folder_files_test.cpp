// Engine::CompileFolder, on disk and through a loader.
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <random>

#include "daedalus/program.h"

using namespace scriptengine;
using test::Has;
using test::Must;
using test::Why;

namespace {

using Names = std::vector<std::string>;

// A loader that does not mark its folders, and that cannot list anything else.
Options Archive(const test::Files& files) {
  Options options = test::ReadingFrom(files);
  options.files.list = [&files](const std::string& folder) -> Result<Names> {
    Names names;
    for (auto file = files.lower_bound(folder); file != files.end() && file->first.rfind(folder, 0) == 0; ++file) {
      names.push_back(file->first.substr(folder.size(), file->first.find('/', folder.size()) - folder.size()));
    }
    if (names.empty()) return Fail("no such folder");
    return names;
  };
  return options;
}

std::string OutputOf(test::Host& host, const char* name) {
  host.printed.clear();
  const Result<> result = host.Run(name);
  return result ? host.printed : result.Error().message;
}

std::string FilesOf(const test::Host& host) {
  std::string files;
  for (const Diagnostic& diagnostic : host.diagnostics) files += diagnostic.file + ' ';
  return files;
}

struct TemporaryFolder {
  TemporaryFolder() { std::filesystem::create_directory(path); }
  ~TemporaryFolder() { std::filesystem::remove_all(path); }

  void Save(const char* name, const char* text) const {
    std::filesystem::create_directories((path / name).parent_path());
    std::ofstream(path / name) << text;
  }

  std::filesystem::path path =
      std::filesystem::temp_directory_path() / ("scriptengine-folder-" + std::to_string(std::random_device()()));
};

constexpr const char* kCounter = "N {0} Set_p(N, Add(N, 1)) Print(N)";

}  // namespace

TEST_ON_BOTH("a folder on disk gives its scripts their relative paths as names") {
  const TemporaryFolder folder;
  folder.Save("main.seq", "poster/title() Print(2)");
  folder.Save("poster/title.SEQ", "Print(1)");
  folder.Save("poster/deep.seq/a.b.seq", "");
  folder.Save("notes.txt", "Print(3)");
  folder.Save(".hidden.seq", "(");
  folder.Save(".git/x.seq", "(");
  test::Host host(backend);
  const Names names = {"main", "poster/deep.seq/a.b", "poster/title"};
  CHECK(Must(host.CompileFolder(folder.path.string())) == names);
  CHECK(OutputOf(host, "main") == "1\n2\n");
  CHECK(Must(host.CompileFolder(folder.path.string(), ".TXT")) == Names{"notes"});
  // Another spelling of the path is the same folder, so its names are not taken.
  folder.Save("poster/title.SEQ", "Print(4)");
  CHECK(Must(host.CompileFolder(folder.path.string() + "/poster/../")) == names);
  CHECK(OutputOf(host, "main") == "4\n2\n");
  CHECK(OutputOf(host, "notes") == "3\n");

  for (const char* wrong : {"missing", "main.seq"}) {
    const auto result = host.CompileFolder((folder.path / wrong).string());
    CHECK(Why(result) == Has(std::string(wrong) + "/': "));
    CHECK(result.Error().kind == ErrorKind::File);
  }
  CHECK(Why(host.CompileFolder(folder.path.string(), "seq")) == Has("starts with a dot"));
  CHECK(host.diagnostics.size() == 3);
}

TEST_ON_BOTH("the scripts of a folder call each other in any order and in cycles, each with its own buffers") {
  const test::Files files = {{"s/a.seq", "N {0} Set_p(N, Add(N, 1)) Print(N) Less(N, 3) ReturnIfZero() z/b()"},
                             {"s/z/b.seq", "N {10} Set_p(N, Add(N, 1)) Print(N) a()"}};
  test::Host host(backend, Archive(files));
  CHECK(Must(host.CompileFolder("s")) == Names{"a", "z/b"});
  host.Collect();
  CHECK(OutputOf(host, "a") == "1\n11\n2\n12\n3\n");
}

TEST_ON_BOTH("a folder reports the errors of every file, and registers nothing") {
  const test::Files files = {{"s/a.seq", "\nDance()"}, {"s/good.seq", "a()"}, {"s/Print.seq", ""},
                             {"s/twin.SEQ", ""},       {"s/twin.seq", ""},    {"s/z.seq", "Print("}};
  test::Host host(backend, Archive(files));
  const std::string before = host.ApiText();
  CHECK(Why(host.CompileFolder("s")) == "cannot register 'Print': that name is already taken");
  REQUIRE(FilesOf(host) == "s/Print.seq s/twin.seq s/a.seq s/z.seq ");
  CHECK(host.diagnostics[1].message == Has("'s/twin.SEQ' has the same name"));
  CHECK(host.diagnostics[2].line == 2);
  CHECK(host.ApiText() == before);
  CHECK(Why(host.CompileFolder("t")) == "cannot list 't/': no such folder");
}

TEST_ON_BOTH("a folder that is compiled again is reloaded, added to and pruned") {
  test::Files files = {{"s/count.seq", kCounter}, {"s/old.seq", "Print(0)"}, {"s/same.seq", "Print(Version)"}};
  test::Host host(backend, Archive(files));
  host.Register("Version", 1);
  Must(host.CompileFolder("s"));
  Script caller = host.Load("count()");
  CHECK(OutputOf(host, "count") == "1\n");

  // A file that has not changed is not compiled again, so it keeps what it was compiled against.
  host.Register("Version", 2);
  files["s/count.seq"] = "N {0} Print(N) fresh()";
  files["s/fresh.seq"] = "Print(7)";
  CHECK(Must(host.CompileFolder("s/")) == Names{"count", "fresh", "old", "same"});
  CHECK(OutputOf(host, "same") == "1\n");
  host.printed.clear();
  REQUIRE(caller.Run());
  CHECK(host.printed == "1\n7\n");

  files.erase("s/old.seq");
  CHECK(Must(host.CompileFolder("s")) == Names{"count", "fresh", "same"});
  CHECK(OutputOf(host, "old") == Has("no entry point named 'old'"));
  CHECK(OutputOf(host, "count") == "1\n7\n");
}

TEST_ON_BOTH("an update of a folder is all or nothing") {
  const test::Files first = {{"s/a.seq", "Print(1) b()"}, {"s/b.seq", "Print(2)"}, {"s/c.seq", "Print(3)"}};
  test::Files files = first;
  test::Host host(backend, Archive(files));
  Must(host.CompileFolder("s"));
  const std::string before = host.ApiText();

  files = {{"s/a.seq", "Print(10)"}, {"s/added.seq", ""}, {"s/c.seq", "Print("}};
  CHECK(host.CompileFolder("s").Error().file == "s/c.seq");

  // The file that calls the missing one has not changed.
  files = first;
  files.erase("s/b.seq");
  const auto orphaned = host.CompileFolder("s");
  CHECK(Why(orphaned) == Has("'b'"));
  CHECK(orphaned.Error().file == "s/a.seq");
  host.Collect();
  CHECK(host.ApiText() == before);
  CHECK(OutputOf(host, "a") == "1\n2\n");

  // A name that the host has taken over is the host's, whether the file stays or goes.
  files = first;
  host.Register("c", [&] { host.printed = "host"; });
  CHECK(Why(host.CompileFolder("s")) == Has("'c': that name is already taken"));
  files.erase("s/c.seq");
  CHECK(Must(host.CompileFolder("s")) == Names{"a", "b"});
  CHECK(OutputOf(host, "c") == "host");
}

TEST_ON_BOTH("a changed buffer that a folder would lose refuses the update, unless that is accepted") {
  test::Files files = {{"s/a.seq", kCounter}, {"s/b.seq", kCounter}, {"s/idle.seq", kCounter}, {"s/z.seq", ""}};
  test::Host host(backend, Archive(files));
  Must(host.CompileFolder("s"));
  REQUIRE((host.Run("a") && host.Run("b")));
  files = {{"s/a.seq", "Print(0)"}, {"s/z.seq", "Print(9)"}};
  CHECK(Why(host.CompileFolder("s")) == Has("'N' (it is no longer declared)"));
  REQUIRE(FilesOf(host) == "s/a.seq s/b.seq ");
  CHECK(host.diagnostics[1].message == Has("'N' (its file has gone)"));
  CHECK(OutputOf(host, "b") == "2\n");
  CHECK(OutputOf(host, "z") == "");

  host.diagnostics.clear();
  CHECK(Must(host.CompileFolder("s", ".seq", Losses::Accept)) == Names{"a", "z"});
  REQUIRE(FilesOf(host) == "s/a.seq s/b.seq ");
  CHECK(host.diagnostics[1].severity == Severity::Warning);
  CHECK(OutputOf(host, "z") == "9\n");
}

TEST_ON_BOTH("a folder that fails gives no type to a shared buffer") {
  test::Files files = {{"s/a.seq", "Set_p(Shared, 1.5)"}, {"s/b.seq", "Print("}};
  test::Host host(backend, Archive(files));
  REQUIRE(host.Load("NewVar_pi(\"Shared\", 8)").Run());
  CHECK_FALSE(host.CompileFolder("s"));
  CHECK(host.ApiText() == Has("Shared: buffer 8"));
  files["s/b.seq"] = "Print(Shared)";
  Must(host.CompileFolder("s"));
  REQUIRE(host.Run("a"));
  CHECK(OutputOf(host, "b") == "1.5\n");
}

TEST_ON_BOTH("a script may compile its own folder again, but a loader may not") {
  test::Files files = {{"s/a.seq", "Update() Print(1)"}};
  Options options = Archive(files);
  std::function<void()> onRead = [] {};
  options.files.read = [&, read = options.files.read](const std::string& path) { return onRead(), read(path); };
  test::Host host(backend, options);
  host.Register("Update", [&] { Must(host.CompileFolder("s")), host.Collect(); });
  Must(host.CompileFolder("s"));
  files = {{"s/b.seq", "Print(2)"}};
  CHECK(OutputOf(host, "a") == "1\n");
  CHECK(OutputOf(host, "b") == "2\n");

  files["s/c.seq"] = "";
  onRead = [&] {
    CHECK(Why(host.CompileFolder("s")) == Has("in the middle of its own compile"));
    host.Register("c", 1);
  };
  CHECK(Why(host.CompileFolder("s")) == Has("'c': that name is already taken"));
}

TEST_ON_BOTH("a loader whose folders have no end gets an error") {
  const test::Files files;
  Options options = test::ReadingFrom(files);
  test::Host unlisted(backend, options);
  CHECK(Why(unlisted.CompileFolder("s")) == Has("no list function"));
  options.files.list = [](const std::string&) { return Result<Names>(Names{"a", "b"}); };
  options.limits.nesting = 20;
  test::Host host(backend, options);
  CHECK(Why(host.CompileFolder("s")) == Has("limits.nesting is 20"));
  CHECK(host.diagnostics.size() == 1);
}

TEST_ON_BOTH("a folder is whole or absent, whichever allocation is refused") {
  const test::Files files = {{"s/a.seq", "N {1} Print(N) b()"}, {"s/b.seq", "Print(2)"}};
  bool succeeded = false;
  for (long granted = 0; !succeeded; ++granted) {
    long left = -1;  // While it is negative, nothing is refused.
    Options options = Archive(files);
    options.allocator = {[](void* user, std::size_t bytes) -> void* {
                           long& count = *static_cast<long*>(user);
                           return count == 0 ? nullptr : (count -= count > 0, std::malloc(bytes));
                         },
                         [](void*, void* block, std::size_t) { std::free(block); }, &left};
    test::Host host(backend, options);
    const std::string before = host.ApiText();
    left = granted;
    const auto result = host.CompileFolder("s");
    left = -1;
    succeeded = static_cast<bool>(result);
    if (!succeeded) {
      REQUIRE(result.Error().kind == ErrorKind::Memory);
      REQUIRE(host.ApiText() == before);
      Must(host.CompileFolder("s"));
    }
    REQUIRE(OutputOf(host, "a") == "1\n2\n");
  }
}
