// Reads the runner's arguments with CLI11, which only this file includes. One table says which options each command
// takes.
#include "command_line.h"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <iostream>
#include <map>
#include <string_view>

#include "sources.h"
#include "support/text.h"

namespace runner {
namespace {

using scriptengine::Backend;
using scriptengine::Fail;
using scriptengine::Result;
using scriptengine::detail::Join;

int ShowHelp(const CommandLine&) {
  std::cout << R"(Usage:
  scriptengine run [--backend B] [--lenient] [--watch] [--profile FILE.json] [--coverage FILE.info] FILE
      Run a script with the standard functions. For Daedalus it calls main, and then runs the tasks.
  scriptengine check [--api FILE] [--json] [--lenient] [FILE|FOLDER...]
      Compile each file, or the .seq files of a folder together, and report the errors. Nothing is run.
      With no file it checks the project of the nearest scriptengine.json.
  scriptengine disasm [--api FILE] [--backend B] [--lenient] FILE
      Show the IR and the machine code under their source lines.
  scriptengine dump [--api FILE.d] [--backend B] [--lenient] FILE
      Create the instances of a Daedalus program and print their members.
  scriptengine inspect SAVE
      Print a saved game as JSON.
  scriptengine lsp
      Serve the Language Server Protocol on standard input and output.
  scriptengine dap
      Serve the Debug Adapter Protocol on standard input and output.
  scriptengine --help | --version

A FILE that ends in .d or .src is Daedalus; any other is a call-sequence script. - is standard input.

Options:
  --api FILE   the host's names, in place of the standard functions: what Engine::ApiText gave, or a .d file
  --json       print the diagnostics as one JSON document, on stdout
  --backend B  auto (the default), jit or interpreter
  --lenient    accept, with a warning, what old scripts got away with: unknown names in a sequence,
               and in Daedalus the constructs that only the games' compiler took
  --watch      reload and run again each time a file of the script is saved
  --profile F  print the costliest functions, and write a flame graph in speedscope's format
  --coverage F write how often each line has run, in lcov's format

Exit status: 0 on success, 1 for an error in a script, 2 for wrong usage.
Diagnostics go to stderr, in colour on a terminal unless NO_COLOR is set or TERM is dumb.
)";
  return kSuccess;
}

int ShowVersion(const CommandLine&) {
  std::cout << "scriptengine " << scriptengine::kVersion << '\n';
  return kSuccess;
}

struct Command {
  std::string_view name;
  CommandFunction function;
  std::vector<std::string_view> options;
  std::size_t mostFiles;
};

const Command kCommands[] = {
    {"run", Run, {"--backend", "--lenient", "--watch", "--profile", "--coverage"}, 1},
    {"check", Check, {"--api", "--json", "--lenient"}, SIZE_MAX},
    {"disasm", Disassemble, {"--api", "--backend", "--lenient"}, 1},
    {"dump", Dump, {"--api", "--backend", "--lenient"}, 1},
    {"inspect", Inspect, {}, 1},
    {"lsp", ServeLanguage, {"--stdio"}, 0},  // Many clients add that flag.
    {"dap", ServeDebugger, {}, 0},
};

// An app that keeps the words it does not know, so that the runner can word the complaint.
void Prepare(CLI::App& app) {
  app.set_help_flag();
  app.allow_extras();
  app.allow_windows_style_options(false);
  app.option_defaults()->take_last();
}

Result<> Parse(CLI::App& app, const std::vector<std::string>& words) {
  try {
    app.parse(std::vector<std::string>(words.rbegin(), words.rend()));  // CLI11 takes them from the back.
    return {};
  } catch (const CLI::ArgumentMismatch&) {
    return Fail(words.back() + " needs a value");  // An option takes whatever word follows, so it was the last.
  } catch (const CLI::ParseError& error) {
    return Fail(error.what());
  }
}

// --help and --version count anywhere, and whatever else is wrong.
CommandFunction ReadQuestion(const std::vector<std::string>& words) {
  CLI::App app;
  Prepare(app);
  const CLI::Option* help = app.add_flag("-h,--help");
  app.add_flag("--version");
  if (!Parse(app, words) || app.parse_order().empty()) return nullptr;
  return app.parse_order().front() == help ? ShowHelp : ShowVersion;
}

Result<> ReadOptionsAndFiles(const Command& command, const std::vector<std::string>& words, CommandLine& line) {
  CLI::App app;
  Prepare(app);
  std::string backend = "auto";
  app.add_option("FILE", line.files)->take_all();
  for (CLI::Option* option :
       {app.add_option("--api", line.api), app.add_option("--backend", backend),
        app.add_option("--profile", line.profile), app.add_option("--coverage", line.coverage), app.add_flag("--stdio"),
        app.add_flag("--json"), app.add_flag("--lenient"), app.add_flag("--watch")}) {
    if (std::count(command.options.begin(), command.options.end(), option->get_name()) == 0) app.remove_option(option);
  }
  if (Result<> parsed = Parse(app, words); !parsed) return parsed;
  for (const std::string& word : app.remaining()) {
    if (word != "--") return Fail(Join(command.name, " has no option '", word.substr(0, word.find('=')), "'"));
  }
  const std::map<std::string, bool*> flags = {
      {"--json", &line.json}, {"--lenient", &line.options.lenient}, {"--watch", &line.watch}};
  for (const CLI::Option* option : app.parse_order()) {
    const std::string name = option->get_name();
    if (option->nonpositional() && option->results().back().empty()) return Fail(name + " needs a value");
    if (flags.count(name) == 0) continue;
    if (option->results().back() != "true") return Fail(name + " takes no value");
    *flags.at(name) = true;
  }
  const std::map<std::string, Backend> backends = {
      {"auto", Backend::Auto}, {"jit", Backend::Jit}, {"interpreter", Backend::Interpreter}};
  if (backends.count(backend) == 0) return Fail("--backend is auto, jit or interpreter, not '" + backend + "'");
  line.options.backend = backends.at(backend);
  return {};
}

}  // namespace

Result<CommandLine> ReadCommandLine(const std::vector<std::string>& words) {
  CommandLine line;
  line.command = ReadQuestion(words);
  if (line.command) return line;
  if (words.empty()) return Fail("no command given");
  const Command* command = std::find_if(std::begin(kCommands), std::end(kCommands),
                                        [&](const Command& known) { return known.name == words[0]; });
  if (command == std::end(kCommands)) return Fail("unknown command '" + words[0] + "'");
  line.command = command->function;
  const Result<> read = ReadOptionsAndFiles(*command, {words.begin() + 1, words.end()}, line);
  if (!read) return read.Propagate();
  if (line.files.size() > command->mostFiles)
    return Fail(words[0] + (command->mostFiles > 0 ? " takes one file" : " takes no file"));
  if (line.command == Check && line.files.empty()) line.command = CheckProject;
  if (line.files.empty()) return command->mostFiles == 1 ? Result<CommandLine>(Fail(words[0] + " needs a file")) : line;
  if (line.watch && !(line.profile + line.coverage).empty()) return Fail("--watch never ends, so it writes no report");
  if (line.command == Dump && !IsDaedalus(line.files[0])) return Fail("dump takes a .d file or a .src list");
  if (line.watch && line.files[0] == "-") return Fail("--watch needs a file, not standard input");
  return line;
}

}  // namespace runner
