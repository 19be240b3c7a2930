// The C++ functions that machine code calls for what it does not do itself.
#pragma once

#include <cstdint>

#include "binding/native_call.h"
#include "ir/ir.h"
#include "runtime/runtime.h"

namespace scriptengine::detail::jit {

// An instruction for Compute, as one number.
inline std::uint32_t Recipe(const Instruction& instruction, Scalar operandType) {
  const auto detail = instruction.op == Op::Binary    ? static_cast<std::uint32_t>(instruction.operation)
                      : instruction.op == Op::Convert ? static_cast<std::uint32_t>(instruction.type)
                      : instruction.op == Op::Negate  ? 0
                                                      : static_cast<std::uint32_t>(instruction.condition);
  const Scalar type = instruction.op == Op::Binary ? instruction.type : operandType;
  return static_cast<std::uint32_t>(instruction.op) | static_cast<std::uint32_t>(type) << 8 | detail << 16;
}

inline Slot Compute(std::uint32_t recipe, Slot left, Slot right) {
  const auto type = static_cast<Scalar>(recipe >> 8 & 0xFF);
  switch (static_cast<Op>(recipe & 0xFF)) {
    case Op::Binary: return Evaluate(static_cast<Operator>(recipe >> 16), type, left, right);
    case Op::Convert: return Convert(static_cast<Scalar>(recipe >> 16), type, left);
    case Op::Negate: return Negate(type, left);
    default: return Evaluate(static_cast<Condition>(recipe >> 16), type, left, right);
  }
}

// Makes a host call where exceptions cannot cross machine code. For a variadic function, a slot that holds each
// argument's type follows the arguments.
inline Slot CallCatching(const Callee& callee, const Slot* arguments, std::uint32_t count, Runtime& runtime) {
  Slot result = 0;
  const auto call = [&] {
    if (!callee.signature->variadic) return callee.thunk(callee, arguments);
    Scalar types[kMostSlots] = {};
    for (std::uint32_t index = 0; index < count; ++index) types[index] = FromSlot<Scalar>(arguments[count + index]);
    return CallNative(callee.address, *callee.signature, types, arguments, count);
  };
  runtime.Guarding([&] { result = call(); });
  return result;
}

}  // namespace scriptengine::detail::jit
