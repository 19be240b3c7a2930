// The shapes of IR for which the lowering has shorter code. Nothing here writes any.
#pragma once

#include <algorithm>
#include <cstdint>

#include "ir/liveness.h"
#include "jit/survey.h"

namespace scriptengine::detail::jit {

struct Label {
  LabelId target;              // The machine's label, which is another in each early round of an unrolled loop.
  LabelId onward;              // Where a jump to it ends up.
  std::uint32_t foot;          // The last jump back to it, or 0.
  const Instruction* returns;  // The Return that it leads straight to, if any.
};

inline Vector<Label> SurveyLabels(const Body& body, const Liveness& liveness) {
  Vector<Label> labels(body.labelCount, body.code.get_allocator());
  for (LabelId label = 0; label < body.labelCount; ++label) labels[label] = {label, label, 0, nullptr};
  for (const Loop& loop : liveness.loops) labels[body.code[loop.start / 2].label].foot = loop.end / 2 - 1;
  // Jump threading: a jump to a jump that does not poll goes to where that one leads.
  for (std::size_t index = body.code.size() - 1; index-- > 0;) {
    if (body.code[index].op != Op::Label) continue;
    const Instruction& next = body.code[index + 1];
    Label& label = labels[body.code[index].label];
    if (next.op == Op::Return) label.returns = &next;
    if (next.op != Op::Label && (next.op != Op::Jump || next.polls)) continue;
    if (next.op == Op::Jump || labels[next.label].onward != next.label) label.onward = labels[next.label].onward;
    label.returns = labels[next.label].returns;
  }
  return labels;
}

// A short innermost loop that calls no routine and has no seldom code. `head` is the index of its label.
inline bool IsWorthUnrolling(const Body& body, const Vector<Label>& labels, std::uint32_t head) {
  constexpr std::uint32_t kLongest = 32;
  const std::uint32_t foot = labels[body.code[head].label].foot;
  if (foot - head > kLongest || !body.code[foot].polls || body.code[head].seldom) return false;
  return std::none_of(&body.code[head] + 1, &body.code[foot] + 1, [&](const Instruction& inner) {
    return inner.op == Op::Call || inner.seldom || (inner.op == Op::Label && labels[inner.label].foot != 0);
  });
}

constexpr std::uint32_t kNoPlace = 2;

// Memory operands: a float that is loaded only for the arithmetic right after it can be read by that. This gives its
// place among the operands there, or kNoPlace.
SCRIPTENGINE_COLD inline std::uint32_t PlaceOfMemoryOperand(const Body& body, const Vector<LiveSpan>& spans,
                                                            std::uint32_t index) {
  const Instruction& load = body.code[index];
  if (!Machine::kHasMemoryOperands || load.op != Op::Load || !IsFloat(load.type)) return kNoPlace;
  const Instruction& user = body.code[index + 1];
  if (user.op != Op::Binary || spans[load.result].reads != 1 || spans[user.result].reads == 0) return kNoPlace;
  const auto isLoaded = [&](const Operand& operand) { return operand.isRegister && operand.Register() == load.result; };
  const OperandRange operands = body.OperandsOf(user);
  if (isLoaded(operands[1])) return 1;
  return isLoaded(operands[0]) && FloatsCommute(user.operation) && operands[1].isRegister ? 0 : kNoPlace;
}

// Depth merging: calls with only arithmetic between them count the call depth down once.
inline bool CallFollows(const Body& body, std::uint32_t index) {
  const Instruction* next = &body.code[index + 1];
  while ((next->op == Op::Move || next->op == Op::Binary) && !NeedsHelper(body, *next)) ++next;
  return next->op == Op::Call;
}

}  // namespace scriptengine::detail::jit
