// The C++ functions that machine code calls for what it does not do itself.
#pragma once

#include <cstdint>

#include "binding/native_call.h"
#include "ir/ir.h"
#include "runtime/runtime.h"

namespace scriptengine::detail::jit {

// A Binary, a Convert or a Floor for Compute, as one number.
inline std::uint32_t Recipe(const Instruction& instruction, Scalar operandType) {
  const auto detail = instruction.op == Op::Binary ? static_cast<std::uint32_t>(instruction.operation)
                                                   : static_cast<std::uint32_t>(instruction.type);
  const Scalar type = instruction.op == Op::Binary ? instruction.type : operandType;
  return static_cast<std::uint32_t>(instruction.op) | static_cast<std::uint32_t>(type) << 8 | detail << 16;
}

inline Slot Compute(std::uint32_t recipe, Slot left, Slot right) {
  const auto type = static_cast<Scalar>(recipe >> 8 & 0xFF);
  if (static_cast<Op>(recipe & 0xFF) == Op::Convert) return Convert(static_cast<Scalar>(recipe >> 16), type, left);
  if (static_cast<Op>(recipe & 0xFF) == Op::Math) return Evaluate(MathFunction::Floor, type, left, right);
  return Evaluate(static_cast<Operator>(recipe >> 16), type, left, right);
}

// The start of each frame of machine code.
struct FrameRecord {
  const FrameRecord* caller;
  std::uintptr_t returnAddress;
};

// A call of CallCatching that is in progress, and the routine that has made it.
struct CaughtCall {
  const FrameRecord* frame;
  const Routine* routine;
  Position site;
  const CaughtCall* outer;
};
constexpr std::uint32_t kCallerSlots = 3;  // The frame, routine and site of a CaughtCall.

struct CaughtCalls {
  Runtime& runtime;
  const CaughtCall* innermost;
};

// Makes a host call where exceptions cannot cross machine code. After the arguments come as many slots again,
// which for a variadic function hold their types, and then the kCallerSlots.
inline Slot CallCatching(const Callee& callee, const Slot* arguments, std::uint32_t count, CaughtCalls& calls) {
  const Slot* caller = arguments + std::size_t{2} * count;
  const CaughtCall noted = {FromSlot<const FrameRecord*>(caller[0]), FromSlot<const Routine*>(caller[1]),
                            FromSlot<Position>(caller[2]), calls.innermost};
  calls.innermost = &noted;
  Slot result = 0;
  const auto call = [&] {
    if (!callee.signature->variadic) return callee.thunk(callee, arguments);
    Scalar types[kMostSlots] = {};
    for (std::uint32_t index = 0; index < count; ++index) types[index] = FromSlot<Scalar>(arguments[count + index]);
    return CallNative(callee.address, *callee.signature, types, arguments, count);
  };
  calls.runtime.Guarding([&] { result = call(); });
  calls.innermost = noted.outer;
  return result;
}

}  // namespace scriptengine::detail::jit
