// The runner's arguments, and its commands. Each command gives the exit status.
#pragma once

#include <string>
#include <vector>

#include "ScriptEngine.h"

namespace runner {

constexpr int kSuccess = 0;
constexpr int kScriptError = 1;
constexpr int kWrongUsage = 2;

struct CommandLine;
using CommandFunction = int (*)(const CommandLine&);

struct CommandLine {
  CommandFunction command = nullptr;
  scriptengine::Options options;
  std::string api;
  std::string profile;
  std::string coverage;
  bool json = false;
  bool watch = false;
  std::vector<std::string> files;
};

// The failure says what is wrong with the usage.
scriptengine::Result<CommandLine> ReadCommandLine(const std::vector<std::string>& words);

int Run(const CommandLine& line);
int Dump(const CommandLine& line);
int Inspect(const CommandLine& line);
int Check(const CommandLine& line);
int Disassemble(const CommandLine& line);
int CheckProject(const CommandLine& line);
int ServeLanguage(const CommandLine& line);
int ServeDebugger(const CommandLine& line);

}  // namespace runner
