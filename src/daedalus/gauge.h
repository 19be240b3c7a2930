// Tells each stage of the compiler when to give up: when it has used up the native stack, or has been refused memory.
// Asking may collect.
#pragma once

#include "binding/stack_gauge.h"
#include "support/memory.h"

namespace scriptengine::detail::daedalus {

class Gauge {
 public:
  explicit Gauge(const Runtime& runtime) : stack_(runtime), memory_(runtime.heap.GetMemory()), overdraft_(memory_) {}

  // Once it is, it stays so.
  bool IsSpent() { return stack_.IsSpent() || overdraft_; }

  SCRIPTENGINE_COLD Failure Refusal() const { return overdraft_ ? memory_.Exhausted() : stack_.Refusal(); }

 private:
  StackGauge stack_;
  Memory& memory_;
  Overdraft overdraft_;
};

}  // namespace scriptengine::detail::daedalus
