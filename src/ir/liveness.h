// Finds for each register one span of instructions outside which it holds nothing that will be read. Both back ends
// let registers whose spans do not overlap share a place. The time taken is linear but for a logarithm.
#pragma once

#include <algorithm>
#include <cstdint>

#include "ir/ir.h"

namespace scriptengine::detail {

// Instruction i reads at time 2i + 1 and writes at 2i + 2, so a result may take the place of an operand that dies.
// Parameters are written at time 0.
struct LiveSpan {
  static constexpr std::uint32_t kNever = ~std::uint32_t{0};

  std::uint32_t start = kNever;
  std::uint32_t end = 0;
  std::uint32_t reads = 0;  // A register that is never read needs no place.
};

constexpr std::uint32_t ReadTime(std::uint32_t instruction) { return 2 * instruction + 1; }
constexpr std::uint32_t WriteTime(std::uint32_t instruction) { return 2 * instruction + 2; }

// The times from a label to the last jump back to it.
struct Loop {
  std::uint32_t start;
  std::uint32_t end;
};

// Tells for any run of instructions the times of the first and the last jump into it. It is a segment tree.
class JumpSources {
 public:
  JumpSources(const Body& body, const Vector<std::uint32_t>& labelTimes)
      : leaves_(Count(body.code)), nodes_(std::size_t{2} * leaves_, kNone, body.code.get_allocator()) {
    for (std::uint32_t index = 0; index < leaves_; ++index) {
      const Instruction& jump = body.code[index];
      if (!Has(jump.op, kHasTarget)) continue;
      Loop& leaf = nodes_[leaves_ + labelTimes[jump.label] / 2];
      leaf = Joined(leaf, {ReadTime(index), WriteTime(index)});
    }
    for (std::size_t node = leaves_ - 1; node > 0; --node)
      nodes_[node] = Joined(nodes_[2 * node], nodes_[2 * node + 1]);
  }

  // For the labels between two times.
  Loop Into(std::uint32_t start, std::uint32_t end) const {
    Loop found = kNone;
    for (std::uint32_t low = leaves_ + start / 2, high = leaves_ + (end + 1) / 2; low < high; low /= 2, high /= 2) {
      if (low % 2 != 0) found = Joined(found, nodes_[low++]);
      if (high % 2 != 0) found = Joined(found, nodes_[--high]);
    }
    return found;
  }

 private:
  static constexpr Loop kNone = {LiveSpan::kNever, 0};
  static Loop Joined(Loop one, Loop other) { return {std::min(one.start, other.start), std::max(one.end, other.end)}; }

  std::uint32_t leaves_;
  Vector<Loop> nodes_;
};

struct Liveness {
  explicit Liveness(const Body& body)
      : spans(body.registers.size(), {}, body.code.get_allocator()), loops(body.code.get_allocator()) {
    InlineVector<std::uint32_t, 32> labelTimes(body.labelCount, LiveSpan::kNever, body.code.get_allocator());
    // The first basic block that touches each register; kNever once another does, or if it starts with a read.
    InlineVector<std::uint32_t, 32> homeBlocks(body.registers.size(), LiveSpan::kNever, body.code.get_allocator());
    std::uint32_t block = 0;
    for (RegisterId parameter = 0; parameter < body.parameterCount; ++parameter) spans[parameter].start = 0;
    for (std::uint32_t index = 0; index < Count(body.code); ++index) {
      const Instruction& instruction = body.code[index];
      for (const Operand& operand : body.OperandsOf(instruction)) {
        if (!operand.isRegister) continue;
        LiveSpan& span = spans[operand.Register()];
        span = {std::min(span.start, ReadTime(index)), ReadTime(index), span.reads + 1};
        if (homeBlocks[operand.Register()] != block) homeBlocks[operand.Register()] = LiveSpan::kNever;
      }
      if (instruction.result != kNoRegister) {
        LiveSpan& span = spans[instruction.result];
        if (span.start == LiveSpan::kNever) homeBlocks[instruction.result] = block;
        span = {std::min(span.start, WriteTime(index)), WriteTime(index), span.reads};
      }
      if (instruction.op == Op::Label) {
        labelTimes[instruction.label] = ReadTime(index);
        ++block;
      } else if (Has(instruction.op, kHasTarget)) {
        const std::uint32_t target = labelTimes[instruction.label];
        if (target != LiveSpan::kNever) loops.push_back({target, WriteTime(index)});
      }
    }
    if (!loops.empty()) StretchOverLoops(homeBlocks, JumpSources(body, labelTimes));
  }

  InlineVector<LiveSpan, 32> spans;
  Vector<Loop> loops;  // One for each backward jump, in the order of their ends.

 private:
  // A register that is read in a block other than its first may carry a value round a loop. If no jump leads past its
  // first write, only the loops that start after that write count. Otherwise every loop that it touches does.
  SCRIPTENGINE_COLD void StretchOverLoops(const Vector<std::uint32_t>& homeBlocks, const JumpSources& jumps) {
    Vector<Loop> nests(loops.get_allocator());
    for (Loop loop : loops) {
      for (; !nests.empty() && nests.back().end >= loop.start; nests.pop_back()) {
        loop.start = std::min(loop.start, nests.back().start);
      }
      nests.push_back(loop);
    }
    const auto nestAt = [&](std::uint32_t time) {
      const auto nest = std::lower_bound(nests.begin(), nests.end(), time,
                                         [](const Loop& loop, std::uint32_t wanted) { return loop.end < wanted; });
      return nest != nests.end() && nest->start <= time ? *nest : Loop{time, time};
    };
    for (std::size_t index = 0; index < spans.size(); ++index) {
      LiveSpan& span = spans[index];
      if (span.reads == 0 || homeBlocks[index] != LiveSpan::kNever) continue;
      const std::uint32_t end = std::max(span.end, jumps.Into(span.start, span.end).end);
      const Loop sources = jumps.Into(span.start, end);
      const bool sealed = span.start % 2 == 0 && sources.start > span.start && sources.end <= end;
      span = sealed ? LiveSpan{span.start, end, span.reads}
                    : LiveSpan{nestAt(span.start).start, nestAt(span.end).end, span.reads};
    }
  }
};

}  // namespace scriptengine::detail
