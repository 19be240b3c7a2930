// A thread: a stack that is itself a value. Stores into it need no write barrier, and only Heap::Reserve and the
// places where finalisers run move it.
#pragma once

#include <cstddef>
#include <cstdint>

#include "values/object.h"
#include "values/stack.h"

namespace scriptengine::detail {

struct CClosure;
struct Table;

struct Thread : Traced, Stack {
  explicit Thread(Heap& owner) : Traced(ObjectKind::Thread) { heap = &owner; }

  std::size_t Capacity() const { return static_cast<std::size_t>(limit - base); }
  using ThreadSlots::base;
  using ThreadSlots::frame;
  using ThreadSlots::heap;
  using ThreadSlots::limit;
  using ThreadSlots::pushLimit;
  using ThreadSlots::top;

  Table* globals = nullptr;
  CClosure* closure = nullptr;  // The running C function, if it is a closure.
  // A thread that holds a run's returns and temporaries is never shown to the host. The C functions that the run calls
  // work on this other one, which also stands for a coroutine as a value. It is made when it is first needed.
  Thread* face = nullptr;
  std::uint32_t promised = 0;  // CheckStack has promised the running C function this many slots in all.
  bool holdsValues = true;     // False if its slots are the interpreter's frames, which the collector need not read.
  bool onLoan = false;         // The slots were last grown past a refusal, to keep the stack's shape.
};

// While this lives, the thread's frame starts at `first`, and the Stack API cannot reach the slots below.
class StackWindow {
 public:
  StackWindow(Thread& thread, Value* first, CClosure* closure = nullptr)
      : thread_(thread), frame_(thread.frame - thread.base), closure_(thread.closure), promised_(thread.promised) {
    thread.frame = first;
    thread.closure = closure;
  }
  StackWindow(const StackWindow&) = delete;
  StackWindow& operator=(const StackWindow&) = delete;
  SCRIPTENGINE_ALWAYS_INLINE ~StackWindow() {
    thread_.frame = thread_.base + frame_;
    thread_.closure = closure_;
    thread_.promised = promised_;
  }

 private:
  Thread& thread_;
  std::ptrdiff_t frame_;
  CClosure* closure_;
  std::uint32_t promised_;
};

}  // namespace scriptengine::detail
