// Colours the parts of a diagnostic's text: its place, its severity and its caret.
#include "terminal.h"

#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <string>

#ifdef _WIN32
#include <windows.h>
#else
#include <unistd.h>
#endif

namespace runner {
namespace {

bool ShowsColour() {
#ifdef _WIN32
  HANDLE console = GetStdHandle(STD_ERROR_HANDLE);
  DWORD mode = 0;
  return GetConsoleMode(console, &mode) && SetConsoleMode(console, mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
#else
  return isatty(fileno(stderr)) != 0;
#endif
}

bool WantsColour() {
  const char* refusal = std::getenv("NO_COLOR");
  const char* terminal = std::getenv("TERM");
  return (!refusal || *refusal == '\0') && (!terminal || std::string(terminal) != "dumb") && ShowsColour();
}

std::string Coloured(const scriptengine::Diagnostic& diagnostic, std::string text) {
  const bool warns = diagnostic.severity == scriptengine::Severity::Warning;
  const std::string severity = warns ? "warning:" : "error:";
  if (const std::size_t caret = text.rfind('^'); diagnostic.line > 0 && caret != std::string::npos) {
    text.replace(caret, 1, "\033[1;32m^\033[0m");
  }
  const std::size_t at = text.find(severity, diagnostic.file.size());
  return "\033[1m" + text.replace(at, severity.size(), (warns ? "\033[35m" : "\033[31m") + severity + "\033[0m");
}

}  // namespace

void Show(const scriptengine::Diagnostic& diagnostic) {
  std::fflush(stdout);  // So that a log of both streams is in order.
  std::cerr << (WantsColour() ? Coloured(diagnostic, diagnostic.ToString()) : diagnostic.ToString()) + '\n';
}

}  // namespace runner
