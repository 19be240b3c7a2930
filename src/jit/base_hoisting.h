// Base hoisting: a loop that indexes an array at a constant address gets that address in a register before it starts,
// instead of building it at every access. A loop that calls is left alone, since the register would have to be saved.
#pragma once

#include <algorithm>
#include <cstdint>

#include "ir/liveness.h"
#include "jit/survey.h"

namespace scriptengine::detail::jit {

// The base of an indexed access if that is a constant, else null.
inline Operand* ConstantBaseOf(Body& body, const Instruction& instruction) {
  if (instruction.op != Op::Load && instruction.op != Op::Store) return nullptr;
  const std::uint32_t first = instruction.op == Op::Store ? 1 : 0;
  Operand& base = body.operands[instruction.firstOperand + first];
  return instruction.operandCount > first + 1 && base.IsConstant() ? &base : nullptr;
}

// The outermost loops that make no calls but seldom ones, and that no jump enters from outside, in order.
SCRIPTENGINE_COLD inline Vector<Loop> PlainLoopsOf(const Body& body) {
  Vector<std::uint32_t> labelTimes(body.labelCount, LiveSpan::kNever, body.code.get_allocator());
  for (std::uint32_t index = 0; index < Count(body.code); ++index) {
    if (body.code[index].op == Op::Label) labelTimes[body.code[index].label] = ReadTime(index);
  }
  const JumpSources jumps(body, labelTimes);
  Vector<Loop> loops(body.code.get_allocator());
  std::uint32_t lastCall = 0;
  for (std::uint32_t index = 0; index < Count(body.code); ++index) {
    const Instruction& instruction = body.code[index];
    if (MakesCall(body, instruction) && !instruction.seldom) lastCall = ReadTime(index);
    if (instruction.op != Op::Jump && instruction.op != Op::Branch) continue;
    const Loop loop = {labelTimes[instruction.label], WriteTime(index)};
    if (loop.start > loop.end || loop.start < lastCall) continue;
    const Loop sources = jumps.Into(loop.start, loop.end);
    if (sources.start < loop.start || sources.end > loop.end) continue;
    while (!loops.empty() && loops.back().start >= loop.start) loops.pop_back();
    loops.push_back(loop);
  }
  return loops;
}

// Appends to `code` the moves that go before the loop, and makes its accesses use their results.
SCRIPTENGINE_COLD inline void HoistBasesOf(Body& body, Loop loop, Vector<Instruction>& code) {
  constexpr std::size_t kMostBases = 4;
  const std::size_t first = code.size();
  for (std::uint32_t index = loop.start / 2; index < loop.end / 2; ++index) {
    Operand* const base = ConstantBaseOf(body, body.code[index]);
    if (!base || body.code[index].seldom) continue;
    const Operand address = *base;
    std::size_t move = first;
    while (move < code.size() && body.operands[code[move].firstOperand].bits != address.bits) ++move;
    if (move == first + kMostBases) continue;
    *base = {move < code.size() ? code[move].result : Count(body.registers), address.type, true};
    if (move < code.size()) continue;
    Instruction hoisted = {};
    hoisted.op = Op::Move;
    hoisted.type = address.type;
    hoisted.position = body.code[loop.start / 2].position;
    hoisted.result = base->Register();
    hoisted.firstOperand = Count(body.operands);
    hoisted.operandCount = 1;
    hoisted.seldom = !code.empty() && code.back().seldom;
    code.push_back(hoisted);
    body.registers.push_back(address.type);
    body.operands.push_back(address);
  }
}

inline void HoistBases(Body& body) {
  const auto indexes = [&](const Instruction& instruction) { return ConstantBaseOf(body, instruction) != nullptr; };
  // A 32-bit address fits in the access itself, and a Switch may enter any loop.
  if (kWord == 4 || !body.entries.empty() || std::none_of(body.code.begin(), body.code.end(), indexes)) return;
  Vector<Instruction> code(body.code.get_allocator());
  std::uint32_t copied = 0;
  for (const Loop& loop : PlainLoopsOf(body)) {
    while (copied < loop.start / 2) code.push_back(body.code[copied++]);
    HoistBasesOf(body, loop, code);
  }
  while (copied < Count(body.code)) code.push_back(body.code[copied++]);
  body.code.swap(code);
}

}  // namespace scriptengine::detail::jit
