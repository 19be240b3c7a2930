// Reads and generates the text of the workloads.
#include "sources.h"

#include <cstddef>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "contender.h"

namespace bench {

std::string Numbered(const std::string& pattern, int number) {
  const std::string digits = std::to_string(number);
  std::string text;
  for (const char character : pattern) character == '@' ? text += digits : text += character;
  return text;
}

std::string Repeated(const std::string& pattern, int count) {
  std::string text;
  for (int number = 0; number < count; ++number) text += Numbered(pattern, number);
  return text;
}

std::string SequenceSource(int calls) {
  std::ostringstream text;
  for (int place = 0; place < calls; ++place) {
    switch (place % 3) {
      case 0: text << "Move(" << WholeArgument(place) << ", 2, 3)"; break;
      case 1: text << "Hurt(hero, " << WholeArgument(place) << ")"; break;
      default: text << "Turn(" << RealArgument(place) << ", 1.5)";
    }
    text << '\n';
  }
  return text.str();
}

const std::vector<std::string>& RegisteredNames() {
  static const std::vector<std::string> names = [] {
    std::vector<std::string> made(kRegistrations);
    int number = 0;
    for (std::string& name : made) name = Numbered("Function@", number++);
    return made;
  }();
  return names;
}

std::string ReadProgram(const std::string& file) {
  std::ifstream stream(BENCH_FOLDER "/programs/" + file);
  if (!stream) Abandon("cannot read programs/" + file);
  std::ostringstream text;
  text << stream.rdbuf();
  return text.str();
}

std::vector<std::string> GameSources(Language language, int characters) {
  constexpr int kCharactersInFile = 1000;  // One Lua chunk can hold only so many functions.
  const std::string game = ReadProgram(language == Language::Ours ? "game.d.in" : "game.lua.in");
  const std::size_t first = game.find("%%\n");
  const std::size_t second = game.rfind("%%\n");
  const std::string character = game.substr(first + 3, second - first - 3);
  std::vector<std::string> files = {game.substr(0, first)};
  for (int number = 0; number < characters; ++number) {
    if (number % kCharactersInFile == 0) files.emplace_back();
    files.back() += Numbered(character, number);
  }
  files.push_back(Numbered(game.substr(second + 3), characters - 1));
  return files;
}

std::string Joined(const std::vector<std::string>& texts) {
  std::string joined;
  for (const std::string& text : texts) joined += text;
  return joined;
}

ScriptFolder::ScriptFolder(int files) : path_(std::filesystem::temp_directory_path() / "scripts-XXXXXX") {
  if (!mkdtemp(path_.data())) Abandon("cannot make " + path_);
  for (int number = 0; number < files; ++number) {
    std::ofstream file(path_ + Numbered("/part@.seq", number));
    file << Numbered("Move(@, 2, 3) Return()\n", number) << Numbered("<Next> part@()\n", (number + 1) % files);
    if (!file.flush()) Abandon("cannot write in " + path_);
  }
}

ScriptFolder::~ScriptFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace bench
