// What each register of x86-32 and x64 is used for. rax, rcx, rdx and two SSE registers are scratch, and never
// allocated.
#pragma once

#include <cstdint>

#include "binding/placement.h"
#include "jit/location.h"

#if !defined(__aarch64__)

namespace scriptengine::detail::jit {

constexpr Reg kAx = 0, kCx = 1, kDx = 2, kBx = 3, kSp = 4, kBp = 5, kSi = 6, kDi = 7;
constexpr bool kIs64 = kWord == 8;
// Win64 has only six SSE registers that a function need not keep.
constexpr Reg kLastFloat = kFirstFloat + (kAbi == Abi::Win64 ? 5 : kIs64 ? 15 : 7);
constexpr Reg kSecondFloatScratch = kLastFloat - 1;

// The names by which the rest of the JIT knows them, as members of Machine.
struct X86Registers {
  static constexpr Reg kResult = kAx, kScratch = kAx, kBaseScratch = kCx, kIndexScratch = kDx;
  static constexpr Reg kFloatScratch = kLastFloat;
  static constexpr Reg kFrame = kBp, kStack = kSp;
  static constexpr Reg kState = kIs64 ? 15 : kNoReg;
  static constexpr Reg kDepth = kIs64 ? 14 : kNoReg;

  static constexpr RegSet kCallerSaved =
      (kIs64 ? Range(8, 11) : 0) | (kAbi == Abi::SysV ? Range(kSi, kDi) : 0) | Range(kFirstFloat, kLastFloat - 2);
  static constexpr RegSet kCalleeSaved =
      Only(kBx) | (kIs64 ? Range(12, 15) : 0) | (kAbi == Abi::SysV ? 0 : Range(kSi, kDi));

  static constexpr std::uint32_t kScriptArgumentCount = kAbi == Abi::SysV ? 5 : kIs64 ? 3 : 0;
  static constexpr Reg ScriptArgument(std::uint32_t index) {
    return static_cast<Reg>(index < 3 ? 8 + index : 3 + index);
  }
  static constexpr Reg IntegerArgument(std::uint32_t index) {
    constexpr Reg kSysV[] = {kDi, kSi, kDx, kCx, 8, 9};
    constexpr Reg kOthers[] = {kCx, kDx, 8, 9};
    return kAbi == Abi::SysV ? kSysV[index] : kOthers[index];
  }
};

}  // namespace scriptengine::detail::jit

#endif
