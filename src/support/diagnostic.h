// An error or a warning as the host sees it. It owns all its text, so it outlives the script and the engine.
#pragma once

#include <string>
#include <vector>

namespace scriptengine {

/// Whether a diagnostic stopped what was asked for.
enum class Severity { Error, Warning };

/// What went wrong, for hosts that treat the cases differently.
enum class ErrorKind {
  Compile,      ///< The source is wrong.
  Runtime,      ///< A script or a host function failed.
  Exception,    ///< A host function threw.
  Budget,       ///< The run used up Options::budget.
  Interrupted,  ///< Engine::Interrupt stopped the run.
  Limit,        ///< One of Options::limits other than memory was passed.
  Memory,       ///< The memory limit was reached, or the allocator refused.
  File,         ///< A file could not be read.
  Usage,        ///< The host misused the API.
};

/// One call that was in progress when a run failed.
struct BacktraceFrame {
  std::string function;  ///< The label or Daedalus function; empty at the top level of a script.
  std::string file;
  int line = 0;
  int omittedAfter = 0;  ///< How many calls were left out between this frame and the next.
};

/// A message with its place. Lines and columns count from 1; 0 means that there is no place in a source.
struct Diagnostic {
  std::string file;
  int line = 0;
  int column = 0;
  std::string message;
  Severity severity = Severity::Error;
  ErrorKind kind = ErrorKind::Runtime;
  std::string sourceLine;                 ///< The text of the line; of a very long one, the part around the column.
  int caretOffset = 0;                    ///< The byte of sourceLine that the column refers to.
  std::vector<BacktraceFrame> backtrace;  ///< Innermost call first.

  /// "file:line:column: error: message", then the source line, a caret and the backtrace.
  std::string ToString() const;
};

}  // namespace scriptengine
