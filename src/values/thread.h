// A thread: a stack that is itself a value. Stores into it need no write barrier, and only Heap::Reserve moves it.
#pragma once

#include <cstddef>

#include "values/object.h"
#include "values/stack.h"

namespace scriptengine::detail {

struct CClosure;
struct Table;

struct Thread : Traced, Stack {
  explicit Thread(Heap& owner) : Traced(ObjectKind::Thread) { heap = &owner; }

  Stack& GetStack() { return *this; }
  using ThreadSlots::base;
  using ThreadSlots::frame;
  using ThreadSlots::heap;
  using ThreadSlots::limit;
  using ThreadSlots::pushLimit;
  using ThreadSlots::top;

  Table* globals = nullptr;
  CClosure* closure = nullptr;  // The running C function, if it is a closure.
  bool onLoan = false;          // The slots were last grown past a refusal, to keep the stack's shape.
};

// While this lives, the thread's frame starts at `first`, and the Stack API cannot reach the slots below.
class StackWindow {
 public:
  StackWindow(Thread& thread, Value* first, CClosure* closure = nullptr)
      : thread_(thread), frame_(thread.frame - thread.base), closure_(thread.closure) {
    thread.frame = first;
    thread.closure = closure;
  }
  StackWindow(const StackWindow&) = delete;
  StackWindow& operator=(const StackWindow&) = delete;
  ~StackWindow() {
    thread_.frame = thread_.base + frame_;
    thread_.closure = closure_;
  }

 private:
  Thread& thread_;
  std::ptrdiff_t frame_;
  CClosure* closure_;
};

}  // namespace scriptengine::detail
