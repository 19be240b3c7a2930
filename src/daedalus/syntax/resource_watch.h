// Tells each stage of the compiler when to give up: when its recursion has used up the native stack, or when it has
// been refused memory.
#pragma once

#include "runtime/stack_watch.h"
#include "support/memory.h"

namespace scriptengine::detail::daedalus {

class ResourceWatch {
 public:
  explicit ResourceWatch(const Runtime& runtime)
      : stack_(runtime), memory_(runtime.heap.GetMemory()), memoryWatch_(memory_) {}

  // Once it is true, it stays so. Asking may start a collection.
  bool IsExhausted() { return stack_.IsExhausted() || memoryWatch_.IsExhausted(); }

  SCRIPTENGINE_COLD Failure Refusal() const {
    return memoryWatch_.IsExhausted() ? memory_.Exhausted() : stack_.Refusal();
  }

 private:
  StackWatch stack_;
  Memory& memory_;
  MemoryWatch memoryWatch_;
};

}  // namespace scriptengine::detail::daedalus
