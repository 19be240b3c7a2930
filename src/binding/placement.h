// Where the platform's C calling conventions put each argument. CallNative and the JIT both ask here, so they agree.
#pragma once

#include <cstdint>

#include "binding/type.h"

namespace scriptengine::detail {

enum class Abi : std::uint8_t { Unknown, X86, SysV, Win64, Arm64 };

// Apple's and Microsoft's AArch64 place arguments differently from Linux, and x32 has narrow pointers.
#if defined(__i386__) || defined(_M_IX86)
constexpr Abi kAbi = Abi::X86;
#elif defined(_WIN64) && (defined(__x86_64__) || defined(_M_X64)) && !defined(_M_ARM64EC)
constexpr Abi kAbi = Abi::Win64;
#elif defined(__x86_64__) && defined(__LP64__) && !defined(__CYGWIN__)
constexpr Abi kAbi = Abi::SysV;
#elif defined(__AARCH64EL__) && defined(__LP64__) && defined(__linux__)
constexpr Abi kAbi = Abi::Arm64;
#else
constexpr Abi kAbi = Abi::Unknown;
#endif

// What a Win64 caller leaves free under the stack arguments.
constexpr std::uint32_t kShadowBytes = kAbi == Abi::Win64 ? 32 : 0;

struct Placement {
  enum class Kind : std::uint8_t { Integer, Float, Stack };

  Kind kind;
  std::uint32_t index;  // Which argument register of that kind, or how many bytes past the first stack argument.
};

// In a thiscall, Clang puts half of a 64-bit first integer in a register. No Placement can say that.
inline bool SplitsAnArgument([[maybe_unused]] const Signature& signature) {
#if defined(__clang__) && defined(__i386__)
  for (std::uint32_t index = 0; signature.convention == Convention::Thiscall && index < signature.count; ++index) {
    if (const Scalar type = signature.parameters[index]->scalar; !IsFloat(type)) return SizeOf(type) == 8;
  }
#endif
  return false;
}

// Gives the places of one call's arguments, from left to right.
class ArgumentPlacer {
 public:
  ArgumentPlacer() = default;
  explicit ArgumentPlacer(const Signature& signature) {
    if (kAbi != Abi::X86 || signature.variadic || signature.convention == Convention::Cdecl) return;
    calleePops_ = true;
    integerLimit_ = signature.convention == Convention::Fastcall ? 2 : signature.convention == Convention::Thiscall;
  }

  Placement Next(Scalar type) {
    if (IsFloat(type)) {
      if (kAbi == Abi::Win64 && integers_ < integerLimit_) return {Placement::Kind::Float, integers_++};
      if (floats_ < kFloatLimit) return {Placement::Kind::Float, floats_++};
    } else if (kAbi == Abi::X86 && SizeOf(type) == 8) {
      if (kWideIntegerEndsRegisters) integers_ = integerLimit_;
    } else if (integers_ < integerLimit_) {
      return {Placement::Kind::Integer, integers_++};
    }
    const std::uint32_t offset = stackBytes_;
    stackBytes_ += kAbi == Abi::X86 && SizeOf(type) <= 4 ? 4U : 8U;
    return {Placement::Kind::Stack, offset};
  }

  std::uint32_t StackBytes() const { return stackBytes_; }
  std::uint32_t PoppedBytes() const { return calleePops_ ? stackBytes_ : 0; }
  std::uint32_t FloatRegisters() const { return floats_; }

 private:
  static constexpr std::uint32_t kFloatLimit = kAbi == Abi::SysV || kAbi == Abi::Arm64 ? 8 : 0;
  // A 64-bit integer of a fastcall goes on the stack. Compilers differ on whether later arguments still get registers.
#if defined(__clang__)
  static constexpr bool kWideIntegerEndsRegisters = __clang_major__ < 16;
#elif defined(_MSC_VER)
  static constexpr bool kWideIntegerEndsRegisters = false;
#else
  static constexpr bool kWideIntegerEndsRegisters = true;
#endif

  std::uint32_t integerLimit_ = kAbi == Abi::SysV ? 6 : kAbi == Abi::Win64 ? 4 : kAbi == Abi::Arm64 ? 8 : 0;
  std::uint32_t integers_ = 0;
  std::uint32_t floats_ = 0;
  std::uint32_t stackBytes_ = 0;
  bool calleePops_ = false;
};

}  // namespace scriptengine::detail
