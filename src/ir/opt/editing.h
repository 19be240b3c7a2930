// What the passes share for changing a body: counts of the uses of its registers, and ways to copy and to remove
// instructions.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <utility>

#include "ir/ir.h"

namespace scriptengine::detail::opt {

// Whether the instruction may run script code, or change memory in ways that its operands do not show.
inline bool MayDoAnything(const Instruction& instruction) {
  return instruction.op == Op::Call || (instruction.op == Op::CallHost && !instruction.callee->onlyReads);
}

inline Operand* OperandsIn(Body& body, const Instruction& instruction) {
  return body.operands.data() + instruction.firstOperand;
}

// The place of the address among the operands of a Load, a Store or a StoreReference.
inline std::uint32_t AddressPlace(Op op) { return op == Op::Load ? 0 : op == Op::Store ? 1 : 2; }
inline bool IsAccess(Op op) { return !Has(op, kIsCall) && (Has(op, kReadsMemory) || Has(op, kWritesMemory)); }

inline RegisterId AddRegister(Body& body, Scalar type) {
  body.registers.push_back(type);
  return Count(body.registers) - 1;
}

inline void SetBase(Body& body, RegisterId id, RegisterId base) {
  if (body.bases.size() <= id && base == kNoRegister) return;
  if (body.bases.size() <= id) body.bases.resize(id + 1, kNoRegister);
  body.bases[id] = base;
}

// Appends an instruction with the position and the hint of `like`. Its result or label is for the caller to set.
inline Instruction& Append(Body& body, const Instruction& like, Op op, Scalar type = Scalar::Void,
                           std::initializer_list<Operand> operands = {}) {
  Instruction made = {};
  made.op = op;
  made.type = type;
  made.position = like.position;
  made.seldom = like.seldom;
  made.result = kNoRegister;
  made.firstOperand = Count(body.operands);
  made.operandCount = static_cast<std::uint32_t>(operands.size());
  for (const Operand& operand : operands) body.operands.push_back(operand);
  body.code.push_back(made);
  return body.code.back();
}

// Appends a copy of an instruction of `source`, which may be the body itself. `rename` gives each register's new
// number.
template <class Rename>
Instruction& AppendCopy(Body& body, const Body& source, Instruction instruction, const Rename& rename) {
  const std::uint32_t first = std::exchange(instruction.firstOperand, Count(body.operands));
  for (std::uint32_t index = 0; index < instruction.operandCount; ++index) {
    Operand operand = source.operands[first + index];
    if (operand.isRegister) operand.bits = rename(operand.Register());
    body.operands.push_back(operand);
  }
  if (instruction.result != kNoRegister) instruction.result = rename(instruction.result);
  body.code.push_back(instruction);
  return body.code.back();
}

// For a pass that writes the instructions afresh. Their operands stay where they are.
inline Vector<Instruction> TakeCode(Body& body) {
  Vector<Instruction> old(body.code.get_allocator());
  old.swap(body.code);
  body.code.reserve(old.size());
  return old;
}

inline void RemoveMarked(Body& body, const Vector<std::uint8_t>& isMarked) {
  std::size_t kept = 0;
  for (std::size_t index = 0; index < body.code.size(); ++index) {
    if (!isMarked[index]) body.code[kept++] = body.code[index];
  }
  body.code.resize(kept);
}

struct Uses {
  std::uint32_t reads = 0;
  std::uint32_t writes = 0;  // A parameter has one more.
};

inline Vector<Uses> CountUses(const Body& body) {
  Vector<Uses> uses(body.registers.size(), body.code.get_allocator());
  for (RegisterId id = 0; id < body.parameterCount; ++id) uses[id].writes = 1;
  for (const Instruction& instruction : body.code) {
    for (const Operand& operand : body.OperandsOf(instruction)) {
      if (operand.isRegister) ++uses[operand.Register()].reads;
    }
    if (instruction.result != kNoRegister) ++uses[instruction.result].writes;
  }
  return uses;
}

}  // namespace scriptengine::detail::opt
