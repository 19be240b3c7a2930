// Makes the library's work count against the budget, and lets Interrupt stop it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include "runtime/runtime.h"

namespace scriptengine::detail::daedalus {

// This many steps of the library, such as items moved or bytes searched, cost as much as one round of a script's loop.
constexpr std::size_t kStepsInRound = 64;

// False, with the failure pending, if the run must end. Outside a run, as when a constant is made, work is free.
inline bool Spend(Runtime& runtime, std::size_t steps) {
  if (steps < kStepsInRound || !runtime.state.scope) return true;
  if (runtime.options.budget != 0) runtime.state.budgetLeft -= static_cast<std::int64_t>(steps / kStepsInRound) - 1;
  return runtime.Poll();
}

// Spends for work that comes in many small pieces.
class Effort {
 public:
  explicit Effort(Runtime& runtime) : runtime_(runtime) {}

  bool Add(std::size_t steps) {
    steps_ += steps;
    return steps_ < kStepsInRound || Spend(runtime_, std::exchange(steps_, steps_ % kStepsInRound));
  }

 private:
  Runtime& runtime_;
  std::size_t steps_ = 0;
};

}  // namespace scriptengine::detail::daedalus
