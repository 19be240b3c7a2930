// Sets the host's floating-point modes aside for a scope. A host may round downward, flush tiny numbers to zero or trap
// on a division by zero, and none of that may change what a source text means.
#pragma once

#include <cfenv>
#include <cstdint>

namespace scriptengine::detail {

// While this lives, operations round to the nearest and never trap. Its end restores the host's modes and flags.
class DefaultFloatModes {
 public:
  DefaultFloatModes() { Enter(); }
  DefaultFloatModes(const DefaultFloatModes&) = delete;
  DefaultFloatModes& operator=(const DefaultFloatModes&) = delete;
  ~DefaultFloatModes() { Leave(); }

  // While this lives, the host's modes are in force again, for a call of the host's own code.
  class Suspension {
   public:
    explicit Suspension(DefaultFloatModes& modes) : modes_(modes) { modes_.Leave(); }
    Suspension(const Suspension&) = delete;
    Suspension& operator=(const Suspension&) = delete;
    ~Suspension() { modes_.Enter(); }

   private:
    DefaultFloatModes& modes_;
  };

 private:
#if defined(__x86_64__)
  // Here <cfenv> swaps the whole state of the x87, which takes an eighth of the time of a small compile, and MinGW's
  // leaves the SSE modes as they were. Floats and doubles never reach the x87, but strtod reads its rounding mode.
  void Enter() {
    __asm__ volatile("stmxcsr %0\n\tfnstcw %1" : "=m"(sse_), "=m"(x87_));
    Set(0x1F80, 0x37F);
  }
  void Leave() { Set(sse_, x87_); }
  static void Set(std::uint32_t sse, std::uint16_t x87) {
    __asm__ volatile("ldmxcsr %0\n\tfldcw %1" : : "m"(sse), "m"(x87) : "memory");
  }

  std::uint32_t sse_;
  std::uint16_t x87_;
#else
  void Enter() {
    std::fegetenv(&host_);
    std::fesetenv(FE_DFL_ENV);
  }
  void Leave() { std::fesetenv(&host_); }

  std::fenv_t host_;
#endif
};

}  // namespace scriptengine::detail
