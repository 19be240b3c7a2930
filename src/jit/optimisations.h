// The JIT's optimisations. An engine always uses all of them. Each can be switched off, so that a test can show what it
// changes. docs/jit.md says what they do.
#pragma once

#include <cstdint>

namespace scriptengine::detail::jit {

enum class Optimisation : std::uint8_t {
  RegisterAllocation,
  SeldomCodeLast,
  Unrolling,
  BranchFusion,
  BranchInversion,
  JumpThreading,
  ReturnCopying,
  ConditionalMove,
  EarlyReturn,
  DirectCalls,
  DepthMerging,
  ResultForwarding,
  FramelessLeaves,
  DivisionByShift,
  // The rest are only for x86.
  UncheckedCalls,
  MemoryOperands,
  DivisionByReciprocal,
  MultiplicationByShift,
  ThreeAddressAddition,
};
constexpr unsigned kOptimisationCount = static_cast<unsigned>(Optimisation::ThreeAddressAddition) + 1;

// A set of them. It starts with all.
class Optimisations {
 public:
  bool Has(Optimisation optimisation) const { return (off_ & BitOf(optimisation)) == 0; }

  Optimisations Without(Optimisation optimisation) const {
    Optimisations rest;
    rest.off_ = off_ | BitOf(optimisation);
    return rest;
  }

 private:
  static std::uint32_t BitOf(Optimisation optimisation) { return 1U << static_cast<unsigned>(optimisation); }

  std::uint32_t off_ = 0;
};

}  // namespace scriptengine::detail::jit
