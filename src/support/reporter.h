// Makes failures and hands each to the host's diagnostic handler exactly once.
#pragma once

#include <cstdio>
#include <functional>
#include <new>
#include <string>
#include <utility>

#include "support/config.h"
#include "support/host_guard.h"
#include "support/result.h"
#include "support/system_memory.h"

namespace scriptengine::detail {

inline Failure Fail(Diagnostic diagnostic) { return Access::OwnerOf(new Fault{std::move(diagnostic)}); }

class Reporter {
 public:
  using Handler = std::function<void(const Diagnostic&)>;

  void SetHandler(Handler handler) { handler_ = std::move(handler); }

  void Report(const Diagnostic& diagnostic) const {
    if (!handler_ || reporting_ >= kMostNested) return Print(diagnostic);
    const Handler handler = handler_;  // It may replace itself.
    ++reporting_;
    guard_.Call([&] { handler(diagnostic); }, [&](const Failure&) { Print(diagnostic); });
    --reporting_;
  }

  // The engine's guard. It lives here because every part that can call the host can also report.
  HostGuard& Guard() const { return guard_; }

  // Reports the failure unless that has been done, and gives it back for the caller to return.
  Failure Report(Failure failure) const {
    Fault& fault = *Access::FaultOf(failure);
    if (!std::exchange(fault.reported, true)) Report(fault.diagnostic);
    return failure;
  }

  // For a public call that fills containers. If the process itself runs out of memory, that is the call's failure.
  template <class Work>
  auto ReportingNoMemory(const Work& work) const -> decltype(work()) {
#if SCRIPTENGINE_EXCEPTIONS
    try {
      return work();
    } catch (const std::bad_alloc&) {
      // The report waits until the exception has been freed.
    }
    return Report(SystemMemoryExhausted());
#else
    return work();
#endif
  }

 private:
  // A handler hears of a failure that it causes itself. If handling that one fails as well, there would be no end.
  static constexpr int kMostNested = 2;

  static void Print(const Diagnostic& diagnostic) {
    const std::string text = diagnostic.ToString() + '\n';
    std::fwrite(text.data(), 1, text.size(), stderr);
  }

  Handler handler_;
  mutable HostGuard guard_;
  mutable int reporting_ = 0;
};

}  // namespace scriptengine::detail
