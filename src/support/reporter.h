// Makes failures and hands each to the host's diagnostic handler exactly once.
#pragma once

#include <cstdio>
#include <exception>
#include <functional>
#include <string>
#include <utility>

#include "support/config.h"
#include "support/result.h"

namespace scriptengine::detail {

inline Failure Fail(Diagnostic diagnostic) { return Access::Adopt(new Fault{std::move(diagnostic)}); }

// Runs host code, and gives what it throws to `caught` as a Failure.
template <class Body, class Caught>
SCRIPTENGINE_ALWAYS_INLINE void Catching(Body&& body, [[maybe_unused]] Caught&& caught) {
#if SCRIPTENGINE_EXCEPTIONS
  try {
    body();
  } catch (const std::exception& exception) {
    caught(Fail(ErrorKind::Exception, exception.what()));
  } catch (...) {
    if (!std::current_exception()) throw;  // Not a C++ exception: the thread is being cancelled.
    caught(Fail(ErrorKind::Exception, "a host function threw something that is not a std::exception"));
  }
#else
  body();
#endif
}

class Reporter {
 public:
  using Handler = std::function<void(const Diagnostic&)>;

  void SetHandler(Handler handler) { handler_ = std::move(handler); }

  void Report(const Diagnostic& diagnostic) const {
    if (!handler_) return Print(diagnostic);
    const Handler handler = handler_;  // It may replace itself.
    ++reporting_;
    Catching([&] { handler(diagnostic); }, [&](const Failure&) { Print(diagnostic); });
    --reporting_;
  }

  // True while the host's handler runs.
  bool Busy() const { return reporting_ > 0; }

  // Reports the failure unless that has been done, and gives it back for the caller to return.
  Failure Report(Failure failure) const {
    Fault& fault = *Access::FaultOf(failure);
    if (!std::exchange(fault.reported, true)) Report(fault.diagnostic);
    return failure;
  }

 private:
  static void Print(const Diagnostic& diagnostic) {
    const std::string text = diagnostic.ToString() + '\n';
    std::fwrite(text.data(), 1, text.size(), stderr);
  }

  Handler handler_;
  mutable int reporting_ = 0;
};

// With the engine gone there is no handler, so this one goes to stderr.
inline Failure EngineGone() {
  return Reporter().Report(Fail(ErrorKind::Usage, "this handle is empty, or its engine has been closed"));
}

}  // namespace scriptengine::detail
