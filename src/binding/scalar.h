// The machine types, and the Slot that carries one value of any of them between scripts and C++.
// A type narrower than 32 bits is held widened to 32. Above a 32-bit value the slot's bits mean nothing.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

namespace scriptengine::detail {

enum class Scalar : std::uint8_t { Void, Bool, I8, U8, I16, U16, I32, U32, I64, U64, F32, F64 };

using Slot = std::uint64_t;

constexpr Scalar kPointerScalar = sizeof(void*) == 8 ? Scalar::U64 : Scalar::U32;

constexpr bool IsFloat(Scalar type) { return type >= Scalar::F32; }
constexpr bool IsSigned(Scalar type) {
  return type == Scalar::I8 || type == Scalar::I16 || type == Scalar::I32 || type == Scalar::I64;
}
// Inside SizeOf, the table would be built on the stack at each call.
inline constexpr std::uint8_t kScalarSizes[] = {0, 1, 1, 1, 2, 2, 4, 4, 8, 8, 4, 8};
constexpr std::size_t SizeOf(Scalar type) { return kScalarSizes[static_cast<std::size_t>(type)]; }

template <class T>
constexpr bool kIsNumber =
    std::is_enum_v<T> || std::is_same_v<T, float> || std::is_same_v<T, double> || std::is_integral_v<T>;

template <class T>
constexpr Scalar ScalarOf() {
  if constexpr (std::is_enum_v<T>) {
    return ScalarOf<std::underlying_type_t<T>>();
  } else if constexpr (std::is_pointer_v<T>) {
    return kPointerScalar;
  } else if constexpr (std::is_same_v<T, bool>) {
    return Scalar::Bool;
  } else if constexpr (std::is_floating_point_v<T>) {
    return sizeof(T) == 4 ? Scalar::F32 : Scalar::F64;
  } else {
    static_assert(sizeof(T) <= 8, "ScriptEngine: integers wider than 64 bits are not supported");
    constexpr int kSigned = sizeof(T) == 1 ? 2 : sizeof(T) == 2 ? 4 : sizeof(T) == 4 ? 6 : 8;
    return static_cast<Scalar>(kSigned + (std::is_signed_v<T> ? 0 : 1));
  }
}

template <class T>
Slot ToSlot(T value) {
  if constexpr (std::is_pointer_v<T>) {
    return reinterpret_cast<std::uintptr_t>(value);
  } else if constexpr (std::is_floating_point_v<T>) {
    std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t> bits;
    std::memcpy(&bits, &value, sizeof bits);
    return bits;
  } else {
    return static_cast<Slot>(value);  // NOLINT(bugprone-signed-char-misuse): the sign is meant to spread.
  }
}

template <class T>
T FromSlot(Slot slot) {
  if constexpr (std::is_pointer_v<T>) {
    return reinterpret_cast<T>(static_cast<std::uintptr_t>(slot));
  } else if constexpr (std::is_floating_point_v<T>) {
    const auto bits = static_cast<std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>>(slot);
    T value;
    std::memcpy(&value, &bits, sizeof value);
    return value;
  } else if constexpr (std::is_enum_v<T>) {
    return static_cast<T>(FromSlot<std::underlying_type_t<T>>(slot));
  } else if constexpr (std::is_same_v<T, bool>) {
    return (slot & 1) != 0;
  } else {
    return static_cast<T>(slot);
  }
}

}  // namespace scriptengine::detail
