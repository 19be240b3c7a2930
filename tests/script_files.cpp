// Reads what a script file expects, and saves the file in each way that editors do.
#include "script_files.h"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <sstream>

namespace test {
namespace {

using namespace scriptengine;

struct Expected {
  struct Message {
    int line;
    Severity severity;
    std::string part;
  };

  std::string printed;
  std::vector<Message> messages;
};

Expected ReadExpectations(const std::string& source, const std::string& comment) {
  Expected expected;
  std::istringstream lines(source);
  int number = 0;
  for (std::string line; ++number, std::getline(lines, line);) {
    const auto after = [&](const std::string& mark) {
      return line.substr(line.find(comment + mark) + (comment + mark).size());
    };
    const auto has = [&](const char* mark) { return line.find(comment + mark) != std::string::npos; };
    if (has(" expect: ")) expected.printed += after(" expect: ") + '\n';
    if (has(" error: ")) expected.messages.push_back({number, Severity::Error, after(" error: ")});
    if (has(" warning: ")) expected.messages.push_back({number, Severity::Warning, after(" warning: ")});
  }
  return expected;
}

std::string Replaced(const std::string& text, char from, const std::string& to) {
  std::string result;
  for (const char character : text) result += character == from ? to : std::string(1, character);
  return result;
}

void Compare(Transcript actual, const Expected& expected) {
  CHECK(actual.printed == expected.printed);
  std::stable_sort(actual.diagnostics.begin(), actual.diagnostics.end(),
                   [](const Diagnostic& left, const Diagnostic& right) { return left.line < right.line; });
  std::string all;
  for (const Diagnostic& diagnostic : actual.diagnostics) all += diagnostic.ToString() + '\n';
  CHECK_MESSAGE(actual.diagnostics.size() == expected.messages.size(), all);
  for (std::size_t index = 0; index < std::min(actual.diagnostics.size(), expected.messages.size()); ++index) {
    CHECK(actual.diagnostics[index].line == expected.messages[index].line);
    CHECK(actual.diagnostics[index].severity == expected.messages[index].severity);
    CHECK(actual.diagnostics[index].message == test::Has(expected.messages[index].part));
  }
}

}  // namespace

void CheckScriptFiles(const Language& language, Backend backend) {
  int files = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator("tests/scripts")) {
    if (entry.path().extension() != language.extension) continue;
    const std::string path = entry.path().generic_string();
    CAPTURE(path);
    std::ifstream file(path, std::ios::binary);
    const std::string source(std::istreambuf_iterator<char>(file), {});
    const Expected expected = ReadExpectations(source, language.comment);
    REQUIRE(expected.printed.size() + expected.messages.size() > 0);
    const auto check = [&](std::string_view saved, const std::string& text) {
      CAPTURE(saved);
      Compare(language.run(backend, path, text), expected);
    };
    check("as it is", source);
    check("with a BOM and CRLF", "\xEF\xBB\xBF" + Replaced(source, '\n', "\r\n"));
    check("with CR and no final line end", Replaced(source.substr(0, source.size() - 1), '\n', "\r"));
    check("with tabs and a code page", Replaced(source, '\n', " \t" + language.comment + " \xCF\xF0\xE8\xFF\n\t"));
    ++files;
  }
  CHECK(files > 0);
}

}  // namespace test
