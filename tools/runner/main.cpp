// The scriptengine command.
#include <cstdio>
#include <iostream>
#include <string>
#include <vector>

#include "command_line.h"
#include "support/files.h"

// Only Windows' wide arguments can hold every file name.
#ifdef _WIN32
int wmain(int count, wchar_t** arguments) {
  std::vector<std::string> words;
  for (int index = 1; index < count; ++index) words.push_back(scriptengine::detail::PathText(arguments[index]));
#else
int main(int count, char** arguments) {
  const std::vector<std::string> words(arguments + 1, arguments + count);
#endif
  const auto line = runner::ReadCommandLine(words);
  if (!line) {
    std::cerr << "scriptengine: " << scriptengine::detail::Escaped(line.Error().message)
              << "\nTry 'scriptengine --help'.\n";
    return runner::kWrongUsage;
  }
  const int status = line->command(*line);
  if (std::cout.flush() && std::fflush(stdout) == 0 && !std::ferror(stdout)) return status;
  std::cerr << "scriptengine: cannot write to standard output\n";
  return runner::kScriptError;
}
