// Calls functions on a thread, and carries their errors. An error stays pending while C functions return, and nothing
// is called meanwhile. So the first error of an inner call is also the first of each call around it, until PCall or the
// outermost operation takes it.
#pragma once

#include <cstddef>
#include <cstdint>

#include "support/config.h"
#include "support/reporter.h"
#include "values/thread.h"

namespace scriptengine::detail {

class StackCalls {
 public:
  StackCalls(Heap& heap, int depthLimit) : heap_(heap), depthLimit_(depthLimit) {}

  // Replaces a function and the arguments above it with the results; on failure, with nothing.
  bool Invoke(Thread& thread, int arguments, int results);
  // Calls a handler with two or three arguments, which are safe during it. Gives its first result, or nil.
  Value InvokeHandler(Thread& thread, const Value& handler, const Value& first, const Value& second,
                      const Value* third = nullptr);

  // How many C functions are running.
  int Depth() const { return depth_; }
  bool InsideCall() const { return depth_ > 0; }
  // Where on the native stack the innermost has been called, or 0.
  std::uintptr_t InnermostFrame() const { return frame_; }
  bool CanCall() const { return !fault_ && depth_ < depthLimit_; }

  bool Failing() const { return fault_ != nullptr; }
  // Each keeps an earlier error if there is one. `thrown` is what PCall is to leave, if not the message.
  void Record(const Failure& failure, const Value* thrown = nullptr);
  void RecordExhausted();
  Failure PeekError() const { return Access::OwnerOf(CopyFault(*fault_)); }
  Failure TakeError();
  // Takes the error, and writes its value to a slot of the thread.
  Failure TakeError(Thread& thread, std::ptrdiff_t slot);
  const Value& Thrown() const { return thrown_; }

  // These end a public operation. Outside any C function, they take and report a pending error.
  void Settle() {
    if (SCRIPTENGINE_UNLIKELY(fault_)) ReportIfOutside();
  }
  Result<> Conclude() { return SCRIPTENGINE_UNLIKELY(fault_) ? Result<>(SettleError()) : Result<>(); }
  Failure SettleError();

 private:
  class Scope;

  bool PrepareCall(Thread& thread, std::ptrdiff_t slot);
  void ReportIfOutside();

  Heap& heap_;
  Fault* fault_ = nullptr;
  std::uintptr_t frame_ = 0;
  int depth_ = 0;
  int depthLimit_;
  bool hasThrown_ = false;
  Value thrown_;
};

}  // namespace scriptengine::detail
