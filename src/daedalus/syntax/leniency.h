// Reports a construct that only the games' own compiler took. The compile goes on in the same way with and without
// Options::lenient, so the option decides nothing but whether the report is a warning or an error.
#pragma once

#include <string_view>

#include "support/compile_log.h"

namespace scriptengine::detail::daedalus {

class Leniency {
 public:
  // Without a log it says nothing.
  Leniency(const Options& options, CompileLog* log) : isOn_(options.lenient), log_(log) {}

  bool IsOn() const { return isOn_; }

  // `problem` says what is wrong, and `effect` what the construct does if it is accepted.
  SCRIPTENGINE_COLD void Report(Position position, std::string_view problem, std::string_view effect,
                                ErrorKind kind = ErrorKind::Compile) const {
    if (!log_) return;
    if (isOn_) return log_->Warning(position, Join(problem, "; ", effect));
    log_->Error(position, Join(problem, " (the option 'lenient' would accept this)"), kind);
  }

 private:
  bool isOn_;
  CompileLog* log_;
};

}  // namespace scriptengine::detail::daedalus
