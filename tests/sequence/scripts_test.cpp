// Runs each file in tests/scripts on both back ends, as it is and as other editors would have saved it.
//
//   # expect: TEXT     the next line that is printed
//   # error: PART      an error on this line whose message holds PART; `# warning: PART` is the same
//   # lenient          as the first line, sets Options::lenient
//   <Case ...>         the script is run from the top and then from each such label, so a file can fail several times
#include <algorithm>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <sstream>

#include "sequence/library.h"

using namespace scriptengine;

namespace {

struct Expected {
  struct Message {
    int line;
    Severity severity;
    std::string part;
  };

  std::string printed;
  std::vector<Message> messages;
  std::vector<std::string> starts = {""};
};

Expected ReadExpectations(const std::string& source) {
  Expected expected;
  std::istringstream lines(source);
  int number = 0;
  for (std::string line; ++number, std::getline(lines, line);) {
    const auto after = [&](const std::string& mark) { return line.substr(line.find(mark) + mark.size()); };
    const auto has = [&](const char* mark) { return line.find(mark) != std::string::npos; };
    if (has("# expect: ")) expected.printed += after("# expect: ") + '\n';
    if (has("# error: ")) expected.messages.push_back({number, Severity::Error, after("# error: ")});
    if (has("# warning: ")) expected.messages.push_back({number, Severity::Warning, after("# warning: ")});
    if (line.rfind("<Case", 0) == 0) expected.starts.push_back(line.substr(1, line.find('>') - 1));
  }
  return expected;
}

std::string Replaced(const std::string& text, char from, const std::string& to) {
  std::string result;
  for (const char character : text) result += character == from ? to : std::string(1, character);
  return result;
}

void RunScript(Backend backend, const std::string& path, const std::string& source, const Expected& expected) {
  test::Host host(backend, {backend, source.find("# lenient") <= 3});
  const test::Library library(host);
  if (Result<Script> script = host.Compile(source, path)) {
    CHECK(script->UsedBackend() == backend);
    for (const std::string& label : expected.starts) script->Run(label);
  }
  CHECK(host.printed == expected.printed);
  std::stable_sort(host.diagnostics.begin(), host.diagnostics.end(),
                   [](const Diagnostic& left, const Diagnostic& right) { return left.line < right.line; });
  std::string all;
  for (const Diagnostic& diagnostic : host.diagnostics) all += diagnostic.ToString() + '\n';
  CHECK_MESSAGE(host.diagnostics.size() == expected.messages.size(), all);
  for (std::size_t index = 0; index < std::min(host.diagnostics.size(), expected.messages.size()); ++index) {
    CHECK(host.diagnostics[index].line == expected.messages[index].line);
    CHECK(host.diagnostics[index].severity == expected.messages[index].severity);
    CHECK(host.diagnostics[index].message == test::Has(expected.messages[index].part));
  }
}

void RunScripts(Backend backend, std::string (*save)(const std::string&)) {
  int files = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator("tests/scripts")) {
    if (entry.path().extension() != ".seq") continue;
    const std::string path = entry.path().generic_string();
    CAPTURE(path);
    std::ifstream file(path, std::ios::binary);
    const std::string source(std::istreambuf_iterator<char>(file), {});
    const Expected expected = ReadExpectations(source);
    REQUIRE(expected.printed.size() + expected.messages.size() > 0);
    RunScript(backend, path, save(source), expected);
    ++files;
  }
  CHECK(files > 0);
}

}  // namespace

TEST_ON_BOTH("script files do what their comments expect") {
  RunScripts(backend, [](const std::string& source) { return source; });
}

TEST_ON_BOTH("script files do the same with a BOM and CRLF") {
  RunScripts(backend, [](const std::string& source) { return "\xEF\xBB\xBF" + Replaced(source, '\n', "\r\n"); });
}

TEST_ON_BOTH("script files do the same with CR alone and no final line end") {
  RunScripts(backend,
             [](const std::string& source) { return Replaced(source.substr(0, source.size() - 1), '\n', "\r"); });
}

TEST_ON_BOTH("script files do the same with tabs around their lines and a code page in their comments") {
  RunScripts(backend, [](const std::string& source) { return Replaced(source, '\n', " \t# \xCF\xF0\xE8\xFF\n\t"); });
}
