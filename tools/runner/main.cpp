// The scriptengine command.
#include <filesystem>
#include <iostream>
#include <string>
#include <vector>

#include "command_line.h"

// Only Windows' wide arguments can hold every file name.
#ifdef _WIN32
int wmain(int count, wchar_t** arguments) {
  std::vector<std::string> words;
  for (int index = 1; index < count; ++index) {
    const auto word = std::filesystem::path(arguments[index]).u8string();
    words.emplace_back(word.begin(), word.end());
  }
#else
int main(int count, char** arguments) {
  const std::vector<std::string> words(arguments + 1, arguments + count);
#endif
  const auto line = runner::ReadCommandLine(words);
  if (!line) {
    std::cerr << "scriptengine: " << line.Error().message << "\nTry 'scriptengine --help'.\n";
    return runner::kWrongUsage;
  }
  const int status = line->command(*line);
  if (std::cout.flush() && std::fflush(stdout) == 0 && !std::ferror(stdout)) return status;
  std::cerr << "scriptengine: cannot write to standard output\n";
  return runner::kScriptError;
}
