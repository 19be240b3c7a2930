// Reads the runner's arguments. One table says which options each command takes.
#include "command_line.h"

#include <algorithm>
#include <iostream>
#include <string_view>

#include "sources.h"

namespace runner {
namespace {

using scriptengine::Backend;
using scriptengine::Fail;
using scriptengine::Result;

int ShowHelp(const CommandLine&) {
  std::cout << R"(Usage:
  scriptengine run [--backend B] [--lenient] [--watch] FILE
      Run a script with the standard functions. For Daedalus it calls main.
  scriptengine check [--api FILE] [--json] [--lenient] FILE...
      Compile each file and report its errors. Nothing is run.
  scriptengine disasm [--api FILE] [--backend B] [--lenient] FILE
      Show the IR and the machine code under their source lines.
  scriptengine dump [--api FILE.d] [--backend B] FILE
      Create the instances of a Daedalus program and print their members.
  scriptengine --help | --version

A FILE that ends in .d or .src is Daedalus; any other is a call-sequence script. - is standard input.

Options:
  --api FILE   the host's names, in place of the standard functions: what Engine::ApiText gave, or a .d file
  --json       print the diagnostics as one JSON document, on stdout
  --backend B  auto (the default), jit or interpreter
  --lenient    leave out unknown calls and read unknown names as 0, with a warning
  --watch      reload and run again each time a file of the script is saved

Exit status: 0 on success, 1 for an error in a script, 2 for wrong usage.
Diagnostics go to stderr, in colour on a terminal unless NO_COLOR is set.
)";
  return kSuccess;
}

int ShowVersion(const CommandLine&) {
  std::cout << "scriptengine " << scriptengine::kVersion << '\n';
  return kSuccess;
}

struct Command {
  std::string_view name;
  int (*function)(const CommandLine&);
  std::vector<std::string_view> options;
  bool takesManyFiles;
};

const Command kCommands[] = {
    {"run", Run, {"--backend", "--lenient", "--watch"}, false},
    {"check", Check, {"--api", "--json", "--lenient"}, true},
    {"disasm", Disassemble, {"--api", "--backend", "--lenient"}, false},
    {"dump", Dump, {"--api", "--backend"}, false},
};

Result<> SetOption(CommandLine& line, const std::string& option, const std::string& value) {
  if (option == "--lenient") line.options.lenient = true;
  if (option == "--watch") line.watch = true;
  if (option == "--json") line.json = true;
  if (option == "--api") line.api = value;
  if (option != "--backend") return {};
  if (value != "auto" && value != "jit" && value != "interpreter") {
    return Fail("--backend is auto, jit or interpreter, not '" + value + "'");
  }
  line.options.backend = value == "auto" ? Backend::Auto : value == "jit" ? Backend::Jit : Backend::Interpreter;
  return {};
}

Result<> ReadOptionsAndFiles(const Command& command, const std::vector<std::string>& words, CommandLine& line) {
  bool optionsEnded = false;
  for (auto word = words.begin() + 1; word != words.end(); ++word) {
    if (optionsEnded || word->size() < 2 || word->front() != '-') {
      line.files.push_back(*word);
      continue;
    }
    optionsEnded = *word == "--";
    if (optionsEnded) continue;
    const std::size_t equals = word->find('=');
    const std::string option = word->substr(0, equals);
    if (std::count(command.options.begin(), command.options.end(), option) == 0) {
      return Fail(words[0] + " has no option '" + option + "'");
    }
    const bool takesValue = option == "--backend" || option == "--api";
    std::string value = equals == std::string::npos ? "" : word->substr(equals + 1);
    if (takesValue && equals == std::string::npos && word + 1 != words.end()) value = *++word;
    if (takesValue ? value.empty() : equals != std::string::npos) {
      return Fail(option + (takesValue ? " needs a value" : " takes no value"));
    }
    if (Result<> set = SetOption(line, option, value); !set) return set;
  }
  return {};
}

}  // namespace

Result<CommandLine> ReadCommandLine(const std::vector<std::string>& words) {
  CommandLine line;
  for (auto word = words.begin(); word != words.end() && *word != "--"; ++word) {
    line.command = *word == "--help" || *word == "-h" ? ShowHelp : *word == "--version" ? ShowVersion : nullptr;
    if (line.command) return line;
  }
  if (words.empty()) return Fail("no command given");
  const Command* command = std::find_if(std::begin(kCommands), std::end(kCommands),
                                        [&](const Command& known) { return known.name == words[0]; });
  if (command == std::end(kCommands)) return Fail("unknown command '" + words[0] + "'");
  line.command = command->function;
  if (const Result<> read = ReadOptionsAndFiles(*command, words, line); !read) return read.Propagate();
  if (line.files.empty()) return Fail(words[0] + " needs a file");
  if (line.files.size() > 1 && !command->takesManyFiles) return Fail(words[0] + " takes one file");
  if (line.command == Dump && !IsDaedalus(line.files[0])) return Fail("dump takes a .d file or a .src list");
  if (line.watch && line.files[0] == "-") return Fail("--watch needs a file, not standard input");
  return line;
}

}  // namespace runner
