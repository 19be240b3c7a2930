// A second native stack, with a switch that goes from it to the main one and back.
#pragma once

#include <ucontext.h>

#include <cstddef>
#include <functional>
#include <utility>
#include <vector>

// These exist only under AddressSanitizer, which has to be told of each switch.
extern "C" {
// NOLINTBEGIN(bugprone-reserved-identifier)
__attribute__((weak)) void __sanitizer_start_switch_fiber(void** saved, const void* bottom, std::size_t size);
__attribute__((weak)) void __sanitizer_finish_switch_fiber(void* saved, const void** bottom, std::size_t* size);
// NOLINTEND(bugprone-reserved-identifier)
}

namespace test {

class Fibre {
 public:
  // It runs `work` again and again, and goes back to the main stack each time that it is done.
  Fibre(std::size_t stackBytes, std::function<void()> work) : work_(std::move(work)) {
    static std::vector<char> stack;  // One fibre exists at a time, and clearing a new stack would take most of a test.
    stack.resize(stackBytes);
    stacks_[1] = {stack.data(), stackBytes};
    getcontext(&contexts_[1]);
    contexts_[1].uc_stack = {stack.data(), 0, stackBytes};
    makecontext(&contexts_[1], &Start, 0);
    contexts_[1].uc_stack = {};  // The sanitizer would forget the live frames in it at each switch.
  }

  void Switch() {
    Current() = this;
    const int from = std::exchange(side_, 1 - side_);
    void* saved = nullptr;
    if (__sanitizer_start_switch_fiber)
      __sanitizer_start_switch_fiber(&saved, stacks_[side_].bottom, stacks_[side_].size);
    swapcontext(&contexts_[from], &contexts_[side_]);
    Arrive(saved);
  }

  // From the main stack: lets the work that has begun come to its end.
  void Finish() {
    while (isWorking_) Switch();
  }

 private:
  struct Stack {
    const void* bottom;
    std::size_t size;
  };

  static Fibre*& Current() {
    static Fibre* current = nullptr;
    return current;
  }

  void Arrive(void* saved) {
    Stack& left = stacks_[1 - side_];
    if (__sanitizer_finish_switch_fiber) __sanitizer_finish_switch_fiber(saved, &left.bottom, &left.size);
  }

  static void Start() {
    Fibre& fibre = *Current();
    fibre.Arrive(nullptr);
    for (;;) {
      fibre.isWorking_ = true;
      fibre.work_();
      fibre.isWorking_ = false;
      fibre.Switch();
    }
  }

  std::function<void()> work_;
  ucontext_t contexts_[2] = {};
  Stack stacks_[2] = {};
  int side_ = 0;
  bool isWorking_ = false;
};

}  // namespace test
