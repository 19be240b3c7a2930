// Collects what one compile has to say. Every error and warning goes to the handler as it is found; the first error
// is also the compile's result.
#pragma once

#include <optional>
#include <string>
#include <utility>

#include "support/memory.h"
#include "support/reporter.h"
#include "support/sources.h"

namespace scriptengine::detail {

class CompileLog {
 public:
  CompileLog(const Sources& sources, const Reporter& reporter, const Memory& memory)
      : sources_(sources), reporter_(reporter), memory_(memory), overdraft_(memory) {}

  SCRIPTENGINE_COLD void Error(Position position, std::string message, ErrorKind kind = ErrorKind::Compile) {
    Error(position, Fail(kind, std::move(message)));
  }

  // A failure that has a place of its own keeps it. One about a limit or memory ends the compile.
  SCRIPTENGINE_COLD void Error(Position position, Failure failure) {
    if (stopped_) return;
    Diagnostic& diagnostic = DiagnosticOf(failure);
    if (diagnostic.file.empty()) sources_.Locate(diagnostic, position);
    stopped_ = diagnostic.kind == ErrorKind::Limit || diagnostic.kind == ErrorKind::Memory;
    if (++errors_ == kMostErrors) {
      diagnostic.message += " (too many errors; stopping here)";
      stopped_ = true;
    }
    failure = reporter_.Report(std::move(failure));
    if (!first_) first_ = std::move(failure);
  }

  SCRIPTENGINE_COLD void Warning(Position position, std::string message) {
    if (stopped_ || ++warnings_ > kMostWarnings) return;
    Diagnostic diagnostic;
    diagnostic.message = std::move(message);
    if (warnings_ == kMostWarnings) diagnostic.message += " (too many warnings; no more are shown)";
    diagnostic.severity = Severity::Warning;
    diagnostic.kind = ErrorKind::Compile;
    sources_.Locate(diagnostic, position);
    reporter_.Report(diagnostic);
  }

  SCRIPTENGINE_COLD void OutOfMemory(Position position = kNowhere) { Error(position, memory_.Exhausted()); }

  // Whether to give up. A compiler asks at each statement, which is also how it notices refused memory.
  bool Stopped() {
    if (SCRIPTENGINE_UNLIKELY(overdraft_) && !stopped_) OutOfMemory();
    return stopped_;
  }
  bool Failed() { return Stopped() || first_.has_value(); }
  // Whether a warning would still be shown, for those that are costly to word.
  bool WantsWarnings() const { return warnings_ < kMostWarnings; }
  // The first error, already reported. Only if Failed.
  Failure FirstError() const { return *first_; }

 private:
  static constexpr int kMostErrors = 50;
  static constexpr int kMostWarnings = 1000;

  const Sources& sources_;
  const Reporter& reporter_;
  const Memory& memory_;
  Overdraft overdraft_;
  std::optional<Failure> first_;
  int errors_ = 0;
  int warnings_ = 0;
  bool stopped_ = false;
};

}  // namespace scriptengine::detail
