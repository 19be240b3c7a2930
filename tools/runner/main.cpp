// The scriptengine command.
#include <iostream>

#include "command_line.h"

int main(int count, char** arguments) {
  const auto line = runner::ReadCommandLine({arguments + 1, arguments + count});
  if (!line) {
    std::cerr << "scriptengine: " << line.Error().message << "\nTry 'scriptengine --help'.\n";
    return runner::kWrongUsage;
  }
  const int status = line->command(*line);
  if (std::cout.flush() && std::fflush(stdout) == 0 && !std::ferror(stdout)) return status;
  std::cerr << "scriptengine: cannot write to standard output\n";
  return runner::kScriptError;
}
