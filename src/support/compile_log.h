// Collects what one compile has to say. Every error and warning goes to the handler as it is found; the first error
// is also the compile's result. While a log exists, the host's floating-point modes are set aside.
#pragma once

#include <optional>
#include <string>
#include <utility>

#include "support/float_modes.h"
#include "support/memory.h"
#include "support/reporter.h"
#include "support/sources.h"

namespace scriptengine::detail {

class CompileLog {
 public:
  CompileLog(const Sources& sources, const Reporter& reporter, Memory& memory)
      : sources_(sources), reporter_(reporter), memory_(memory), memoryWatch_(memory) {
    MemoryReserve::Refill();
  }

  // Runs the work of a compile. If the process runs out of memory in it, that is the compile's error.
  template <class Work>
  void Guard(Work&& work) {
    if (!WithinSystemMemory(work)) OutOfMemory();
  }

  // Runs the host's own code, such as a file loader, under the host's floating-point modes.
  template <class Call>
  auto AsHost(Call&& call) {
    const DefaultFloatModes::Suspension suspension(floatModes_);
    return call();
  }

  SCRIPTENGINE_COLD void Error(Position position, std::string message, ErrorKind kind = ErrorKind::Compile) {
    Error(position, Fail(kind, std::move(message)));
  }

  // A failure that has a place of its own keeps it. One about a limit or memory ends the compile.
  SCRIPTENGINE_COLD void Error(Position position, Failure failure) {
    if (stopped_) return;
    Diagnostic& diagnostic = DiagnosticOf(failure);
    if (diagnostic.file.empty()) sources_.Locate(diagnostic, position);
    if (++errors_ == kMostErrors) diagnostic.message += " (too many errors; stopping here)";
    const bool stops = diagnostic.kind == ErrorKind::Limit || diagnostic.kind == ErrorKind::Memory;
    failure = AsHost([&] { return reporter_.Report(std::move(failure)); });
    if (!first_) first_ = std::move(failure);
    stopped_ = stops || errors_ >= kMostErrors;
  }

  SCRIPTENGINE_COLD void Warning(Position position, std::string message) {
    if (stopped_ || !showsWarnings || ++warnings_ > kMostWarnings) return;
    Diagnostic diagnostic;
    diagnostic.message = std::move(message);
    if (warnings_ == kMostWarnings) diagnostic.message += " (too many warnings; no more are shown)";
    diagnostic.severity = Severity::Warning;
    diagnostic.kind = ErrorKind::Compile;
    sources_.Locate(diagnostic, position);
    AsHost([&] { reporter_.Report(diagnostic); });
  }

  SCRIPTENGINE_COLD void OutOfMemory(Position position = kNowhere) { Error(position, memory_.Exhausted()); }

  // Whether to give up. A compiler asks at each statement, which is also how it notices refused memory. That may
  // collect, so whatever the compiler holds of the heap must be reachable.
  bool Stopped() {
    if (!stopped_ && SCRIPTENGINE_UNLIKELY(memoryWatch_.IsExhausted())) OutOfMemory();
    return stopped_;
  }
  bool Failed() { return Stopped() || first_.has_value(); }
  // Whether a warning would still be shown, for those that are costly to word.
  bool WantsWarnings() const { return warnings_ < kMostWarnings; }
  // Whether to look for the name that a misspelt one meant. Each search reads every name, so only the first few do.
  bool WantsSuggestions() const { return errors_ + warnings_ < kMostSuggestions; }
  // The first error, already reported. Only if Failed.
  Failure FirstError() const { return *first_; }

  bool showsWarnings = true;

 private:
  static constexpr int kMostErrors = 50;
  static constexpr int kMostWarnings = 1000;
  static constexpr int kMostSuggestions = 100;

  const Sources& sources_;
  const Reporter& reporter_;
  const Memory& memory_;
  MemoryWatch memoryWatch_;
  DefaultFloatModes floatModes_;
  std::optional<Failure> first_;
  int errors_ = 0;
  int warnings_ = 0;
  bool stopped_ = false;
};

}  // namespace scriptengine::detail
