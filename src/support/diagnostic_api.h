// Turns a Diagnostic into the text that a compiler would print.
#pragma once

#include <string>

#include "support/config.h"
#include "support/diagnostic.h"
#include "support/text.h"

namespace scriptengine {
namespace detail {

// Tabs are repeated and UTF-8 characters count once, so that the caret stands under its column on a terminal.
SCRIPTENGINE_COLD inline std::string CaretLine(const Diagnostic& diagnostic) {
  const std::string_view before =
      std::string_view(diagnostic.sourceLine).substr(0, static_cast<std::size_t>(diagnostic.caretOffset));
  std::string caret;
  for (std::size_t at = 0; at < before.size(); at += CharacterLength(before.substr(at))) {
    caret += before[at] == '\t' ? '\t' : ' ';
  }
  return caret + '^';
}

}  // namespace detail

SCRIPTENGINE_API std::string Diagnostic::ToString() const {
  using detail::Escaped;
  using detail::Join;
  std::string text;
  if (!file.empty()) text = line > 0 ? Join(Escaped(file), ":", line, ":", column, ": ") : Join(Escaped(file), ": ");
  text += Join(severity == Severity::Error ? "error: " : "warning: ", Escaped(message, "\t\n"));
  if (!sourceLine.empty()) text += Join("\n", sourceLine, "\n", detail::CaretLine(*this));
  if (backtrace.size() < 2) return text;
  for (const BacktraceFrame& frame : backtrace) {
    text += Join("\n  at ", Escaped(frame.file), ":", frame.line, frame.function.empty() ? "" : " in ",
                 Escaped(frame.function));
    if (frame.omittedAfter > 0) text += Join("\n  ... ", frame.omittedAfter, " more calls");
  }
  return text;
}

}  // namespace scriptengine
