// Looks at what every calling convention promises to leave alone: callee-saved registers and the x87's stack.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

namespace conformance {

// 32-bit Windows promises only 4, and its compilers keep no more. Generated code keeps 16 there too.
#if defined(_WIN32) && defined(__i386__)
constexpr std::uintptr_t kCompilersStackAlignment = 4;
#else
constexpr std::uintptr_t kCompilersStackAlignment = 16;
#endif

inline bool IsX87StackEmpty() {
#if defined(__i386__) || defined(__x86_64__)
  std::uint16_t environment[14] = {};
  __asm__ volatile("fnstenv %0; fldenv %0" : "+m"(environment));
  return environment[4] == 0xFFFF;  // The tag word.
#else
  return true;
#endif
}

// clang-format off
#if defined(__i386__)
#define KEPT_REGISTERS(WORD, REAL) WORD(ebx) WORD(esi) WORD(edi)
#elif defined(_WIN64)
#define KEPT_REGISTERS(WORD, REAL) WORD(rbx) WORD(rsi) WORD(rdi) WORD(r12) WORD(r13) WORD(r14) WORD(r15) \
  REAL(xmm6) REAL(xmm7) REAL(xmm8) REAL(xmm9) REAL(xmm10) REAL(xmm11) REAL(xmm12) REAL(xmm13) REAL(xmm14) REAL(xmm15)
#elif defined(__x86_64__)
#define KEPT_REGISTERS(WORD, REAL) WORD(rbx) WORD(r12) WORD(r13) WORD(r14) WORD(r15)
#else
#define KEPT_REGISTERS(WORD, REAL) WORD(x19) WORD(x20) WORD(x21) WORD(x22) WORD(x23) WORD(x24) WORD(x25) WORD(x26) \
  WORD(x27) WORD(x28) REAL(d8) REAL(d9) REAL(d10) REAL(d11) REAL(d12) REAL(d13) REAL(d14) REAL(d15)
#endif
// clang-format on

#if defined(__aarch64__)
#define PIN_REAL(name) __asm__ volatile("" : "+w"(name));
#else
#define PIN_REAL(name) __asm__ volatile("" : "+x"(name));
#endif
#define PIN_WORD(name) __asm__ volatile("" : "+r"(name));
#define MARK_WORD(name) register std::uintptr_t name __asm__(#name) = ++mark;
#define MARK_REAL(name) register double name __asm__(#name) = ++mark;
#define COPY(name) const volatile auto name##After = name;
#define REPORT(name) changed += name##After == ++mark ? "" : #name " ";

// Runs the action with a mark in each callee-saved register, and names those that lost it.
__attribute__((noinline)) inline std::string RegistersChangedBy(const std::function<void()>& action) {
  unsigned mark = 0x5CA1AB1E;
  KEPT_REGISTERS(MARK_WORD, MARK_REAL)
  KEPT_REGISTERS(PIN_WORD, PIN_REAL)
  action();
  KEPT_REGISTERS(PIN_WORD, PIN_REAL)
  KEPT_REGISTERS(COPY, COPY)
  std::string changed;
  mark = 0x5CA1AB1E;
  KEPT_REGISTERS(REPORT, REPORT)
  return changed;
}

}  // namespace conformance
