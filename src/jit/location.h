// Where a value is while machine code runs. A 32-bit integer in a 64-bit register has zeros above it, so that it can
// serve as an index. On x86-32, a 64-bit value in an integer register means the result pair, edx:eax.
#pragma once

#include <cstdint>

#include "binding/arithmetic.h"

namespace scriptengine::detail::jit {

// The processor's own number for an integer register; kFirstFloat more than that for a floating-point one.
using Reg = std::uint8_t;
using RegSet = std::uint64_t;

constexpr Reg kFirstFloat = 32;
constexpr Reg kRegCount = 64;
constexpr Reg kNoReg = 0xFF;
constexpr RegSet kIntegerRegs = 0xFFFFFFFF;
constexpr std::int32_t kWord = sizeof(void*);

constexpr RegSet Only(unsigned reg) { return RegSet{1} << reg; }
constexpr RegSet Range(unsigned first, unsigned last) { return (Only(last) - Only(first)) | Only(last); }

// The set is not empty.
inline Reg Lowest(RegSet set) {
#if defined(__GNUC__)
  return static_cast<Reg>(__builtin_ctzll(set));
#else
  Reg reg = 0;
  while (!(set & Only(reg))) ++reg;
  return reg;
#endif
}

constexpr bool IsPowerOfTwo(Slot value) { return value != 0 && (value & (value - 1)) == 0; }

// Too wide for one integer register.
constexpr bool IsPair(Scalar type) { return kWord == 4 && SizeOf(type) == 8; }

// Which NaN an operation gives is not defined, so the order of these operands does not matter.
constexpr bool FloatsCommute(Operator operation) {
  return operation == Operator::Add || operation == Operator::Multiply;
}

struct Location {
  enum class Kind : std::uint8_t {
    Nowhere,
    Register,
    Memory,   // At reg + index * SizeOf(type) + bits. Either register may be kNoReg.
    Address,  // The address that the same Memory has.
    Constant,
  };

  Slot bits = 0;
  Kind kind = Kind::Nowhere;
  Scalar type = Scalar::Void;
  Reg reg = kNoReg;
  Reg index = kNoReg;

  explicit operator bool() const { return kind != Kind::Nowhere; }
  bool IsRegister() const { return kind == Kind::Register; }
  bool IsFloatRegister() const { return IsRegister() && reg >= kFirstFloat; }
  bool IsMemory() const { return kind == Kind::Memory; }
  bool IsConstant() const { return kind == Kind::Constant; }
  bool IsIn(Reg wanted) const { return IsRegister() && reg == wanted; }
  bool SameAs(const Location& other) const {
    return kind == other.kind && reg == other.reg && index == other.index && bits == other.bits;
  }

  Location As(Scalar other) const { return {bits, kind, other, reg, index}; }
  // A constant as the signed number that has its bits.
  std::int64_t Signed() const {
    return static_cast<std::int64_t>(SizeOf(type) == 8 ? bits : Extended(Scalar::I32, bits));
  }
};

inline Location InRegister(Scalar type, Reg reg) { return {0, Location::Kind::Register, type, reg}; }
inline Location InMemory(Scalar type, Reg base, std::int64_t offset) {
  return {static_cast<Slot>(offset), Location::Kind::Memory, type, base};
}
inline Location InMemory(Scalar type, const void* address) { return {ToSlot(address), Location::Kind::Memory, type}; }
inline Location AddressOf(const Location& memory) {
  return {memory.bits, Location::Kind::Address, kPointerScalar, memory.reg};
}
inline Location Immediate(Scalar type, Slot bits) { return {bits, Location::Kind::Constant, type}; }
template <class T>
Location Immediate(T value) {
  return Immediate(ScalarOf<T>(), ToSlot(value));
}

}  // namespace scriptengine::detail::jit
